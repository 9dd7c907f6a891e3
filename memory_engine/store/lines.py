"""Spaces as JSON Lines, with nothing lost: for exports, snapshots and uploads."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from memory_engine.errors import PrecedentError
from memory_engine.glyph import Outcome
from memory_engine.store.database import newer_format
from memory_engine.store.records import (
    PARTS,
    Contents,
    Mark,
    Record,
    ScannedFile,
    Value,
    in_parts,
)
from memory_engine.store.schema import FORMAT
from memory_engine.store.validation import key


class _Head(Struct):
    precedent: int
    """The format."""


class _Line(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Has one of these. A value belongs to the last space named. `end` closes the export."""

    space: str | None = None
    glyph: Record | None = None
    file: ScannedFile | None = None
    outcome: Outcome | None = None
    mark: Mark | None = None
    end: bool = False


_KEYS = dict(zip(PARTS, ("glyph", "file", "outcome", "mark"), strict=True))
_LINE = msgspec.json.Decoder(_Line)


def write_lines(spaces: Iterable[Contents]) -> Iterator[bytes]:
    yield _encoded(_Head(FORMAT))
    space = None
    for contents in spaces:
        if contents.space != space:
            space = contents.space
            yield _encoded(_Line(space=space))
        for part, name in _KEYS.items():
            yield from (_encoded({name: value}) for value in getattr(contents, part))
    yield _encoded(_Line(end=True))


def read_lines(lines: Iterable[str | bytes]) -> Iterator[Contents]:
    """In parts. Checks shape and completeness; what the values say is for the caller to check."""
    return in_parts(_values(lines))


def _values(lines: Iterable[str | bytes]) -> Iterator[Value]:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    _check_head(next(numbered, (0, ""))[1])
    space = None
    for number, text in numbered:
        line = _decoded(number, text)
        if line.end and next(numbered, None):
            raise PrecedentError(f"The export goes on after its end, on line {number}.")
        if line.end:
            return
        if line.space is not None:
            space = key(line.space, "space")
            yield Value(space)
        if space is None:
            raise PrecedentError(f"Line {number} of the export comes before any space.")
        for part, name in _KEYS.items():
            if value := getattr(line, name):
                yield Value(space, part, value, len(text))
    raise PrecedentError("The export is truncated: its last line is missing.")


def _check_head(line: str | bytes) -> None:
    try:
        found = msgspec.json.decode(line, type=_Head).precedent
    except (msgspec.DecodeError, RecursionError):
        raise PrecedentError("This is neither a SQLite database nor an export.") from None
    if found > FORMAT:
        raise newer_format(found)


def _encoded(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def _decoded(number: int, text: str | bytes) -> _Line:
    try:
        return _LINE.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise PrecedentError(f"Line {number} of the export is damaged: {error}") from None
