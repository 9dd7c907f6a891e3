"""The algebra of holographic reduced representations, and the sweep over their sign bits."""

import hashlib
import math
from functools import cache
from itertools import pairwise

import numpy as np
import simsimd

from memory_engine.index.arrays import Array

DIMENSIONS = 1024
BYTES = DIMENSIONS // 8
_SHIFTS = 2**16


def _noise(name: str, length: int) -> Array:
    digest = hashlib.shake_256(name.encode(errors="replace")).digest(length // 8)
    return np.unpackbits(np.frombuffer(digest, np.uint8)).astype(np.float32) * 2 - 1


def atom(name: str) -> Array:
    """The fixed pseudo-random unit vector of a name. Any two are nearly orthogonal."""
    return _noise(name, DIMENSIONS) / math.sqrt(DIMENSIONS)


def role(name: str) -> Array:
    """An atom with a flat spectrum, so that unbinding it loses nothing."""
    phases = np.angle(np.fft.rfft(atom(f"role:{name}").astype(np.float64)))
    return np.fft.irfft(np.exp(1j * phases))


def bind(first: Array, second: Array) -> Array:
    """Circular convolution: a vector like neither, from which either recovers the other."""
    return np.fft.irfft(np.fft.rfft(first) * np.fft.rfft(second))


def unbind(bound: Array, key: Array) -> Array:
    """Circular correlation: what was bound to `key`, plus noise from the rest of the bundle."""
    return np.fft.irfft(np.fft.rfft(bound) * np.fft.rfft(key).conj())


def bundle(*vectors: Array) -> Array:
    """Superposition: a vector like each of its parts."""
    total: Array = np.sum(vectors, axis=0)
    return total


def similarity(first: Array, second: Array) -> float:
    """The cosine: 1 for the same direction, within about 0.1 of 0 for unrelated vectors."""
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / scale) if scale else 0.0


def signs(vectors: Array) -> Array:
    """A vector as it is stored: one bit a dimension."""
    return np.packbits(vectors > 0, axis=-1)


@cache
def _shifts() -> Array:
    # Windows on one noise sequence are as unlike as separate vectors, and stay in the CPU's cache.
    noise = _noise("features", _SHIFTS + DIMENSIONS)
    return np.lib.stride_tricks.sliding_window_view(noise, DIMENSIONS)


def superpose(keys: Array, weights: Array, bounds: Array) -> Array:
    """The signs of one weighted bundle of 32-bit keys for each pair of neighbouring `bounds`."""
    shifts, at = _shifts(), (keys >> 16) ^ (keys & (_SHIFTS - 1))
    # Whole weights make the sums exact on any machine, and the one half breaks ties.
    weights = np.rint(weights).astype(np.float32)
    weights[bounds[:-1][bounds[:-1] < bounds[1:]]] += 0.5
    positive = np.empty((len(bounds) - 1, DIMENSIONS), bool)
    for row, (start, end) in enumerate(pairwise(bounds.tolist())):
        np.greater(weights[start:end] @ shifts[at[start:end]], 0, out=positive[row])
    return np.packbits(positive, axis=-1)


def sweep(probe: Array, patterns: Array) -> Array:
    """How far one probe's signs agree with each pattern's, from -1 to 1."""
    if not len(patterns):
        return np.zeros(0, np.float32)
    distances = simsimd.cdist(patterns, probe[None], "hamming", dtype="bin8", out_dtype="float32")
    agreement: Array = 1 - np.asarray(distances).ravel() * (2 / DIMENSIONS)
    return agreement
