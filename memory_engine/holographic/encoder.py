"""Turn glyphs into patterns. A pattern depends on its glyph alone, never on the rest of memory."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from msgspec import Raw, Struct, msgpack

from memory_engine.code.footprint import Footprint
from memory_engine.code.intent import fix_likeness
from memory_engine.code.tokens import checksum, file_name
from memory_engine.glyph import Glyph
from memory_engine.holographic.associations import bundles
from memory_engine.holographic.binding import superpose
from memory_engine.index import terms
from memory_engine.index.arrays import Array, distinct
from memory_engine.index.bm25 import weighted_terms
from memory_engine.index.features import features
from memory_engine.index.sites import Sites, sites

VERSION = 6

_BATCH = 100
ERASED = 128
"""Set in a line's mark when the change removed it. The other bits stand for its file."""


class ChangePattern(Struct, array_like=True):
    size: int
    fix: float
    paths: bytes
    lines: bytes
    marks: bytes
    written: bytes
    """The features of the new lines."""
    sites: bytes
    vectors: bytes
    keys: bytes
    fates: bytes


class Pattern(Struct, array_like=True, gc=False):
    terms: bytes
    weights: bytes
    spelling: bytes
    links: bytes
    labels: tuple[str, ...]
    targets: tuple[int, ...]
    """For a file's own glyph, hashes of what it links to, which every search of code needs."""
    change: Raw
    """A `ChangePattern` or None, left encoded until a review needs it."""


def encode(glyphs: Sequence[Glyph]) -> list[bytes]:
    patterns = []
    for start in range(0, len(glyphs), _BATCH):
        batch = glyphs[start : start + _BATCH]
        changes = iter(_change_patterns([(g, g.footprint) for g in batch if g.footprint]))
        for glyph, own, spelling in zip(
            batch, weighted_terms(batch), _spellings(batch), strict=True
        ):
            pattern = _pattern(glyph, *own, spelling, next(changes) if glyph.footprint else None)
            patterns.append(b"" if glyph.forgotten else msgpack.encode(pattern))
    return patterns


def _pattern(
    glyph: Glyph, keys: bytes, weights: bytes, spelling: Array, change: ChangePattern | None
) -> Pattern:
    return Pattern(
        terms=keys,
        weights=weights,
        spelling=spelling.tobytes(),
        links=bundles(glyph.links),
        labels=tuple(sorted({link.label for link in glyph.links})),
        targets=tuple(checksum(link.target) for link in glyph.links if glyph.id == glyph.path),
        change=Raw(msgpack.encode(change)),
    )


def _spellings(glyphs: Sequence[Glyph]) -> Array:
    spelled = [terms.trigrams(terms.words(heading(glyph))) for glyph in glyphs]
    keys = np.fromiter(chain.from_iterable(spelled), np.uint32)
    return superpose(keys, np.ones(len(keys)), np.cumsum([0, *map(len, spelled)]))


def heading(glyph: Glyph) -> str:
    """The few words of a glyph that a misspelled query can still find."""
    return (glyph.name or glyph.text)[:160]


def file_mark(path: str) -> int:
    return checksum(file_name(path)) % ERASED


def _change_patterns(changes: Sequence[tuple[Glyph, Footprint]]) -> list[ChangePattern]:
    if not changes:
        return []
    samples = [footprint.sample for _, footprint in changes]
    line, key = features(list(chain.from_iterable(samples)))
    owner = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    written = distinct(owner[line] << 32 | key)
    bounds = np.searchsorted(written >> 32, np.arange(1, len(samples)))
    found = sites([(footprint.traces, g.text, g.reason) for g, footprint in changes])
    parts = zip(changes, np.split(written.astype("<u4"), bounds), found, strict=True)
    return [_change_pattern(*change, keys, own) for change, keys, own in parts]


def _change_pattern(
    glyph: Glyph, footprint: Footprint, written: Array, own: Sites
) -> ChangePattern:
    lines, marks = [], []
    for side, flag in ((footprint.added, 0), (footprint.removed, ERASED)):
        for path, packed in zip(footprint.paths, side, strict=False):
            lines.append(packed[: len(packed) // 4 * 4])
            marks.append(bytes([file_mark(path) | flag]) * (len(packed) // 4))
    return ChangePattern(
        size=sum(map(len, marks)),
        fix=fix_likeness(glyph.text, glyph.reason),
        paths=np.array([checksum(path) for path in footprint.paths], "<u4").tobytes(),
        lines=b"".join(lines),
        marks=b"".join(marks),
        written=written.tobytes(),
        sites=own.records.tobytes(),
        vectors=own.vectors.tobytes(),
        keys=own.keys.tobytes(),
        fates=own.fates.tobytes(),
    )
