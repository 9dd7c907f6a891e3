"""Turn glyphs into patterns. A pattern depends on its glyph alone, never on the rest of memory."""

import struct
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from msgspec import Raw, Struct, msgpack

from memory_engine.code.footprint import Footprint
from memory_engine.code.tokens import checksum, file_name
from memory_engine.glyph import Glyph, Kind
from memory_engine.holographic import terms
from memory_engine.holographic.arrays import Array, distinct
from memory_engine.holographic.features import features
from memory_engine.holographic.intent import fix_likeness
from memory_engine.holographic.links import bundles
from memory_engine.holographic.sites import Sites, sites
from memory_engine.holographic.vectors import superpose

VERSION = 5

# BM25's damping. A usual length for each kind stands in for the corpus's mean.
_SATURATION, _LENGTH_SHARE = 1.5, 0.75
_USUAL_LENGTH: dict[Kind, int] = {"change": 600, "lesson": 60, "symbol": 60, "doc": 80}
_NAMED = 3
"""How many more times the words of a name or title count."""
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
    signature: tuple[int, int] | None
    """Sums of the hashes of added and of removed lines. A revert has them the other way round."""
    change: Raw
    """A `ChangePattern`, left encoded until a review needs it."""


def encode(glyphs: Sequence[Glyph]) -> list[bytes]:
    patterns = []
    for start in range(0, len(glyphs), _BATCH):
        batch = glyphs[start : start + _BATCH]
        changes = iter(_change_patterns([(g, g.footprint) for g in batch if g.footprint]))
        for glyph, spelling in zip(batch, _spellings(batch), strict=True):
            pattern = _pattern(glyph, spelling, next(changes) if glyph.footprint else None)
            patterns.append(b"" if glyph.forgotten else msgpack.encode(pattern))
    return patterns


def _pattern(glyph: Glyph, spelling: Array, change: ChangePattern | None) -> Pattern:
    weights = _term_weights(glyph)
    return Pattern(
        terms=struct.pack(f"<{len(weights)}I", *weights),
        weights=bytes(weights.values()),
        spelling=spelling.tobytes(),
        links=bundles(glyph.links),
        labels=tuple(sorted({link.label for link in glyph.links})),
        targets=tuple(checksum(link.target) for link in glyph.links if glyph.id == glyph.path),
        signature=signature(glyph.footprint) if glyph.footprint else None,
        change=Raw(msgpack.encode(change)),
    )


def _spellings(glyphs: Sequence[Glyph]) -> Array:
    spelled = [terms.trigrams(terms.words(heading(glyph))) for glyph in glyphs]
    keys = np.fromiter(chain.from_iterable(spelled), np.uint32)
    return superpose(keys, np.ones(len(keys)), np.cumsum([0, *map(len, spelled)]))


def heading(glyph: Glyph) -> str:
    """The few words of a glyph that a misspelled query can still find."""
    return (glyph.name or glyph.text)[:160]


def _term_weights(glyph: Glyph) -> dict[int, int]:
    """Each term's damped count, as a byte that is even where only a change's diff has the term."""
    prose = "\n".join((glyph.text, glyph.reason, glyph.bad, glyph.good, glyph.path or ""))
    name = terms.words(glyph.text if glyph.kind == "change" else glyph.name)
    said = Counter(chain.from_iterable(map(terms.terms_of, terms.words(prose) + name * _NAMED)))
    counts = terms.count_terms(glyph.footprint.words) if glyph.footprint else {}
    length = (said.total() + sum(counts.values())) / _USUAL_LENGTH[glyph.kind]
    damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * length)
    if not prose.isascii():
        said.update(set(terms.letters(prose)) - said.keys())
    if glyph.kind == "lesson":
        said.update(lesson_cues(glyph))
    counts |= {term: said[term] + counts.get(term, 0) for term in sorted(said)}
    return {
        term: 2 + 2 * int(127 * count / (count + damping)) + (term in said)
        for term, count in counts.items()
    }


def lesson_cues(lesson: Glyph) -> set[int]:
    """Exact keys for the code that a lesson names, and for the commit that it came from."""
    cues = terms.cues_named(lesson.text) | terms.cues_named(lesson.bad)
    return cues | {terms.cue(lesson.commit)} if lesson.commit else cues


def file_mark(path: str) -> int:
    return checksum(file_name(path)) % ERASED


def signature(footprint: Footprint) -> tuple[int, int]:
    def total(side: tuple[bytes, ...]) -> int:
        files = zip(footprint.paths, side, strict=False)
        hashes = ((path, struct.unpack_from(f"<{len(b) // 4}I", b)) for path, b in files)
        return sum(sum(lines) * (checksum(path) | 1) for path, lines in hashes) % 2**63

    return total(footprint.added), total(footprint.removed)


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
