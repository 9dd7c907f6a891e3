"""An inverted index that grows without being rebuilt."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memory_engine.index.arrays import Array, Column, firsts, spans

# A posting is sorted as one 64-bit number: 32 bits of key, 24 of row, then 8 of value.
_KEY_SHIFT, _ROW_SHIFT = 32, 8
_MERGE_RATIO = 4
"""A segment is merged with newer postings unless it is this many times as large."""
_IDENTITY = np.arange(256, dtype=np.float32)


class Hits(NamedTuple):
    """Three arrays with one item for each posting that was found."""

    probe: Array
    """The position of the key among those looked up."""
    row: Array
    value: Array


class _Segment(NamedTuple):
    """Sorted postings in CSR form: those of `keys[i]` are at `starts[i]:starts[i + 1]`."""

    keys: Array
    starts: Array
    rows: Array
    values: Array

    @classmethod
    def of(cls, packed: Array) -> "_Segment":
        packed.sort()
        keys = np.empty(len(packed), np.uint32)  # Shifting into it spares a 64-bit copy.
        np.right_shift(packed, _KEY_SHIFT, keys, casting="unsafe")
        starts = np.flatnonzero(firsts(keys))
        keys, bounds = keys[starts], np.append(starts, len(keys)).astype(np.int32)
        rows = packed.astype(np.uint32)
        rows >>= _ROW_SHIFT
        return cls(keys, bounds, rows.view(np.int32), packed.astype(np.uint8))

    def packed(self) -> Array:
        return _pack(np.repeat(self.keys, np.diff(self.starts)), self.rows, self.values)

    def locate(self, keys: Array) -> tuple[Array, Array]:
        """Where each key's postings start, and how many there are."""
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        starts = self.starts[at]
        return starts, (self.starts[at + 1] - starts) * (self.keys[at] == keys)

    def without(self, unwanted: Array) -> "_Segment":
        gone = np.flatnonzero(unwanted[self.rows])
        if not len(gone):
            return self
        starts = (self.starts - gone.searchsorted(self.starts)).astype(np.int32)
        return _Segment(self.keys, starts, np.delete(self.rows, gone), np.delete(self.values, gone))


def _pack(keys: Array, rows: Array, values: Array | int) -> Array:
    packed: Array = keys.astype(np.uint64)
    packed <<= _KEY_SHIFT
    packed |= (rows.astype(np.uint32) << _ROW_SHIFT) | values
    return packed


class Postings:
    """Maps 32-bit keys to rows (up to 2**24), each with one byte of value.

    As in an LSM tree, the next look-up sorts what was added into a segment, and segments of
    similar size are merged.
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
        added = self._added
        if len(added):
            while self._sorted and len(self._sorted[-1].rows) < _MERGE_RATIO * len(added):
                added.extend(self._sorted.pop().packed())
            self._sorted.append(_Segment.of(added.values))
            self._added = Column(np.uint64)
        return self._sorted

    def drop(self, unwanted: Array) -> None:
        """Remove the postings of every row that is true in `unwanted`."""
        self._sorted = [segment.without(unwanted) for segment in self._segments]

    def count(self, keys: Array) -> Array:
        """How many postings each key has."""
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
            found = zip(starts.tolist(), lengths.tolist(), strict=True)
            for index, (start, length) in enumerate(found):
                if length:
                    run = slice(start, start + length)
                    yield index, segment.rows[run], segment.values[run]

    def total(self, keys: Array, weights: Array, size: int, worth: Array = _IDENTITY) -> Array:
        """For each row, the sum over its postings of `weights[key] * worth[value]`."""
        scores = np.zeros(size, np.float32)
        worths = np.outer(weights, worth).astype(np.float32)
        for key, rows, values in self.runs(keys):
            np.add.at(scores, rows, worths[key].take(values))
        return scores
