"""A scanned glyph also counts for its file, since a question's words spread over a whole file."""

from functools import lru_cache

import numpy as np

from memory_engine.code.tokens import checksum
from memory_engine.holographic.substrate import Substrate
from memory_engine.index import terms
from memory_engine.index.arrays import Array, distinct

# Checked with `python -m benchmarks.local search`, where half or twice of each does about as well.
_FILE_SHARE = 2 / 3
_SATURATION, _LENGTH_SHARE = 3.0, 0.75
_PATH_WEIGHT = 0.3
_SPREAD = 0.3
_SPREADING_FILES = 5

_target = lru_cache(maxsize=2**14)(checksum)


def file_factors(
    substrate: Substrate, rows: Array, scores: Array, keys: Array, weights: Array
) -> Array:
    """What their files' words and paths, and links to them, make of some scanned glyphs' scores."""
    files = distinct(of_row := substrate.files.values[rows])
    place = files.searchsorted(of_row)
    paths = [substrate.paths[file] for file in files.tolist()]
    own = np.zeros(len(files))
    np.maximum.at(own, place, scores)
    whole = (_pooled(substrate, files, keys) + _PATH_WEIGHT * _named(paths, keys)) @ weights
    total = (1 - _FILE_SHARE) * own + _FILE_SHARE * 255 * whole
    total *= 1 + _SPREAD * _linked(substrate, paths, total)
    factors: Array = (total / own)[place]
    return factors


def _pooled(substrate: Substrate, files: Array, keys: Array) -> Array:
    """BM25's damped count of each key in each file, from the weights of the file's glyphs."""
    of_row, lengths = substrate.scanned_files()
    counts = np.zeros((len(keys), len(files)))
    for key, rows, values in substrate.terms.runs(keys):
        counts[key] += np.bincount(of_row.take(rows), values, len(lengths))[files]
    own = counts.T / 255
    damped: Array = own / (own + _SATURATION * (1 - _LENGTH_SHARE * (1 - lengths[files, None])))
    return damped


def _named(paths: list[str], keys: Array) -> Array:
    places = {key: place for place, key in enumerate(keys.tolist())}
    named = np.zeros((len(paths), len(keys)))
    for row, own in enumerate(map(_path_terms, paths)):
        for key in own.intersection(places):
            named[row, places[key]] = 1
    return named


@lru_cache(maxsize=2**14)
def _path_terms(path: str) -> frozenset[int]:
    return frozenset(term for word in terms.words(path) for term in terms.terms_of(word))


def _linked(substrate: Substrate, paths: list[str], scores: Array) -> Array:
    """For each file, the share of the best files' score that imports or mentions it."""
    leaders = np.argsort(-scores, kind="stable")[:_SPREADING_FILES]
    places = {target: place for place, target in enumerate(map(_target, paths))}
    received = np.zeros(len(paths))
    for leader in leaders.tolist():
        targets = substrate.targets.get(substrate.rows.get(paths[leader], -1), ())
        for target in places.keys() & targets:
            received[places[target]] += scores[leader]
    shares: Array = received / scores[leaders].sum()
    return shares
