"""A scanned glyph also counts for its file, since a question's words spread over a whole file."""

from functools import lru_cache

import numpy as np

from memory_engine.holographic import terms
from memory_engine.holographic.arrays import Array, best
from memory_engine.holographic.substrate import Substrate

# Checked with `python -m benchmarks.local search`, where half or twice of each does about as well.
_FILE_SHARE = 2 / 3
_SATURATION, _LENGTH_SHARE = 3.0, 0.75
_PATH_WEIGHT = 0.3
_SPREAD = 0.3
_SPREADING_FILES = 5
_SHORTLIST = 200


def with_files(substrate: Substrate, scores: Array, keys: Array, weights: Array) -> Array:
    """Rescore the best scanned glyphs by their file's words and path, and by links to it."""
    scanned = substrate.in_force(("symbol", "doc"))
    rows = best(scores * scanned, _SHORTLIST)
    if not len(rows):
        return scores
    files, place = np.unique(substrate.files.values[rows], return_inverse=True)
    paths = [substrate.paths[file] for file in files.tolist()]
    own = np.zeros(len(files))
    np.maximum.at(own, place, scores[rows])
    whole = (
        _pooled(substrate, scanned, files, keys) + _PATH_WEIGHT * _named(paths, keys)
    ) @ weights
    total = (1 - _FILE_SHARE) * own + _FILE_SHARE * 255 * whole
    total *= 1 + _SPREAD * _linked(substrate, paths, total)
    rescored = scores * ~scanned
    rescored[rows] = scores[rows] * (total / own)[place]
    return rescored


def _pooled(substrate: Substrate, scanned: Array, files: Array, keys: Array) -> Array:
    """BM25's damped count of each key in each file, from the weights of the file's glyphs."""
    of_row = substrate.files.values
    lengths = np.bincount(of_row, substrate.masses.values * scanned)
    slots = np.full(len(lengths), -1)
    slots[files] = np.arange(len(files))
    hits = substrate.terms.find(keys)
    slot = slots[of_row[hits.row]]
    kept = (slot >= 0) & scanned[hits.row]
    cells = slot[kept] * len(keys) + hits.probe[kept]
    counts = np.bincount(cells, hits.value[kept] / 255, len(files) * len(keys))
    counts = counts.reshape(len(files), len(keys))
    relative = lengths[files, None] / lengths[lengths > 0].mean()
    damped: Array = counts / (counts + _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative))
    return damped


def _named(paths: list[str], keys: Array) -> Array:
    wanted = keys.tolist()
    return np.array([[key in own for key in wanted] for own in map(_path_terms, paths)])


@lru_cache(maxsize=2**14)
def _path_terms(path: str) -> frozenset[int]:
    return frozenset(term for word in terms.words(path) for term in terms.terms_of(word))


def _linked(substrate: Substrate, paths: list[str], scores: Array) -> Array:
    """For each file, the share of the best files' score that imports or mentions it."""
    leaders = {paths[at]: scores[at] for at in best(scores, _SPREADING_FILES).tolist()}
    received = dict.fromkeys(paths, 0.0)
    modules = substrate.glyphs(substrate.rows[path] for path in leaders if path in substrate.rows)
    for module in modules.values():
        for target in {link.target for link in module.links} & received.keys():
            received[target] += leaders[module.id]
    shares: Array = np.array(list(received.values())) / sum(leaders.values())
    return shares
