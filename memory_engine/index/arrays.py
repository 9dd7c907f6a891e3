"""Arrays that grow without being rebuilt: columns, and an inverted index."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

_BYTES = np.arange(256, dtype=np.float32)


def spans(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Every index of the given ranges, and for each the number of its range."""
    lengths = lengths.astype(np.intp)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners], owners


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


class Hits(NamedTuple):
    probe: Array
    """The position of the key among those looked up."""
    row: Array
    value: Array


class _Segment(NamedTuple):
    keys: Array
    starts: Array
    rows: Array
    values: Array

    @classmethod
    def of(cls, packed: Array) -> "_Segment":
        packed.sort()
        keys = np.right_shift(packed, 32, np.empty(len(packed), np.uint32), casting="unsafe")
        starts = np.flatnonzero(firsts(keys))
        keys, bounds = keys[starts], np.append(starts, len(keys)).astype(np.int32)
        rows = packed.astype(np.uint32)
        rows >>= 8
        return cls(keys, bounds, rows.view(np.int32), packed.astype(np.uint8))

    def packed(self) -> Array:
        return _pack(np.repeat(self.keys, np.diff(self.starts)), self.rows, self.values)

    def locate(self, keys: Array) -> tuple[Array, Array]:
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        starts = self.starts[at]
        return starts, (self.starts[at + 1] - starts) * (self.keys[at] == keys)


def _pack(keys: Array, rows: Array, values: Array | int) -> Array:
    packed: Array = keys.astype(np.uint64)
    packed <<= 32
    packed |= (rows.astype(np.uint32) << 8) | values
    return packed


class Postings:
    """An inverted index from 32-bit keys to rows (up to 2**24), each with one byte of value.

    The next look-up sorts what was added into a segment. Segments merge as they reach their
    neighbour's size.
    """

    def __init__(self) -> None:
        self._sorted: list[_Segment] = []
        self._added = Column(np.uint64)

    @property
    def nbytes(self) -> int:
        return self._added.nbytes + sum(a.nbytes for segment in self._sorted for a in segment)

    def add(self, keys: Array, rows: Array, values: Array | int = 0) -> None:
        self._added.extend(_pack(keys, rows, values))

    @property
    def _segments(self) -> list[_Segment]:
        if len(added := self._added):
            while self._sorted and len(self._sorted[-1].rows) < 4 * len(added):
                added.extend(self._sorted.pop().packed())
            self._sorted.append(_Segment.of(added.values))
            self._added = Column(np.uint64)
        return self._sorted

    def keep(self, wanted: Array) -> None:
        """Drop every row that is false in `wanted`."""
        kept = [segment.packed()[wanted[segment.rows]] for segment in self._segments]
        self._sorted = [_Segment.of(packed) for packed in kept if len(packed)]

    def count(self, keys: Array) -> Array:
        total = np.zeros(len(keys), np.int32)
        for segment in self._segments:
            total += segment.locate(keys)[1]
        return total

    def find(self, keys: Array) -> Hits:
        parts = [Hits(np.zeros(0, np.intp), np.zeros(0, np.int32), np.zeros(0, np.uint8))]
        for segment in self._segments:
            at, probe = spans(*segment.locate(keys))
            parts.append(Hits(probe, segment.rows[at], segment.values[at]))
        return Hits(*map(np.concatenate, zip(*parts, strict=True)))

    def runs(self, keys: Array) -> Iterator[tuple[int, Array, Array]]:
        """As `find`, but with no copy: a key's position, and some of its rows and their values."""
        for segment in self._segments:
            starts, lengths = segment.locate(keys)
            for index, (start, length) in enumerate(
                zip(starts.tolist(), lengths.tolist(), strict=True)
            ):
                if length:
                    run = slice(start, start + length)
                    yield index, segment.rows[run], segment.values[run]

    def total(self, keys: Array, weights: Array, size: int, worth: Array = _BYTES) -> Array:
        """For each row, the sum over the keys of the key's weight times its value's worth."""
        scores = np.zeros(size, np.float32)
        worths = np.outer(weights, worth).astype(np.float32)
        for key, rows, values in self.runs(keys):
            np.add.at(scores, rows, worths[key].take(values))
        return scores
