"""Small array operations that NumPy lacks, or does too slowly on integers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def pack(high: Array, low: Array) -> Array:
    """Two 32-bit numbers in one of 64 bits, so that one sort or search handles both.

    `high` must already be a 64-bit array. Packed values sort by `high`, then by `low`.
    """
    packed: Array = high << 32 | low
    return packed


def high_half(packed: Array) -> Array:
    return packed >> 32


def low_half(packed: Array) -> Array:
    return packed & 0xFFFFFFFF


def spans(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Every index of the given ranges, and for each the number of its range.

    Starts [10, 20] and lengths [2, 1] give [10, 11, 20] and [0, 0, 1].
    """
    lengths = lengths.astype(np.intp)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    offsets = np.cumsum(lengths) - lengths
    return np.arange(len(owners)) + (starts - offsets)[owners], owners


def group_bounds(owners: Array, count: int) -> Array:
    """Where each of `count` groups starts in sorted `owners`, and the end. Shape (count + 1,)."""
    return np.searchsorted(owners, np.arange(count + 1))


def joined(parts: Sequence[bytes], dtype: DTypeLike, first: int = 0) -> tuple[Array, Array]:
    """The items of all the parts, and for each the number of its part, counted from `first`."""
    items = np.frombuffer(b"".join(parts), dtype)
    counts = np.fromiter(map(len, parts), np.intp, len(parts)) // np.dtype(dtype).itemsize
    return items, np.repeat(np.arange(first, first + len(parts), dtype=np.int32), counts)


def best(scores: Array, count: int) -> Array:
    """The indexes of the highest positive scores, best first."""
    floor = 0.0
    if len(scores) > 2 * count > 0:
        # Each block holds its own maximum, so `count` scores reach the count-th of those.
        block, tops = len(scores) // (8 * count), scores
        if block >= 8:
            tops = np.maximum.reduceat(scores, np.arange(0, len(scores), block))
        floor = np.partition(tops, -count)[-count]
    found = np.flatnonzero(scores >= floor if floor > 0 else scores > 0)
    return found[(-scores[found]).argsort(kind="stable")[:count]]


def distinct(values: Array) -> Array:
    """Like `np.unique`, which is several times slower on integers."""
    values = np.sort(values)
    return values[firsts(values)]


def firsts(values: Array) -> Array:
    """True where a run of equal values starts."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def among(values: Array, ordered: Array) -> Array:
    """Whether each value is in a sorted array."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    found: Array = ordered.take(np.searchsorted(ordered, values), mode="clip") == values
    return found


class Column:
    """An array that can be appended to in amortised constant time."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        self._buffer: Array = np.zeros((0, *shape), dtype)
        self.values = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        return self._buffer.nbytes

    def extend(self, values: Array) -> None:
        start, end = len(self), len(self) + len(values)
        if end > len(self._buffer):
            self._buffer = np.zeros((end + end // 4, *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[:start] = self.values
        self._buffer[start:end] = values
        self.values = self._buffer[:end]
