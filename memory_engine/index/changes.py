"""The part of a substrate that only reviews need: the lines, paths and sites of past changes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from memory_engine.holographic.binding import BYTES
from memory_engine.holographic.encoder import ChangePattern
from memory_engine.index.arrays import Array, Column, Postings
from memory_engine.index.sites import FATE, SITE, Fate

_CHANGE = np.dtype([("row", "i4"), ("size", "f4"), ("sites", "f4"), ("fix", "f4")])


def joined(parts: Sequence[bytes], dtype: DTypeLike, first: int = 0) -> tuple[Array, Array]:
    """The items of all the parts, and for each the number of its part, counted from `first`."""
    items = np.frombuffer(b"".join(parts), dtype)
    counts = np.fromiter(map(len, parts), np.intp, len(parts)) // np.dtype(dtype).itemsize
    return items, np.repeat(np.arange(first, first + len(parts), dtype=np.int32), counts)


class Changes:
    """Changes have numbers of their own here; `records["row"]` leads back to the substrate."""

    def __init__(self) -> None:
        self.records = Column(_CHANGE)
        self.paths = Postings()
        self.lines = Postings()
        self.written = Postings()
        self.sites = Column(SITE)
        self.site_change = Column(np.int32)
        self.site_start = Column(np.int64)
        self.site_vectors = Column(np.uint8, BYTES)
        self.site_index = Postings()
        self.keys = Column(np.uint32)
        self.fates = Column(np.uint8)

    def __len__(self) -> int:
        return len(self.records)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values())

    def add(self, rows: Sequence[int], patterns: Sequence[ChangePattern]) -> None:
        first = len(self)
        records = [
            (row, pattern.size, len(pattern.sites) // SITE.itemsize, pattern.fix)
            for row, pattern in zip(rows, patterns, strict=True)
        ]
        self.records.extend(np.array(records, _CHANGE))
        self.paths.add(*joined([p.paths for p in patterns], "<u4", first))
        marks = np.frombuffer(b"".join(p.marks for p in patterns), np.uint8)
        self.lines.add(*joined([p.lines for p in patterns], "<u4", first), marks)
        self.written.add(*joined([p.written for p in patterns], "<u4", first))
        self._add_sites(patterns, first)

    def _add_sites(self, patterns: Sequence[ChangePattern], first: int) -> None:
        sites, owners = joined([p.sites for p in patterns], SITE, first)
        vectors = np.frombuffer(b"".join(p.vectors for p in patterns), np.uint8)
        keys = np.frombuffer(b"".join(p.keys for p in patterns), "<u4")
        fates = np.frombuffer(b"".join(p.fates for p in patterns), np.uint8)
        counts = sites["features"].astype(np.int64)
        numbers = np.repeat(np.arange(len(sites), dtype=np.int32) + len(self.sites), counts)
        present = fates & FATE != Fate.CAME
        self.site_index.add(keys[present], numbers[present], fates[present] & FATE)
        self.site_start.extend(len(self.keys) + np.cumsum(counts) - counts)
        self.sites.extend(sites)
        self.site_change.extend(owners)
        self.site_vectors.extend(vectors.reshape(-1, BYTES))
        self.keys.extend(keys)
        self.fates.extend(fates)
