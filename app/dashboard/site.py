"""What the pages show: the visitor's view of the service, or a local store. Every method blocks."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.access.rights import API_TOKEN, Rights
from app.access.view import View
from app.dashboard.spaces import title_of
from app.durability.packing import pack
from app.memory.checkout import CheckoutFiles
from app.memory.transfer import space_parts
from app.routes.uploads import download
from app.runs import Runs
from app.service import NotFoundError
from app.settings import Settings
from memory_engine import Memory, Space
from memory_engine.rules.sweeping import Tree
from memory_engine.store.records import LOCAL, SHARED, is_group


@dataclass(frozen=True)
class Site:
    memory: Memory
    runs: Runs
    settings: Settings
    service: View | None = None
    checkout: CheckoutFiles | None = None
    """The repository around a local store."""
    csrf: str = field(default_factory=secrets.token_urlsafe)
    """For the forms of a local store, which has no sessions."""

    @classmethod
    def of(cls, view: View) -> "Site":
        return cls(view.memory, view.runs, view.settings, view)

    @property
    def rights(self) -> Rights:
        return self.service.rights if self.service else API_TOKEN

    def titles(self) -> dict[str, str]:
        """What people call each space, by its name. The first is the one to open."""
        folder = {LOCAL: self.checkout.repository.root.name} if self.checkout else {}
        paths = folder | _told_apart(self.memory.projects())
        names = {*self.memory.revisions(), *(() if self.service else (LOCAL,))} - {SHARED}
        titles = {name: title_of(name, paths.get(name)) for name in names}
        order = sorted(
            titles, key=lambda name: (name != LOCAL, is_group(name), titles[name].lower())
        )
        return {name: titles[name] for name in order} | {SHARED: title_of(SHARED)}

    def space(self, project: str) -> Space:
        if project in self.titles():
            return self.memory.space(project)
        space = (self.service or self.memory).find(project)
        if space and space.name in self.titles():
            return space
        raise NotFoundError(f"Nothing is known of a project {project!r}.")

    def ledger(self, space: Space) -> Space:
        """Where the daily cap on the model is counted."""
        return self.service.ledger() if self.service else space

    def tree(self, space: Space) -> Tree | None:
        return self.service.tree(space) if self.service else self.checkout

    def require_service(self) -> View:
        if not self.service:
            raise NotFoundError("A local store has no jobs and no held reviews.")
        return self.service

    def save(self) -> None:
        if self.service:
            self.service.wait_until_saved()

    def export(self, space: Space) -> Iterator[bytes]:
        return download(self.memory, space) if self.service else pack(space_parts([space]))


def _told_apart(paths: dict[str, str]) -> dict[str, str]:
    """A path may have passed from one project to another. The latest to take it comes first."""
    titles, taken = {}, set()
    for name, path in paths.items():
        titles[name] = path
        if not is_group(name):  # A group has a space for each visibility.
            titles[name] += f" (earlier, {name})" if path.lower() in taken else ""
            taken.add(path.lower())
    return titles
