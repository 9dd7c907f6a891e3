"""Recall by words: rare terms first, and spelling for the words that memory doesn't know."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from memory_engine.glyph import SCANNED, Kind, Precedent
from memory_engine.holographic.encoder import heading
from memory_engine.holographic.resonance import superpose, sweep
from memory_engine.holographic.substrate import Substrate
from memory_engine.index import terms
from memory_engine.index.arrays import Array, best
from memory_engine.index.bm25 import document_counts, query_weights
from memory_engine.search.files import file_factors

_SHORTLIST = 200
_MAX_RESPELLED = 3
_SPELLING_SHORTLIST = 12
_CLOSE_SPELLING = 0.82
_STRENGTH_POWER = 0.25
_WORTH = np.array([byte if byte % 2 else byte / 2 for byte in range(256)], np.float32)
"""For each BM25 weight. A large diff has nearly every term, so a term only there counts half."""


@dataclass(slots=True)
class _Hit:
    substrate: Substrate
    row: int
    score: float
    named: bool
    """A lesson that names code which the query has."""


def recall(
    substrates: Sequence[Substrate], query: str, top_k: int, kinds: Collection[Kind], now: float
) -> list[Precedent]:
    """The glyphs that best answer a query, which may be a question, a name or some code."""
    substrates = [substrate for substrate in substrates if len(substrate)]
    if top_k < 1 or not substrates:
        return []
    words = terms.words(query)
    counts = terms.count_terms(Counter(words))
    indexes = [substrate.terms for substrate in substrates]
    keys, holders = document_counts(indexes, counts)
    if near := _respelled(substrates, words, set(keys[holders == 0].tolist())):
        counts = terms.count_terms(Counter(words + near))
        keys, holders = document_counts(indexes, counts)
    weights = query_weights(counts, holders, sum(map(len, substrates)))
    found = [
        hit
        for substrate in substrates
        for hit in _hits(substrate, query, keys, weights, kinds, top_k, now)
    ]
    # A rule about some code outranks the code that merely resembles the query.
    lead = 1.25 * max((hit.score for hit in found), default=0)
    for hit in found:
        hit.score += lead * hit.named
    found = sorted(found, key=lambda hit: -hit.score)[:top_k]
    glyphs = {s: s.glyphs(hit.row for hit in found if hit.substrate is s) for s in substrates}
    return [
        Precedent.of(glyph, round(hit.score, 4), hit.substrate.name)
        for hit in found
        if (glyph := glyphs[hit.substrate].get(hit.row))
    ]


def _hits(
    substrate: Substrate,
    query: str,
    keys: Array,
    weights: Array,
    kinds: Collection[Kind],
    top_k: int,
    now: float,
) -> list[_Hit]:
    every = substrate.terms.total(keys, weights, len(substrate.ids), _WORTH)
    every *= substrate.in_force(kinds)
    rows = best(every, max(top_k, _SHORTLIST))
    scores, scanned = every[rows], substrate.in_force(SCANNED)[rows]
    if scanned.any():
        scores[scanned] *= file_factors(substrate, rows[scanned], scores[scanned], keys, weights)
    scores *= substrate.strengths(rows, now) ** _STRENGTH_POWER
    hits = {int(rows[at]): float(scores[at]) for at in best(scores, top_k).tolist()}
    named = {row: hits.get(row, float(every[row])) for row in _naming(substrate, query, kinds)}
    return [_Hit(substrate, row, score, row in named) for row, score in (hits | named).items()]


def _naming(substrate: Substrate, query: str, kinds: Collection[Kind]) -> list[int]:
    """The lessons that name code which the query has."""
    lessons = substrate.in_force(["lesson"])
    if (kinds and "lesson" not in kinds) or not lessons.any():
        return []
    runs = substrate.terms.runs(np.fromiter(terms.cues_offered(query), np.uint32))
    return [row for _, rows, _ in runs for row in rows.tolist() if lessons[row]]


def term_weights(
    substrates: Sequence[Substrate], counts: Mapping[int, float], power: int = 1
) -> tuple[Array, Array]:
    """The keys of some terms, and their BM25 weights over all the substrates."""
    keys, holders = document_counts([substrate.terms for substrate in substrates], counts)
    return keys, query_weights(counts, holders, sum(map(len, substrates)), power)


def _respelled(substrates: Sequence[Substrate], words: list[str], unheld: set[int]) -> list[str]:
    """For words that no glyph has, the nearest that one has."""
    odd = (w for w in dict.fromkeys(words[:32]) if unheld.intersection(terms.terms_of(w)))
    long = (part for word in odd for part in terms.parts(word) if len(part) > 4)
    unknown = [part for part in long if unheld.intersection(terms.terms_of(part)[:1])]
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
