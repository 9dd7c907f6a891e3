"""Everything that one GitLab instance knows."""

import itertools
import secrets
from collections.abc import Callable
from datetime import UTC, date, datetime
from pathlib import Path

from app.sandbox.accounts import Role, Token, User
from app.sandbox.diffs import DiffLimits
from app.sandbox.group import Group, Tier
from app.sandbox.hooks import Event, Json
from app.sandbox.project import Project
from app.sandbox.repository import Files


class Instance:
    def __init__(self, url: str, folder: Path, clock: Callable[[], float]) -> None:
        self.url = url
        self.folder = folder
        self.clock = clock
        self.ids = itertools.count(1001)
        self.project_ids = itertools.count(1)
        self.group_ids = itertools.count(1)
        """As in GitLab, a group can have the same id as a project."""
        self.users: dict[int, User] = {}
        self.tokens: dict[str, Token] = {}
        self.groups: list[Group] = []
        self.projects: list[Project] = []
        self.events: list[Event] = []
        self._taken = 0

        self.bot = self.add_user("precedent", bot=True)
        self.author = self.add_user("author")
        self.maintainer = self.add_user("maintainer")
        self.stranger = self.add_user("stranger")
        self.token = self.add_token(self.bot)

        self.limits = DiffLimits()
        self.tier: Tier = "free"
        self.legacy = False
        """Answer as an old release does."""
        self.diff_delay = 0
        """How many reads of a merge request pass before the diff of a new head is ready."""
        self.barred: dict[tuple[str, int | None], int] = {}

        # What API callers did that a careful bot never does.
        self.quick_actions: list[str] = []
        self.mentions: list[str] = []
        self.refused: list[Json] = []

    def now(self) -> datetime:
        moment = datetime.fromtimestamp(self.clock(), UTC)
        return moment.replace(microsecond=moment.microsecond // 1000 * 1000)

    def add_user(self, username: str, *, bot: bool = False) -> User:
        user = User(next(self.ids), username, bot)
        self.users[user.id] = user
        return user

    def add_token(
        self,
        user: User,
        scopes: tuple[str, ...] = ("api",),
        expires_at: date | None = None,
        *,
        job: bool = False,
        prefix: str = "glpat-",
    ) -> str:
        value = f"{prefix}{secrets.token_hex(10)}"
        self.tokens[value] = Token(user, scopes, expires_at, job)
        return value

    def group(self, path: str) -> Group:
        """It is made, with those above it and with no members, if it does not exist yet."""
        for group in self.groups:
            if group.path == path:
                return group
        self.create_namespace(path)
        self.groups.append(Group(self, path))
        return self.groups[-1]

    def create_namespace(self, path: str) -> None:
        """Make the groups above a path, unless it lies in a person's own namespace."""
        parent = path.rpartition("/")[0]
        if parent and all(user.username != parent for user in self.users.values()):
            self.group(parent)

    def groups_above(self, path: str) -> list[Group]:
        """The outermost comes first."""
        above = [group for group in self.groups if group.holds(path)]
        return sorted(above, key=lambda group: len(group.path))

    def create_project(
        self, path: str, files: Files | None = None, default_branch: str = "main"
    ) -> Project:
        """With no files, its repository is empty."""
        self.create_namespace(path)
        project = Project(self, path, default_branch)
        project.members = {
            self.bot.id: Role.DEVELOPER,
            self.maintainer.id: Role.MAINTAINER,
            self.author.id: Role.DEVELOPER,
        }
        if files is not None:
            project.repository.commit(
                default_branch, [], "Initial commit", self.maintainer, self.now(), files
            )
        self.projects.append(project)
        return project

    def refuse_position(self, path: str, line: int | None = None, status: int = 400) -> None:
        """Refuse even a right position on this line, or on any line of the file."""
        self.barred[path, line] = status

    def take_events(self) -> list[Event]:
        """The events since the last call."""
        fresh = self.events[self._taken :]
        self._taken += len(fresh)
        return fresh

    def resend(self, event: Event) -> None:
        for project in self.projects:
            if project.id == event.payload["project"]["id"]:
                project.deliver(event)
