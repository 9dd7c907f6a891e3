"""A group, whose members and hooks reach every subgroup and project below it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from app.sandbox.accounts import Role, User
from app.sandbox.hooks import Hook

if TYPE_CHECKING:
    from app.sandbox.instance import Instance

Tier = Literal["community", "free", "premium"]
"""The Community Edition has no API for group hooks. Free stores them, but never calls one."""


class Group:
    def __init__(self, instance: Instance, path: str) -> None:
        self.instance = instance
        self.id = next(instance.group_ids)
        self.path = path
        self.visibility = "private"
        self.members: dict[int, Role] = {}
        self.hooks: list[Hook] = []

    @property
    def web_url(self) -> str:
        return f"{self.instance.url}/groups/{self.path}"

    def holds(self, path: str) -> bool:
        """At any depth."""
        return path.startswith(f"{self.path}/")

    def role(self, user: User) -> Role:
        groups = [*self.instance.groups_above(self.path), self]
        return max(group.members.get(user.id, Role.NONE) for group in groups)

    def is_visible_to(self, user: User) -> bool:
        """A member of anything inside it sees the group itself."""
        if self.role(user):
            return True
        if any(self.holds(group.path) and group.role(user) for group in self.instance.groups):
            return True
        return any(self.holds(each.path) and each.role(user) for each in self.instance.projects)

    def add_hook(self, url: str, secret: str) -> Hook:
        hook = Hook.for_everything(next(self.instance.ids), url, secret)
        self.hooks.append(hook)
        return hook

    def move(self, path: str) -> None:
        """Rename or transfer it, with all that it holds."""
        self.instance.create_namespace(path)
        for group in self.instance.groups:
            if self.holds(group.path):
                group.path = path + group.path.removeprefix(self.path)
        for project in self.instance.projects:
            if self.holds(project.path):
                project.path = path + project.path.removeprefix(self.path)
        self.path = path
