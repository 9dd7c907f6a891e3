"""A store of spaces."""

import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from typing import Self

import msgspec
import sqlalchemy as sa

from memory_engine.space import Space, with_guard
from memory_engine.store import schema
from memory_engine.store.database import open_database
from memory_engine.store.guard import OPEN, Guard
from memory_engine.store.records import PROJECT_MARK, Mark
from memory_engine.store.validation import key
from memory_engine.substrate_cache import SubstrateCache


class Memory:
    """A SQLite file, a PostgreSQL URL or, with neither, a throw-away store.

    Threads may share a Memory, and processes a store. Spaces are loaded when first asked, and the
    longest idle leave RAM once all take more than `budget_mb`.
    """

    def __init__(
        self,
        place: Path | str | None = None,
        *,
        clock: Callable[[], float] = time.time,
        budget_mb: int = 400,
    ) -> None:
        self._closing = ExitStack()
        if place is None:
            folder = self._closing.enter_context(tempfile.TemporaryDirectory(prefix="precedent-"))
            place = Path(folder, "memory.db")
        self._engine = open_database(place)
        self.clock = clock
        self._guard = OPEN
        self._closing.callback(self._engine.dispose)
        self._substrates = SubstrateCache(self._engine, budget_mb * 2**20)

    def space(self, name: str = "local") -> Space:
        """A space by its name. It is empty until something is written to it."""
        self._guard.check_read(name)
        space = Space(key(name, "space"), self._engine, self._substrates, self.clock)
        return with_guard(space, self._guard)

    def spaces(self) -> list[Space]:
        return [self.space(name) for name in sorted(self.revisions())]

    def revisions(self) -> dict[str, int]:
        """Each space's revision, which grows with every write that changes something."""
        with self._engine.connect() as connection:
            rows = connection.execute(schema.spaces.select())
            return {row.name: row.revision for row in rows if self._guard.sees(row.name)}

    def projects(self) -> dict[str, str]:
        """The project path of each space that has one."""
        marks = schema.marks.c
        with self._engine.connect() as connection:
            named = sa.select(marks.space, marks.record).where(marks.key == PROJECT_MARK)
            found = {
                space: msgspec.json.decode(record, type=Mark)
                for space, record in connection.execute(named)
                if self._guard.sees(space)
            }
        # A path can pass from one project to another, so the latest to take it comes first.
        latest = sorted(found.items(), key=lambda item: -item[1].at)
        return {space: mark.value for space, mark in latest if isinstance(mark.value, str)}

    def find(self, name: str) -> Space | None:
        """An existing space, by its name or its project's path."""
        if name in self.revisions():
            return self.space(name)
        named = (space for space, path in self.projects().items() if path.lower() == name.lower())
        return next(map(self.space, named), None)

    def close(self) -> None:
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def behind_guard(memory: Memory, guard: Guard) -> Memory:
    """The same store, with only the spaces and writes that the guard allows. Don't close it."""
    guarded = copy(memory)
    guarded._guard = guard
    return guarded


def engine_of(memory: Memory | Space) -> sa.Engine:
    """For Precedent's own tables beside the store. It is no part of the public API."""
    return memory._engine
