"""Recall by words: rare terms first, and spelling for the words that memory doesn't know."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from memory_engine.glyph import Kind, Precedent
from memory_engine.holographic import terms
from memory_engine.holographic.arrays import Array, best
from memory_engine.holographic.encoder import heading
from memory_engine.holographic.files import with_files
from memory_engine.holographic.substrate import Substrate
from memory_engine.holographic.vectors import superpose, sweep

_MAX_RESPELLED = 3
_SPELLING_SHORTLIST = 12
_CLOSE_SPELLING = 0.82
_STRENGTH_POWER = 0.25
_WORTH = np.array([byte if byte % 2 else byte / 2 for byte in range(256)], np.float32)
"""A large diff has nearly every term, so there a term counts half as much as in the message."""


def recall(
    substrates: Sequence[Substrate], query: str, top_k: int, kinds: Collection[Kind], now: float
) -> list[Precedent]:
    """The glyphs that best answer a query, which may be a question, a name or some code."""
    if top_k < 1:
        return []
    words = terms.words(query)
    counts = terms.count_terms(Counter(words + _respelled(substrates, words)))
    keys, weights = weigh(substrates, counts)
    found = []
    for substrate in substrates:
        scores = substrate.terms.total(keys, weights, len(substrate.ids), _WORTH)
        scores = with_files(substrate, scores * substrate.in_force(kinds), keys, weights)
        found += [(float(scores[row]), substrate, row) for row in best(scores, top_k).tolist()]
    if not kinds or "lesson" in kinds:
        found = _named_lessons_first(found, substrates, query, keys, weights)
    ranked = [
        (score * substrate.standing(substrate.ids[row], now).strength ** _STRENGTH_POWER, index)
        for index, (score, substrate, row) in enumerate(found)
    ]
    chosen = [(score, *found[index][1:]) for score, index in sorted(ranked, reverse=True)[:top_k]]
    glyphs = {s: s.glyphs(row for _, own, row in chosen if own is s) for s in substrates}
    return [
        Precedent.of(glyphs[substrate][row], round(score, 4), substrate.name)
        for score, substrate, row in chosen
        if row in glyphs[substrate]
    ]


def weigh(
    substrates: Sequence[Substrate], counts: Mapping[int, float], power: int = 1
) -> tuple[Array, Array]:
    """The keys of some terms, and weights that make `Postings.total` their BM25 score."""
    keys = np.fromiter(counts, np.uint32, len(counts))
    holders = sum(substrate.terms.count(keys) for substrate in substrates)
    others = np.maximum(sum(map(len, substrates)) - holders, 0)
    rarity = np.log1p((others + 0.5) / (holders + 0.5))
    return keys, rarity**power * np.sqrt(np.fromiter(counts.values(), float, len(counts))) / 255


def _named_lessons_first(
    found: list[tuple[float, Substrate, int]],
    substrates: Sequence[Substrate],
    query: str,
    keys: Array,
    weights: Array,
) -> list[tuple[float, Substrate, int]]:
    """A rule about some code outranks the code that merely resembles the query."""
    cues = np.fromiter(terms.cues_offered(query), np.uint32)
    top = max((score for score, _, _ in found), default=0.0)
    scores = {(substrate, row): score for score, substrate, row in found}
    for substrate in substrates:
        if len(rows := substrate.terms.find(cues).row):
            own = substrate.terms.total(keys, weights, len(substrate.ids))
            named = rows[substrate.in_force(["lesson"])[rows]]
            scores |= {(substrate, row): 1.25 * top + float(own[row]) for row in named.tolist()}
    return [(score, substrate, row) for (substrate, row), score in scores.items()]


def _respelled(substrates: Sequence[Substrate], words: list[str]) -> list[str]:
    """For words that no glyph has, the nearest that one has."""
    long = [p for word in dict.fromkeys(words[:32]) for p in terms.parts(word) if len(p) > 4]
    keys = np.array([(terms.terms_of(part) or (0,))[0] for part in long], np.uint32)
    holders = np.sum([substrate.terms.count(keys) for substrate in substrates], axis=0)
    unknown = [part for part, key, n in zip(long, keys, holders, strict=True) if key and not n]
    return [near for part in unknown[:_MAX_RESPELLED] for near in _nearest(substrates, part)]


def _nearest(substrates: Sequence[Substrate], part: str) -> list[str]:
    keys = np.array(terms.trigrams([part]), np.uint32)
    probe = superpose(keys, np.ones(len(keys)), np.array([0, len(keys)]))[0]
    known: set[str] = set()
    for substrate in substrates:
        agreement = sweep(probe, substrate.spellings.values) * substrate.in_force()
        for glyph in substrate.glyphs(best(agreement, _SPELLING_SHORTLIST)).values():
            known.update(p for word in terms.words(heading(glyph)) for p in terms.parts(word))
    return get_close_matches(part, known, 1, _CLOSE_SPELLING)
