"""The index that only reviews need: the paths, lines and sites of past changes."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from memory_engine.code.paths import file_name
from memory_engine.code.tokens import checksum
from memory_engine.index.arrays import Array, Column, joined, spans
from memory_engine.index.postings import Postings
from memory_engine.index.sites import SITE, Fate, fate_of

REMOVED_BIT = 0x80
"""A line's tag is one byte: this bit if the change removed the line, then 7 bits of `file_tag`."""

_CHANGE = np.dtype([("row", "i4"), ("size", "f4"), ("sites", "f4"), ("fix", "f4")])


def file_tag(path: str) -> int:
    return checksum(file_name(path)) % REMOVED_BIT


class ChangePattern(Struct, array_like=True):
    """One change, encoded. Each `bytes` is a little-endian array, and each hash has 32 bits."""

    size: int
    """How many lines it added or removed."""
    fix: float
    """As `intent.fix_likeness` gives it."""
    paths: bytes
    lines: bytes
    tags: bytes
    """One for each hash in `lines`."""
    written: bytes
    """The features of the new lines."""
    sites: bytes
    vectors: bytes
    """One for each of `sites`. The substrate holds these."""
    keys: bytes
    flags: bytes


class ChangeIndex:
    """Changes have numbers of their own here; `records["row"]` leads back to the substrate."""

    def __init__(self) -> None:
        self.records = Column(_CHANGE)
        # From the hash of a path, the hash of a line (with its tag) or a feature, to changes.
        self.paths = Postings()
        self.lines = Postings()
        self.written = Postings()
        # One item for each site: its record, its change, and its start in `keys` and `flags`.
        self.sites = Column(SITE)
        self.site_change = Column(np.int32)
        self.site_start = Column(np.int64)
        self.keys = Column(np.uint32)
        self.flags = Column(np.uint8)
        self.site_index = Postings()
        """From a feature to the sites whose line has it, each with its fate."""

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
        tags = np.frombuffer(b"".join(p.tags for p in patterns), np.uint8)
        self.lines.add(*joined([p.lines for p in patterns], "<u4", first), tags)
        self.written.add(*joined([p.written for p in patterns], "<u4", first))
        self._add_sites(patterns, first)

    def features_of(self, sites: Array) -> tuple[Array, Array]:
        """The indexes of the sites' features in `keys`, and each one's position in `sites`."""
        return spans(self.site_start.values[sites], self.sites.values["features"][sites])

    def _add_sites(self, patterns: Sequence[ChangePattern], first: int) -> None:
        sites, owners = joined([p.sites for p in patterns], SITE, first)
        keys = np.frombuffer(b"".join(p.keys for p in patterns), "<u4")
        flags = np.frombuffer(b"".join(p.flags for p in patterns), np.uint8)
        counts = sites["features"].astype(np.int64)
        numbers = np.repeat(np.arange(len(sites), dtype=np.int32) + len(self.sites), counts)
        in_line = fate_of(flags) != Fate.ADDED
        self.site_index.add(keys[in_line], numbers[in_line], fate_of(flags[in_line]))
        self.site_start.extend(len(self.keys) + np.cumsum(counts) - counts)
        self.sites.extend(sites)
        self.site_change.extend(owners)
        self.keys.extend(keys)
        self.flags.extend(flags)
