"""Threads, their notes, and emoji."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from app.sandbox import payloads, positions
from app.sandbox.accounts import User
from app.sandbox.diffs import Version
from app.sandbox.positions import Position

if TYPE_CHECKING:
    from app.sandbox.merge_request import MergeRequest


@dataclass(frozen=True)
class Award:
    id: int
    name: str
    user: User
    created_at: datetime


class Note:
    def __init__(self, thread: Thread, body: str, author: User, system: bool) -> None:
        self.thread, self.body, self.author, self.system = thread, body, author, system
        self.request = thread.request
        self.id = next(self.request.instance.ids)
        self.created_at = self.updated_at = self.request.instance.now()
        self.edits = 0
        self.awards: list[Award] = []

    def __repr__(self) -> str:
        return f"Note({self.author.username}: {self.body!r})"

    def edit(self, body: str) -> None:
        self.body, self.updated_at = body, self.request.instance.now()
        self.edits += 1
        self.announce("update")

    def delete(self) -> None:
        if self.thread.notes == [self]:
            self.request.discussions.remove(self.thread)
        self.thread.notes.remove(self)

    def award(self, name: str, by: User | None = None) -> Award:
        instance = self.request.instance
        award = Award(next(instance.ids), name, by or instance.maintainer, instance.now())
        self.awards.append(award)
        self.request.project.announce(payloads.emoji(self, award, "award"))
        return award

    def revoke(self, award: Award) -> None:
        self.awards.remove(award)
        self.request.project.announce(payloads.emoji(self, award, "revoke"))

    def announce(self, action: str) -> None:
        self.request.updated_at = self.updated_at
        if not self.system:
            self.request.project.announce(payloads.note(self, action))


class Thread:
    """A discussion. It joins its merge request with its first note."""

    def __init__(
        self, request: MergeRequest, position: Position | None = None, *, resolvable: bool = False
    ) -> None:
        self.request, self.position, self.resolvable = request, position, resolvable
        self.id = hashlib.sha1(str(next(request.instance.ids)).encode()).hexdigest()
        self.notes: list[Note] = []
        self.resolved_by: User | None = None
        self.resolved_at: datetime | None = None
        self.outdated = False

    def __repr__(self) -> str:
        return f"Thread({self.path}:{self.line}, resolved={self.resolved}, {self.notes})"

    @property
    def body(self) -> str:
        return self.notes[0].body

    @property
    def path(self) -> str | None:
        return self.position["new_path"] if self.position else None

    @property
    def side(self) -> str:
        return "old" if self.position and not self.position.get("new_line") else "new"

    @property
    def line(self) -> int | None:
        return self.position.get(f"{self.side}_line") if self.position else None

    @property
    def resolved(self) -> bool:
        return self.resolved_by is not None

    @property
    def note_type(self) -> str | None:
        return "DiffNote" if self.position else "DiscussionNote" if self.resolvable else None

    def add(self, body: str, by: User, *, system: bool = False) -> Note:
        note = Note(self, body, by, system)
        self.notes.append(note)
        if len(self.notes) == 1:
            self.request.discussions.append(self)
        note.announce("create")
        return note

    def reply(self, body: str, by: User | None = None) -> Note:
        self.resolvable = True
        return self.add(body, by or self.request.instance.maintainer)

    def resolve(self, by: User | None = None) -> None:
        request, was_open = self.request, not self.resolved
        self.resolved_at, self.resolved_by = request.instance.now(), by or request.author
        if was_open and all(t.resolved for t in request.discussions if t.resolvable):
            request.announce("update", self.resolved_by)

    def unresolve(self) -> None:
        self.resolved_by = self.resolved_at = None

    def follow(self, version: Version) -> None:
        """Move with the line into a newer diff, or stay behind, outdated."""
        if self.outdated or not self.position:
            return
        if moved := positions.follow(self.position, version):
            self.position = moved
        else:
            self.outdated = True
            notice = f"changed this line in version {len(self.request.versions)} of the diff"
            self.add(notice, self.request.author, system=True)
