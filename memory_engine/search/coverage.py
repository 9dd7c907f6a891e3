"""How much of a query a glyph has: the share of its terms, each weighted by its IDF."""

from collections.abc import Iterable, Sequence

import numpy as np

from memory_engine.holographic.substrate import Substrate
from memory_engine.index import terms
from memory_engine.index.arrays import Array
from memory_engine.index.bm25 import weights_at

ENOUGH = 0.45
"""Less makes a weak match."""
_ASKED, _CHECKED = 8, 24
"""A long query is as hard to match as its rarest few terms, and any of the next may stand in."""
_PRIOR_GLYPHS = 1_000
"""Added to a small memory, in which a word that it lacks would outweigh all those that it has."""
_CREDIT = np.array([0.0, *(1.0 if byte % 2 else 0.5 for byte in range(1, 256))])
"""For each BM25 weight. A term that is only in a diff counts half."""


def term_shares(
    keys: Array, holders: Array, glyphs: int, misspelled: Iterable[str]
) -> tuple[Array, Array]:
    """The keys of a query's terms that some glyph has, and the share of the query that each is."""
    idf = np.log((glyphs + _PRIOR_GLYPHS) / (holders + 1))
    for word in misspelled:  # Its right spelling is among the keys.
        idf[np.isin(keys, terms.terms_of(word))] = 0
    rarest = (-idf).argsort()
    held = rarest[holders[rarest] > 0][:_CHECKED]
    return keys[held], idf[held] / (idf[rarest[:_ASKED]].sum() or 1)


def coverage(substrate: Substrate, keys: Array, shares: Array, rows: Sequence[int]) -> list[float]:
    weights = weights_at(substrate.terms, keys, np.array(rows, np.int32))
    covered: list[float] = (shares @ _CREDIT.take(weights)).tolist()
    return covered
