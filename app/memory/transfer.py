"""Export a store to a file, and merge a file into a store."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from memory_engine import Memory, PrecedentError, Space
from memory_engine.code.text import counted
from memory_engine.memory import engine_of
from memory_engine.store.bulk import merge_staged
from memory_engine.store.records import (
    DECAY_MARK,
    PROJECT_MARK,
    URL_MARK,
    Contents,
    Merged,
    holds_only_lessons,
)
from memory_engine.store.rows import parts
from memory_engine.store.staging import Staged, StagedSpace
from memory_engine.store.transfer import open_store, write_lines

_EXPORT_START = b'{"precedent":'


@dataclass(frozen=True)
class Arrival:
    """What a file did, or would do, to one space."""

    space: str
    sources: Sequence[StagedSpace]
    merged: Merged
    passed_over: int = 0
    """Changes that the uploader's role does not allow."""

    @classmethod
    def of(
        cls, space: str, sources: Sequence[StagedSpace], merged: Merged, passed_over: int = 0
    ) -> Self:
        """Every item that is neither added nor updated counts as skipped, and no tombstone does."""
        unused = sum(source.items for source in sources) - merged.added - merged.updated
        return cls(space, sources, replace(merged, skipped=max(unused, 0)), passed_over)

    @property
    def why_passed_over(self) -> str:
        return (
            f"Left out: {counted(self.passed_over, 'change')} that only a Maintainer, or whoever"
            " taught the lesson, may make."
        )

    @property
    def left_out(self) -> int:
        """The shared space takes only lessons."""
        others = sum(source.items - source.lessons for source in self.sources)
        return others if holds_only_lessons(self.space) else 0

    def counts(self) -> dict[str, Any]:
        return {"space": self.space, **asdict(self.merged)}


def export_file(spaces: Sequence[Space], file: Path) -> dict[str, Any]:
    """JSON Lines, gzipped if the name ends in `.gz`. An older file stays until this is whole."""
    if file.exists() and not _is_replaceable(file):
        raise PrecedentError(f"{file} exists and is no export. Name another file.")
    if not file.parent.is_dir():
        raise PrecedentError(f"There is no folder {file.parent}.")
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with gzip.open(partial, "xb") if file.suffix == ".gz" else partial.open("xb") as stream:
            stream.writelines(write_lines(space_parts(spaces)))
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
    return {"file": str(file), "glyphs": sum(sum(space.counts().values()) for space in spaces)}


def _is_replaceable(file: Path) -> bool:
    """An earlier export, or an empty file."""
    if not file.is_file():
        return False
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            return stream.read(len(_EXPORT_START)) in (_EXPORT_START, b"")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def space_parts(spaces: Iterable[Space]) -> Iterator[Contents]:
    """All that they hold, a part at a time."""
    for space in spaces:
        yield from parts(engine_of(space), space.name)


def import_file(memory: Memory, file: Path, into: Space | None = None) -> list[dict[str, Any]]:
    return [arrival.counts() for arrival in import_spaces(memory, file, into)]


def import_spaces(
    memory: Memory, file: Path, into: Space | None, *, dry_run: bool = False
) -> list[Arrival]:
    """Each space of the file goes to the space of its name, or `into` one. Shared stays shared."""
    with open_store(file, limit=None) as staged:
        projects = [source for source in staged.spaces if not holds_only_lessons(source.name)]
        if into and len(projects) > 1:
            raise PrecedentError("The file holds several spaces, which can't all become one.")
        placed = []
        for source in staged.spaces:
            target = (
                into if into and not holds_only_lessons(source.name) else memory.space(source.name)
            )
            placed.append((target, source))
        return _merge(engine_of(memory), staged, placed, dry_run)


def merge_file(space: Space, file: Path) -> dict[str, Any]:
    """All that the file holds goes into the one space."""
    with open_store(file, limit=None) as staged:
        sources = staged.spaces or [StagedSpace(space.name)]
        (arrival,) = _merge(engine_of(space), staged, [(space, source) for source in sources])
    return arrival.counts()


def _merge(
    engine: sa.Engine,
    staged: Staged,
    placed: list[tuple[Space, StagedSpace]],
    dry_run: bool = False,
) -> list[Arrival]:
    """Of the marks, only fading comes along, and the project's name if the space has none.

    The others are a service's state, such as held reviews, and mean nothing in another store.
    """
    named = {space.name for space, _ in placed if space.project}

    def allowed(space: str, part: Contents) -> Contents:
        naming = () if space in named else (PROJECT_MARK, URL_MARK)
        marks = (m for m in part.marks if m.key in naming or m.key.startswith(DECAY_MARK))
        if holds_only_lessons(space):
            part = replace(part, records=part.only_lessons().records, files=())
        return replace(part, marks=tuple(marks))

    targets: dict[str, list[StagedSpace]] = {}
    for space, source in placed:
        targets.setdefault(space.name, []).append(source)
    done = merge_staged(engine, staged, targets, allowed, dry_run=dry_run)
    return [Arrival.of(name, sources, done[name]) for name, sources in targets.items()]
