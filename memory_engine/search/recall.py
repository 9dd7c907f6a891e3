"""Recall by words: rare terms first, and spelling for the words that memory doesn't know."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import product
from typing import NamedTuple

import numpy as np

from memory_engine.glyph import SCANNED, Kind, Precedent
from memory_engine.holographic.encoder import heading
from memory_engine.holographic.resonance import superpose, sweep
from memory_engine.holographic.substrate import Substrate
from memory_engine.index import terms
from memory_engine.index.arrays import Array, best
from memory_engine.index.bm25 import document_counts, query_weights
from memory_engine.search.coverage import ENOUGH, coverage, term_shares
from memory_engine.search.files import file_factors
from memory_engine.search.phrases import Phrase, having, phrases_in
from memory_engine.search.references import as_reference, references_in, referred_to

_SHORTLIST = 200
_MAX_RESPELLED = 3
_SPELLING_SHORTLIST = 12
_CLOSE_SPELLING = 0.82
_STRENGTH_POWER = 0.25
_LEAD = 1.25
_WORTH = np.array([byte if byte % 2 else byte / 2 for byte in range(256)], np.float32)
"""For each BM25 weight. A large diff has nearly every term, so a term only there counts half."""


@dataclass(slots=True)
class _Hit:
    substrate: Substrate
    row: int
    score: float
    named: bool = False
    """A lesson that names code which the query has."""
    exact: Precedent | None = None
    """Set if it has the phrase that the query gives."""
    weak: bool = False


class _Query(NamedTuple):
    text: str
    keys: Array
    holders: Array
    weights: Array
    """For each term: its key, how many glyphs have it, and its BM25 weight."""
    misspelled: Collection[str]
    phrases: list[Phrase]


def recall(
    substrates: Sequence[Substrate],
    query: str,
    top_k: int,
    kinds: Collection[Kind],
    now: float,
    thorough: bool = False,
) -> list[Precedent]:
    """The glyphs that best answer a query: a question, a name, an id, an error or some code."""
    substrates = [substrate for substrate in substrates if len(substrate)]
    if top_k < 1 or not substrates:
        return []
    referred = _referred(substrates, query, kinds)
    if referred and as_reference(query):
        return [replace(precedent, score=1.0) for precedent in referred[:top_k]]
    asked = _parsed(substrates, query, thorough)
    hits = [hit for substrate in substrates for hit in _hits(substrate, asked, kinds, top_k, now)]
    # A rule about some code outranks the code that merely resembles the query.
    lead = _LEAD * max((hit.score for hit in hits), default=0)
    for hit in hits:
        hit.score += lead * (hit.named + 2 * bool(hit.exact))
    hits = sorted(hits, key=lambda hit: -hit.score)[:top_k]
    if thorough:
        _mark_weak(substrates, hits, asked)
    found = _precedents(substrates, hits)
    if referred:
        score = round(_LEAD * found[0].score, 4) if found else 1.0
        ids = {precedent.id for precedent in referred}
        rest = [precedent for precedent in found if precedent.id not in ids]
        found = [replace(precedent, score=score) for precedent in referred] + rest
    return found[:top_k]


def _referred(
    substrates: Sequence[Substrate], query: str, kinds: Collection[Kind]
) -> list[Precedent]:
    """Changes before the lessons drawn from them."""
    found = {}
    for reference, substrate in product(references_in(query), substrates):
        for row, glyph in referred_to(substrate, reference).items():
            if substrate.in_force(kinds)[row]:
                found[glyph.id] = Precedent.of(glyph, space=substrate.name, match="exact")
    return sorted(found.values(), key=lambda precedent: precedent.kind != "change")


def _parsed(substrates: Sequence[Substrate], query: str, thorough: bool) -> _Query:
    words = terms.words(query)
    counts = terms.count_terms(Counter(words))
    indexes = [substrate.terms for substrate in substrates]
    keys, holders = document_counts(indexes, counts)
    if near := _respelled(substrates, words, set(keys[holders == 0].tolist())):
        counts = terms.count_terms(Counter([*words, *near.values()]))
        keys, holders = document_counts(indexes, counts)
    weights = query_weights(counts, holders, sum(map(len, substrates)))
    return _Query(query, keys, holders, weights, near, phrases_in(query, thorough))


def _hits(
    substrate: Substrate, query: _Query, kinds: Collection[Kind], top_k: int, now: float
) -> list[_Hit]:
    keys, weights = query.keys, query.weights
    every = substrate.terms.total(keys, weights, len(substrate.ids), _WORTH)
    every *= substrate.in_force(kinds)
    rows = best(every, max(top_k, _SHORTLIST))
    scores, scanned = every[rows], substrate.in_force(SCANNED)[rows]
    if scanned.any():
        scores[scanned] *= file_factors(substrate, rows[scanned], scores[scanned], keys, weights)
    scores *= substrate.strengths(rows, now) ** _STRENGTH_POWER
    hits = {int(rows[at]): float(scores[at]) for at in best(scores, top_k).tolist()}
    named = set(_naming(substrate, query.text, kinds))
    exact: dict[int, Precedent] = {}
    for phrase in query.phrases:
        exact = exact or having(substrate, phrase, every)
    for row in (*sorted(named), *exact):
        hits.setdefault(row, float(every[row]))
    return [_Hit(substrate, row, hits[row], row in named, exact.get(row)) for row in hits]


def _mark_weak(substrates: Sequence[Substrate], hits: list[_Hit], query: _Query) -> None:
    total = sum(map(len, substrates))
    keys, shares = term_shares(query.keys, query.holders, total, query.misspelled)
    for substrate in substrates:
        own = [hit for hit in hits if hit.substrate is substrate and not hit.named]
        covered = coverage(substrate, keys, shares, [hit.row for hit in own])
        for hit, share in zip(own, covered, strict=True):
            hit.weak = share < ENOUGH


def _precedents(substrates: Sequence[Substrate], hits: list[_Hit]) -> list[Precedent]:
    glyphs = {s: s.glyphs(hit.row for hit in hits if hit.substrate is s) for s in substrates}
    found = []
    for hit in hits:
        score, space = round(hit.score, 4), hit.substrate.name
        if hit.exact:
            found.append(replace(hit.exact, score=score, space=space, match="exact"))
        elif glyph := glyphs[hit.substrate].get(hit.row):
            found.append(Precedent.of(glyph, score, space, "weak" if hit.weak else None))
    return found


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


def _respelled(
    substrates: Sequence[Substrate], words: list[str], unheld: set[int]
) -> dict[str, str]:
    """For words that no glyph has, the nearest that one has."""
    odd = (w for w in dict.fromkeys(words[:32]) if unheld.intersection(terms.terms_of(w)))
    long = (part for word in odd for part in terms.parts(word) if len(part) > 4)
    unknown = [part for part in long if unheld.intersection(terms.terms_of(part)[:1])]
    return {part: near for part in unknown[:_MAX_RESPELLED] for near in _nearest(substrates, part)}


def _nearest(substrates: Sequence[Substrate], part: str) -> list[str]:
    keys = np.array(terms.trigrams([part]), np.uint32)
    probe = superpose(keys, np.ones(len(keys)), np.array([0, len(keys)]))[0]
    known: set[str] = set()
    for substrate in substrates:
        agreement = sweep(probe, substrate.spellings.values) * substrate.in_force()
        for glyph in substrate.glyphs(best(agreement, _SPELLING_SHORTLIST)).values():
            known.update(p for word in terms.words(heading(glyph)) for p in terms.parts(word))
    return get_close_matches(part, known, 1, _CLOSE_SPELLING)
