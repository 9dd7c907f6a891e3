"""Spaces as JSON Lines, with nothing lost: for exports, snapshots and uploads in parts."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from memory_engine.errors import PrecedentError
from memory_engine.glyph import Outcome
from memory_engine.store.database import newer_format
from memory_engine.store.records import (
    PART_RECORDS,
    PARTS,
    PROJECT_MARK,
    Contents,
    Mark,
    Record,
    ScannedFile,
)
from memory_engine.store.schema import FORMAT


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
    for contents in spaces:
        yield _encoded(_Line(space=contents.space))
        for part, key in _KEYS.items():
            yield from (_encoded({key: value}) for value in getattr(contents, part))
    yield _encoded(_Line(end=True))


def read_lines(lines: Iterable[str]) -> Iterator[Contents]:
    """In parts. Checks shape and completeness; what the values say is for the caller to check."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    _check_head(next(numbered, (0, ""))[1])
    space, held = None, _nothing()
    for number, text in numbered:
        line = _decoded(number, text)
        if line.end and next(numbered, None):
            raise PrecedentError(f"The export goes on after its end, on line {number}.")
        full = line.glyph and len(held["records"]) >= PART_RECORDS
        if space is not None and (line.end or line.space is not None or full):
            yield Contents(space, *map(tuple, held.values()))
            held = _nothing()
        if line.end:
            return
        if (space := space if line.space is None else line.space) is None:
            raise PrecedentError(f"Line {number} of the export comes before any space.")
        for part, key in _KEYS.items():
            held[part] += filter(None, [getattr(line, key)])
    raise PrecedentError("The export is truncated: its last line is missing.")


def _check_head(line: str) -> None:
    try:
        found = msgspec.json.decode(line, type=_Head).precedent
    except (msgspec.DecodeError, RecursionError):
        raise PrecedentError("This is neither a SQLite database nor an export.") from None
    if found > FORMAT:
        raise newer_format(found)


def _nothing() -> dict[str, list[Any]]:
    return {part: [] for part in PARTS}


def split(contents: Contents, max_bytes: int) -> Iterator[Contents]:
    """Parts of about `max_bytes` at most as JSON Lines, which merge to the whole in any order."""
    naming = [mark for mark in contents.marks if mark.key == PROJECT_MARK]
    held, size = _nothing(), 0
    for part in PARTS:
        for value in getattr(contents, part):
            length = len(_encoded({_KEYS[part]: value}))
            if size and size + length > max_bytes:
                yield _part(contents.space, held, naming)
                held, size = _nothing(), 0
            held[part].append(value)
            size += length
    yield _part(contents.space, held, naming)


def _part(space: str, held: dict[str, list[Any]], naming: list[Mark]) -> Contents:
    held["marks"] += [mark for mark in naming if mark not in held["marks"]]
    return Contents(space, *map(tuple, held.values()))


def _encoded(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def _decoded(number: int, text: str) -> _Line:
    try:
        return _LINE.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise PrecedentError(f"Line {number} of the export is damaged: {error}") from None
