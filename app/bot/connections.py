"""Which groups an administrator has connected, and what they have disconnected.

It is kept in marks of the shared space, so a project that was never reviewed gets no space for it.
"""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from app.gitlab.paths import is_within
from memory_engine import Memory
from memory_engine.store.records import SHARED

Choice = Literal["connected", "disconnected", "disconnected-with-group"]
"""What was last said of one project. With none, the nearest group above it decides."""

_GROUP, _PROJECT = "connection:group:", "connection:project:"


class GroupConnection(BaseModel):
    id: int
    path: str
    connected: bool
    since: float = 0
    service_url: str = ""
    """As `connect` was given it, for the hooks of later projects."""
    has_hook: bool = False


class Connections:
    """Each answer is read from the store, since the other process may just have changed it."""

    def __init__(self, memory: Memory) -> None:
        self._shared = memory.space(SHARED)

    def groups(self) -> list[GroupConnection]:
        return list(map(GroupConnection.model_validate, self._shared.marks(_GROUP).values()))

    def group(self, group_id: int) -> GroupConnection | None:
        return next((group for group in self.groups() if group.id == group_id), None)

    def nearest(self, path: str) -> GroupConnection | None:
        return next(iter(_around(path, self.groups())), None)

    def with_hook(self, path: str) -> GroupConnection | None:
        """The group whose hook sends the events of this project or subgroup."""
        return next((group for group in _around(path, self.groups()) if group.has_hook), None)

    def save(self, group: GroupConnection) -> None:
        self._shared.set_mark(f"{_GROUP}{group.id}", group.model_dump())

    def amend(self, group_id: int, **fields: object) -> None:
        """In one write, so that it cannot undo a disconnection that came meanwhile."""
        self._shared.change_mark(f"{_GROUP}{group_id}", lambda kept: kept and kept | fields)

    def remove(self, group: GroupConnection) -> None:
        self._shared.set_mark(f"{_GROUP}{group.id}", None)

    def choice(self, project_id: int) -> Choice | None:
        choice: Choice | None = self._shared.mark(f"{_PROJECT}{project_id}")
        return choice

    def choose(self, project_id: int, choice: Choice | None) -> None:
        self._shared.set_mark(f"{_PROJECT}{project_id}", choice)

    def is_disconnected(self, project_id: int, path: str | None) -> bool:
        return _is_out(self.choice(project_id), _around(path or "", self.groups()))

    def disconnected(self, paths: Mapping[int, str]) -> set[int]:
        """`is_disconnected` for many projects, in two reads of the store."""
        choices, groups = self._shared.marks(_PROJECT), self.groups()
        return {
            project_id
            for project_id, path in paths.items()
            if _is_out(choices.get(f"{_PROJECT}{project_id}"), _around(path, groups))
        }


def _is_out(choice: Choice | None, around: list[GroupConnection]) -> bool:
    if choice:
        return choice != "connected"
    return bool(around) and not around[0].connected


def _around(path: str, groups: list[GroupConnection]) -> list[GroupConnection]:
    """The innermost comes first. A path can pass to another group, so then the latest."""
    around = [group for group in groups if is_within(path, group.path)]
    return sorted(around, key=lambda group: (len(group.path), group.since), reverse=True)
