"""Turn glyphs into patterns. A pattern depends on its glyph alone, never on the rest of memory."""

from collections import Counter
from collections.abc import Sequence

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
from memory_engine.holographic.sites import sites
from memory_engine.holographic.vectors import superpose

VERSION = 1

# BM25's damping. A usual length for each kind stands in for the corpus's mean.
_SATURATION, _LENGTH_SHARE = 1.5, 0.75
_USUAL_LENGTH: dict[Kind, int] = {"change": 600, "lesson": 60, "symbol": 60, "doc": 80}
_NAME_WEIGHT = 3
_NOTHING = Raw(msgpack.encode(None))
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
    signature: tuple[int, int] | None
    """Sums of the hashes of added and of removed lines. A revert has them the other way round."""
    change: Raw
    """A `ChangePattern`, left encoded until a review needs it."""


def encode(glyphs: Sequence[Glyph]) -> list[bytes]:
    return [b"" if glyph.forgotten else msgpack.encode(_pattern(glyph)) for glyph in glyphs]


def _pattern(glyph: Glyph) -> Pattern:
    weights = _term_weights(glyph)
    spelling = np.array(terms.trigrams(terms.words(heading(glyph))), np.uint32)
    vector = superpose(spelling, np.ones(len(spelling)), np.array([0, len(spelling)]))
    change = _change_pattern(glyph, glyph.footprint) if glyph.footprint else None
    return Pattern(
        terms=np.array(list(weights), "<u4").tobytes(),
        weights=bytes(weights.values()),
        spelling=vector.tobytes(),
        links=bundles(glyph.links),
        labels=tuple(sorted({link.label for link in glyph.links})),
        signature=signature(glyph.footprint) if glyph.footprint else None,
        change=Raw(msgpack.encode(change)) if change else _NOTHING,
    )


def heading(glyph: Glyph) -> str:
    """The few words of a glyph that a misspelled query can still find."""
    return (glyph.name or glyph.text)[:160]


def _term_weights(glyph: Glyph) -> dict[int, int]:
    """Each term's damped count, from 1 to 255."""
    prose = "\n".join((glyph.text, glyph.reason, glyph.bad, glyph.good))
    counted = Counter(terms.words(f"{prose}\n{glyph.path or ''}"))
    for word in terms.words(glyph.text if glyph.kind == "change" else glyph.name):
        counted[word] += _NAME_WEIGHT
    if glyph.footprint:
        counted.update(glyph.footprint.words)
    counts = terms.count_terms(counted)
    length = sum(counts.values()) / _USUAL_LENGTH[glyph.kind]
    damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * length)
    if not prose.isascii():
        counts = dict.fromkeys(terms.letters(prose), 1.0) | counts
    if glyph.kind == "lesson":
        counts |= dict.fromkeys(sorted(lesson_cues(glyph)), 1.0)
    return {term: 1 + int(254 * count / (count + damping)) for term, count in counts.items()}


def lesson_cues(lesson: Glyph) -> set[int]:
    """Exact keys for the code that a lesson names, and for the commit that it came from."""
    cues = terms.cues_named(lesson.text) | terms.cues_named(lesson.bad)
    return cues | {terms.cue(lesson.commit)} if lesson.commit else cues


def file_mark(path: str) -> int:
    return checksum(file_name(path)) % ERASED


def _hashes(packed: bytes) -> Array:
    return np.frombuffer(packed, "<u4", len(packed) // 4)


def signature(footprint: Footprint) -> tuple[int, int]:
    def total(side: tuple[bytes, ...]) -> int:
        files = zip(footprint.paths, side, strict=False)
        return sum(int((_hashes(lines) ^ checksum(path)).sum()) for path, lines in files) % 2**63

    return total(footprint.added), total(footprint.removed)


def _change_pattern(glyph: Glyph, footprint: Footprint) -> ChangePattern:
    lines, marks = [], []
    for side, flag in ((footprint.added, 0), (footprint.removed, ERASED)):
        for path, packed in zip(footprint.paths, side, strict=False):
            lines.append(_hashes(packed).tobytes())
            marks.append(bytes([file_mark(path) | flag]) * (len(packed) // 4))
    written = distinct(features(footprint.sample).key)
    found = sites(footprint.traces)
    return ChangePattern(
        size=sum(map(len, marks)),
        fix=fix_likeness(glyph.text, glyph.reason),
        paths=np.array([checksum(path) for path in footprint.paths], "<u4").tobytes(),
        lines=b"".join(lines),
        marks=b"".join(marks),
        written=written.astype("<u4").tobytes(),
        sites=found.records.tobytes(),
        vectors=found.vectors.tobytes(),
        keys=found.keys.tobytes(),
        fates=found.fates.tobytes(),
    )
