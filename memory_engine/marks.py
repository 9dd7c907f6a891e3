"""Marks: small JSON values that merge and travel with a space."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from copy import deepcopy
from typing import Any

import sqlalchemy as sa

from memory_engine.store.guard import OPEN, Guard
from memory_engine.store.merge import after, merge
from memory_engine.store.records import PROJECT_MARK, URL_MARK, Contents, Mark
from memory_engine.store.rows import Rows, reading, writing
from memory_engine.store.validation import key


class Marked:
    """The side of a space that holds no glyphs: its name, its project and its marks."""

    def __init__(self, name: str, engine: sa.Engine, clock: Callable[[], float]) -> None:
        self.name = name
        self.clock = clock
        self._engine = engine
        self._guard: Guard = OPEN

    @property
    def project(self) -> str | None:
        """The project's path, such as `group/shop`."""
        return self.mark(PROJECT_MARK) or None

    @property
    def url(self) -> str | None:
        return self.mark(URL_MARK) or None

    def describe(self, project: str | None, url: str | None) -> None:
        if (project, url) != (self.project, self.url):
            self.set_mark(PROJECT_MARK, project)
            self.set_mark(URL_MARK, url)

    def mark(self, name: str) -> Any:
        with read_rows(self) as rows:
            return next((mark.value for mark in rows.marks.get([name]).values()), None)

    def marks(self, prefix: str) -> dict[str, Any]:
        with read_rows(self) as rows:
            found = rows.marks.where(rows.marks.key.startswith(prefix, autoescape=True))
        return {mark.key: mark.value for mark in found if mark.value is not None}

    def set_mark(self, name: str, value: Any) -> None:
        """None removes it."""
        self.change_mark(name, lambda _: value)

    def change_mark(self, name: str, change: Callable[[Any], Any]) -> Any:
        """Replace a value with a function of it, while no one else can, and return the new one."""
        with write_rows(self) as rows:
            old = rows.marks.get([key(name, "mark")]).get(name)
            value = change(deepcopy(old and old.value))
            if value != (old and old.value):
                merge(rows, Contents(marks=(Mark(name, value, after(self.clock(), old)),)))
            return value


def read_rows(space: Marked) -> AbstractContextManager[Rows]:
    """With `write_rows`, how the engine's own parts reach a space. Neither is public API."""
    return reading(space._engine, space.name)


def write_rows(space: Marked) -> AbstractContextManager[Rows]:
    return writing(space._engine, space.name, space._guard)
