"""A space as plain values: what stores exchange, merge and export."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from operator import add
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from memory_engine.glyph import Glyph, Outcome, Time

SHARED = "shared"
"""The space of lessons that every other space reads."""
LOCAL = "local"
_GROUP_SPACE = re.compile(r"group-\d+-(private|internal|public)")

PROJECT_MARK = "project"
URL_MARK = "url"
DECAY_MARK = "decay:"
GROUPS_MARK = "groups"
"""The spaces of the groups whose lessons a project reads, nearest first."""

PARTS = ("records", "files", "outcomes", "marks")
PART_RECORDS = 1000
PART_BYTES = 2 * 2**20
"""Where a space is streamed, a part ends at this many values, or this many bytes of JSON."""

BLANK: dict[str, Any] = {
    field.name: field.default for field in msgspec.structs.fields(Glyph) if not field.required
}
"""Each changeable field of a glyph, with the value it has until someone writes it."""
RULE_FIELDS = frozenset(
    ("more_bad", "more_good", "language", "severity", "rule", "no_rule", "state", "teacher")
)
"""Those that only a lesson has."""


def is_group(space: str) -> bool:
    """Such as `group-12-private`: a group's lessons for its projects that are no more visible."""
    return bool(_GROUP_SPACE.fullmatch(space))


def group_space(group_id: int, visibility: str) -> str:
    return f"group-{group_id}-{visibility}"


def group_and_visibility(space: str) -> tuple[int, str]:
    """The inverse of `group_space`."""
    _, group_id, visibility = space.split("-")
    return int(group_id), visibility


def holds_only_lessons(space: str) -> bool:
    return space == SHARED or is_group(space)


def groups_in(mark: object) -> list[str]:
    """A store from elsewhere can hold any value, and must not name another project's space."""
    names = mark if isinstance(mark, list) else []
    return [name for name in names if isinstance(name, str) and is_group(name)]


class Record(Struct, frozen=True, array_like=True):
    """A glyph, and when each of its fields was written. A field with no stamp is at time zero."""

    glyph: Glyph
    stamps: dict[str, Time]

    @classmethod
    def written(cls, glyph: Glyph, at: float, also: Iterable[str] = ()) -> "Record":
        """A write of the fields that the glyph sets, and of `also` even where they are blank."""
        fields = {name for name, blank in BLANK.items() if getattr(glyph, name) != blank}
        return cls(glyph, dict.fromkeys(sorted(fields.union(also)), at))

    def without_diff(self) -> "Record":
        """A write of all but a change's footprint."""
        stamps = {name: at for name, at in self.stamps.items() if name != "footprint"}
        return Record(msgspec.structs.replace(self.glyph, footprint=None), stamps)

    def pack(self) -> bytes:
        text = msgspec.json.encode(self)
        if len(text) > 4096:
            return zlib.compress(text, 3)
        # Setting up zlib's usual buffers takes longer than packing a small record.
        small = zlib.compressobj(3, wbits=12, memLevel=4)
        return small.compress(text) + small.flush()

    @staticmethod
    def unpack(packed: bytes) -> "Record":
        return RECORD.decode(zlib.decompress(packed))


RECORD = msgspec.json.Decoder(Record)


class ScannedFile(Struct, frozen=True):
    """The latest scan of a file. The digest is empty once the file is gone."""

    path: str
    digest: str
    at: Time


class Mark(Struct, frozen=True):
    """A small piece of state that travels with a space. None is a removed one."""

    key: str
    value: Any
    at: Time


@dataclass(frozen=True)
class Contents:
    """All or part of one space."""

    space: str = ""
    records: tuple[Record, ...] = ()
    files: tuple[ScannedFile, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    marks: tuple[Mark, ...] = ()

    @property
    def project(self) -> str | None:
        """The path of the project that the space belongs to, where it names one."""
        named = (mark.value for mark in self.marks if mark.key == PROJECT_MARK)
        return next((value for value in named if isinstance(value, str)), None)

    def without_marks(self) -> "Contents":
        return replace(self, marks=())

    def only_lessons(self) -> "Contents":
        return Contents(self.space, tuple(r for r in self.records if r.glyph.kind == "lesson"))


class Value(NamedTuple):
    """One thing that a space holds. With no `part`, it says only that the space exists."""

    space: str
    part: str = ""
    value: Any = None
    size: int = 0


def in_parts(values: Iterable[Value]) -> Iterator[Contents]:
    """Small enough to hold in RAM, and in the order given within each space."""
    held: dict[str, dict[str, list[Any]]] = {}
    count = size = 0
    for space, part, value, length in values:
        if max(count, len(held)) >= PART_RECORDS or size >= PART_BYTES:
            yield from _contents(held)
            held, count, size = {}, 0, 0
        if space not in held:
            held[space] = {name: [] for name in PARTS}
        if part:
            held[space][part].append(value)
            count, size = count + 1, size + length
    yield from _contents(held)


def _contents(held: dict[str, dict[str, list[Any]]]) -> list[Contents]:
    return [Contents(space, *map(tuple, parts.values())) for space, parts in held.items()]


def whole_spaces(parts: Iterable[Contents]) -> list[Contents]:
    """The parts of each space, put together."""
    spaces: dict[str, list[Contents]] = {}
    for part in parts:
        spaces.setdefault(part.space, []).append(part)
    return [
        Contents(
            space, *(tuple(v for part in group for v in getattr(part, name)) for name in PARTS)
        )
        for space, group in spaces.items()
    ]


@dataclass(frozen=True)
class Merged:
    """How many glyphs a write added, changed, left as they were, and forgot."""

    added: int = 0
    updated: int = 0
    skipped: int = 0
    erased: int = 0

    def __add__(self, other: "Merged") -> "Merged":
        return Merged(*map(add, astuple(self), astuple(other)))
