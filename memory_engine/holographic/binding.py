"""The algebra of holographic reduced representations (Plate, 1995), in 1,024 dimensions."""

import hashlib
import math

import numpy as np

from memory_engine.index.arrays import Array

DIMENSIONS = 1024


def noise(name: str, length: int) -> Array:
    """A sequence of 1 and -1 that depends on the name alone, on any machine."""
    digest = hashlib.shake_256(name.encode(errors="replace")).digest(length // 8)
    return np.unpackbits(np.frombuffer(digest, np.uint8)).astype(np.float32) * 2 - 1


def atom(name: str) -> Array:
    """The fixed pseudo-random unit vector of a name. Any two are nearly orthogonal.

    >>> abs(similarity(atom("outage"), atom("refund"))) < 0.1
    True
    """
    return noise(name, DIMENSIONS) / math.sqrt(DIMENSIONS)


def role(name: str) -> Array:
    """A unitary atom: |FFT(role)| = 1 at every frequency, so that unbinding it loses nothing.

    >>> np.allclose(abs(np.fft.rfft(role("cause"))), 1)
    True
    """
    phases = np.angle(np.fft.rfft(atom(f"role:{name}").astype(np.float64)))
    return np.fft.irfft(np.exp(1j * phases))


def bind(first: Array, second: Array) -> Array:
    """Circular convolution, IFFT(FFT(a) · FFT(b)): a pair that resembles neither of its parts.

    >>> abs(similarity(bind(role("cause"), atom("outage")), atom("outage"))) < 0.1
    True
    """
    return np.fft.irfft(np.fft.rfft(first) * np.fft.rfft(second))


def unbind(bound: Array, key: Array) -> Array:
    """Circular correlation, IFFT(FFT(c) · conj(FFT(key))): what was bound to `key`, plus noise.

    >>> pair = bind(role("cause"), atom("outage"))
    >>> round(similarity(unbind(pair, role("cause")), atom("outage")), 2)
    1.0
    """
    return np.fft.irfft(np.fft.rfft(bound) * np.fft.rfft(key).conj())


def bundle(*vectors: Array) -> Array:
    """Superposition, a + b + …: a vector that resembles each of its parts.

    >>> round(similarity(bundle(atom("outage"), atom("refund")), atom("outage")), 1)
    0.7
    """
    total: Array = np.sum(vectors, axis=0)
    return total


def similarity(first: Array, second: Array) -> float:
    """The cosine, a · b / (|a| |b|): 1 for one direction, and near 0 for unrelated vectors."""
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / scale) if scale else 0.0
