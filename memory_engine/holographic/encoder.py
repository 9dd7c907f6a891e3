"""Turn glyphs into patterns. A pattern depends on its glyph alone, never on the rest of memory."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec import Raw, Struct, msgpack

from memory_engine.code.footprint import Footprint
from memory_engine.code.intent import fix_likeness
from memory_engine.code.tokens import checksum
from memory_engine.glyph import Glyph, Kind
from memory_engine.holographic.associations import bundles
from memory_engine.holographic.resonance import superpose
from memory_engine.index import terms
from memory_engine.index.arrays import Array, distinct, group_bounds, high_half, pack
from memory_engine.index.bm25 import weighted_terms
from memory_engine.index.changes import REMOVED_BIT, ChangePattern, file_tag
from memory_engine.index.features import GRADE_WEIGHTS, features, grade_of
from memory_engine.index.sites import Edits, Fate, Sites, fate_of, sites

VERSION = 8
"""Raise it with any change to what `encode` gives. Stores then rebuild their patterns."""

_BATCH = 100


class Pattern(Struct, array_like=True, gc=False):
    terms: bytes
    weights: bytes
    """BM25's keys, and a weight for each."""
    spelling: bytes
    """One vector of the heading's trigrams."""
    links: bytes
    """One vector for each bundle of links."""
    labels: tuple[str, ...]
    targets: tuple[int, ...]
    """For a file's own glyph, hashes of what it links to, which every search of code needs."""
    change: Raw
    """A `ChangePattern` or None, left encoded until a review needs it."""


class Entry(NamedTuple):
    """A glyph as the substrate takes it: its pattern, and what ranking needs beside that."""

    id: str
    kind: Kind
    path: str | None
    created: float
    used: float
    pinned: bool
    active: bool
    """False once retired or forgotten."""
    pattern: bytes
    """What `encode` made of the glyph. Empty once forgotten."""


def encode(glyphs: Sequence[Glyph]) -> list[bytes]:
    patterns = []
    for start in range(0, len(glyphs), _BATCH):
        batch = glyphs[start : start + _BATCH]
        changes = iter(_change_patterns([(g, g.footprint) for g in batch if g.footprint]))
        parts = zip(batch, weighted_terms(batch), _spellings(batch), strict=True)
        for glyph, (keys, weights), spelling in parts:
            change = next(changes) if glyph.footprint else None
            pattern = _pattern(glyph, keys, weights, spelling, change)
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


def _change_patterns(changes: Sequence[tuple[Glyph, Footprint]]) -> list[ChangePattern]:
    if not changes:
        return []
    written = _written_features([footprint.sample for _, footprint in changes])
    found = sites([Edits(footprint.traces, g.text, g.reason) for g, footprint in changes])
    parts = zip(changes, written, found, _site_vectors(found), strict=True)
    return [_change_pattern(*change, keys, own, vectors) for change, keys, own, vectors in parts]


def _written_features(samples: Sequence[Sequence[str]]) -> list[Array]:
    """The distinct features of each change's new lines."""
    line, key = features(list(chain.from_iterable(samples)))
    owner = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    written = distinct(pack(owner[line], key))
    return np.split(written.astype("<u4"), group_bounds(high_half(written), len(samples))[1:-1])


def _site_vectors(found: Sequence[Sites]) -> list[Array]:
    """For each change, a vector of each site's line. What the edit removed counts double."""
    counts = np.concatenate([own.records["features"] for own in found])
    keys = np.concatenate([own.keys for own in found])
    fate = fate_of(np.concatenate([own.flags for own in found]))
    site = np.repeat(np.arange(len(counts)), counts)
    weights = GRADE_WEIGHTS[grade_of(keys)] * np.where(fate == Fate.REMOVED, 2, 1)
    in_line = fate != Fate.ADDED
    vectors = superpose(keys[in_line], weights[in_line], group_bounds(site[in_line], len(counts)))
    return np.split(vectors, np.cumsum([len(own.records) for own in found])[:-1])


def _change_pattern(
    glyph: Glyph, footprint: Footprint, written: Array, own: Sites, vectors: Array
) -> ChangePattern:
    lines, tags = [], []
    for side, bit in ((footprint.added, 0), (footprint.removed, REMOVED_BIT)):
        for path, hashes in zip(footprint.paths, side, strict=False):
            count = len(hashes) // 4
            lines.append(hashes[: 4 * count])
            tags.append(bytes([bit | file_tag(path)]) * count)
    return ChangePattern(
        size=sum(map(len, tags)),
        fix=fix_likeness(glyph.text, glyph.reason),
        paths=np.array([checksum(path) for path in footprint.paths], "<u4").tobytes(),
        lines=b"".join(lines),
        tags=b"".join(tags),
        written=written.tobytes(),
        sites=own.records.tobytes(),
        vectors=vectors.tobytes(),
        keys=own.keys.tobytes(),
        flags=own.flags.tobytes(),
    )
