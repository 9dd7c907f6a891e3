"""Resonance: compare one probe with every stored vector, by the signs of their dimensions.

A vector is stored as `BYTES` bytes, one bit a dimension. The share of bits on which two vectors
agree estimates the angle between them (SimHash), and costs one XOR and a population count.
"""

from functools import cache
from itertools import pairwise

import numpy as np
import simsimd

from memory_engine.holographic.binding import DIMENSIONS, noise
from memory_engine.index.arrays import Array

BYTES = DIMENSIONS // 8
_SHIFTS = 2**16


def signs(vectors: Array) -> Array:
    """Vectors as they are stored: shape (…, DIMENSIONS) becomes (…, BYTES)."""
    return np.packbits(vectors > 0, axis=-1)


@cache
def _shifts() -> Array:
    # Windows on one noise sequence are as unlike as separate vectors, and stay in the CPU's cache.
    sequence = noise("features", _SHIFTS + DIMENSIONS)
    return np.lib.stride_tricks.sliding_window_view(sequence, DIMENSIONS)


def superpose(keys: Array, weights: Array, bounds: Array) -> Array:
    """A random projection of groups of 32-bit keys: signs(Σ weight · vector(key)) for each group.

    Group i is `keys[bounds[i]:bounds[i + 1]]`. The result has shape (groups, BYTES).
    """
    shifts = _shifts()
    at = (keys >> 16) ^ (keys & (_SHIFTS - 1))  # Fold each key into the number of a window.
    # Whole weights make the sums exact on any machine, and the one half breaks ties.
    weights = np.rint(weights).astype(np.float32)
    weights[bounds[:-1][bounds[:-1] < bounds[1:]]] += 0.5
    positive = np.empty((len(bounds) - 1, DIMENSIONS), bool)
    for row, (start, end) in enumerate(pairwise(bounds.tolist())):
        np.greater(weights[start:end] @ shifts[at[start:end]], 0, out=positive[row])
    return np.packbits(positive, axis=-1)


def sweep(probe: Array, patterns: Array) -> Array:
    """How far a probe agrees with each pattern: 1 - 2 · Hamming distance / DIMENSIONS.

    Shapes (BYTES,) and (n, BYTES) give (n,). 1 is the same vector, and about 0 an unrelated one.
    """
    return sweep_each(probe[None], patterns).ravel()


def sweep_each(probes: Array, patterns: Array) -> Array:
    """`sweep` for several probes at once. The result has shape (patterns, probes)."""
    if not len(patterns):
        return np.zeros((0, len(probes)), np.float32)
    distances = simsimd.cdist(patterns, probes, "hamming", dtype="bin8", out_dtype="float32")
    agreement: Array = 1 - np.asarray(distances).reshape(len(patterns), -1) * (2 / DIMENSIONS)
    return agreement
