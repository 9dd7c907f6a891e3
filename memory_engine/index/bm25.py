"""BM25: how much each term counts in a glyph, and in a query.

A glyph's weight for a term is one byte: 7 bits of saturated term frequency, then 1 bit that is set
if its text has the term, and not only its diff.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain, pairwise

import numpy as np

from memory_engine.glyph import Glyph, Kind
from memory_engine.index import terms
from memory_engine.index.arrays import Array, group_bounds, high_half, pack
from memory_engine.index.postings import Postings

_K1, _B = 1.5, 0.75
# A usual length for each kind stands in for the corpus's mean, so no weight depends on others.
_USUAL_LENGTH: dict[Kind, int] = {"change": 600, "lesson": 60, "symbol": 60, "doc": 80}
_NAMED = 3
"""How many more times the words of a name or title count."""


def weighted_terms(glyphs: Sequence[Glyph]) -> list[tuple[bytes, bytes]]:
    """Each glyph's terms as 32-bit keys, and a weight for each."""
    diffs = [glyph.footprint.words if glyph.footprint else {} for glyph in glyphs]
    said = _owned([_terms(_words(glyph)) for glyph in glyphs])
    exact = _owned([_exact(glyph) for glyph in glyphs])
    written = _owned([_terms(words) for words in diffs])
    times = np.fromiter(chain.from_iterable(words.values() for words in diffs), float)
    times = times.repeat([len(terms.terms_of(word)) for words in diffs for word in words])

    # From here on, an array has one item for each distinct term of each glyph.
    keys, places = np.unique(np.concatenate([said, exact, written]), return_inverse=True)
    said_at, exact_at, written_at = np.split(places, [len(said), len(said) + len(exact)])
    owners = high_half(keys)
    in_text = np.bincount(said_at, minlength=len(keys))
    in_diff = np.bincount(written_at, times, len(keys))
    usual = [_USUAL_LENGTH[glyph.kind] for glyph in glyphs]
    lengths = (np.bincount(owners, in_text + in_diff, len(glyphs)) / usual)[owners]
    in_text[exact_at] = np.maximum(in_text[exact_at], 1)

    counts = in_text + in_diff
    damping = _K1 * (1 - _B + _B * lengths)
    frequency = 1 + (127 * counts / (counts + damping)).astype(np.uint8)
    weights = frequency << 1 | (in_text > 0)
    bounds = pairwise(group_bounds(owners, len(glyphs)).tolist())
    keys = keys.astype("<u4")
    return [(keys[start:end].tobytes(), weights[start:end].tobytes()) for start, end in bounds]


def document_counts(indexes: Sequence[Postings], wanted: Collection[int]) -> tuple[Array, Array]:
    """The keys of some terms, and how many glyphs have each."""
    keys = np.fromiter(wanted, np.uint32, len(wanted))
    return keys, reduce(np.add, [index.count(keys) for index in indexes])


def query_weights(
    counts: Mapping[int, float], holders: Array, glyphs: int, power: int = 1
) -> Array:
    """Weights that make `Postings.total` a BM25 score. `power` sharpens the IDF."""
    idf = np.log1p((np.maximum(glyphs - holders, 0) + 0.5) / (holders + 0.5))
    weights: Array = idf**power * np.sqrt(np.fromiter(counts.values(), float, len(counts))) / 255
    return weights


def rows_with_all(index: Postings, keys: Array) -> Array:
    """The intersection of some terms' postings, from the rarest term up."""
    runs: dict[int, list[Array]] = {}
    for key, own, _ in index.runs(keys):
        runs.setdefault(key, []).append(own)
    if not 0 < len(keys) == len(runs):
        return np.zeros(0, np.int32)
    postings = (own[0] if len(own) == 1 else np.sort(np.concatenate(own)) for own in runs.values())
    rows, *others = sorted(postings, key=len)
    for other in others:
        rows = rows[other.take(other.searchsorted(rows), mode="clip") == rows]
        if not len(rows):
            break
    return rows


def weights_at(index: Postings, keys: Array, rows: Array) -> Array:
    """Shape (keys, rows): each row's weight for each term, and 0 where it lacks the term."""
    found = np.zeros((len(keys), len(rows)), np.uint8)
    for key, own, values in index.runs(keys):
        at = own.searchsorted(rows)
        np.putmask(found[key], own.take(at, mode="clip") == rows, values.take(at, mode="clip"))
    return found


def _prose(glyph: Glyph) -> str:
    return "\n".join((glyph.text, glyph.reason, glyph.bad, glyph.good, glyph.path or ""))


def _words(glyph: Glyph) -> list[str]:
    name = glyph.text if glyph.kind == "change" else glyph.name
    return terms.words(_prose(glyph)) + terms.words(name) * _NAMED


def _terms(words: Iterable[str]) -> list[int]:
    return list(chain.from_iterable(map(terms.terms_of, words)))


def _exact(glyph: Glyph) -> set[int]:
    """Keys that add nothing to a glyph's length: lone letters, references and a lesson's code."""
    keys = set() if (prose := _prose(glyph)).isascii() else set(terms.letters(prose))
    if glyph.commit:
        keys.add(terms.reference_key(glyph.commit))
    if glyph.source.startswith("!"):
        keys.add(terms.reference_key(glyph.source))
    if glyph.kind == "lesson":
        keys |= terms.cues_named(glyph.text) | terms.cues_named(glyph.bad)
        keys |= {terms.cue(glyph.commit)} if glyph.commit else set()
    return keys


def _owned(keys: Sequence[Collection[int]]) -> Array:
    """All the keys, packed as (glyph, key)."""
    owners = np.arange(len(keys), dtype=np.int64).repeat(list(map(len, keys)))
    return pack(owners, np.fromiter(chain.from_iterable(keys), np.int64, len(owners)))
