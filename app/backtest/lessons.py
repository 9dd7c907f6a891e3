"""A store's lessons in a backtest. One that was drawn from a commit waits for that commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from app.memory.rules import state_in
from memory_engine import Memory, Space
from memory_engine.code.git import Repository
from memory_engine.code.text import counted
from memory_engine.store.records import LOCAL, SHARED, Contents, Record
from memory_engine.store.transfer import read_store

_FILLED_IN = ("reason", "bad", "good", "rule")
"""What a later commit may add to a lesson that it confirms."""
_LONG_AGO = 1.0


class _Waiting(NamedTuple):
    record: Record
    space: str
    commits: set[str]


@contextmanager
def copy_of_store(file: Path) -> Iterator[Memory]:
    """Without its changes and code. Opening the store itself could migrate it."""
    with Memory() as copy:
        for each in read_store(file, limit=None):
            lessons = each.only_lessons().records
            copy.space(each.space).merge(Contents("", lessons, (), each.outcomes, each.marks))
        yield copy


class StoredLessons:
    """Those in force today. Outcomes stay behind, as they are verdicts on this very history."""

    def __init__(self, repository: Repository, space: Space, shared: Space) -> None:
        self._repository = repository
        self._reached: str | None = None
        self._used = 0
        by_id = {}
        for name, source in ((SHARED, shared), (LOCAL, space)):
            for record in source.contents().records:
                lesson = record.glyph
                if lesson.retired or lesson.forgotten:
                    continue
                if (state := state_in(space, lesson)) != "muted":
                    # Stamped as old, so that a revert during the walk can still retire it.
                    written = Record.written(replace(lesson, state=state), _LONG_AGO)
                    by_id[lesson.id] = _Waiting(written, name, _drawn_from(record))
        self._waiting = list(by_id.values())

    def admit(self, memory: Memory, reviewed: str) -> None:
        """Teach the lessons whose commits are all ancestors of the one to be reviewed."""
        if not self._waiting:
            return
        seen = ["--not", f"{self._reached}^@"] if self._reached else []
        listed = self._repository.run("rev-list", f"{reviewed}^@", *seen, "--")
        ancestors = set(listed.decode().split())
        self._reached = reviewed
        waiting = [each._replace(commits=each.commits - ancestors) for each in self._waiting]
        for record, space, commits in waiting:
            if not commits:
                memory.space(space).merge(Contents(records=(record,)))
                self._used += 1
        self._waiting = [each for each in waiting if each.commits]

    def summary(self) -> str:
        said = f"Used {counted(self._used, 'lesson')} of the store."
        if self._waiting:
            left = counted(len(self._waiting), "lesson")
            said += f" Left out {left} drawn from later commits, or from another history."
        if self._used:
            said += " Those that people taught apply throughout, so they may hold hindsight."
        return said


def _drawn_from(record: Record) -> set[str]:
    lesson, stamps = record.glyph, record.stamps
    commits = {lesson.commit} if lesson.commit else set()
    if any(stamps.get(name, 0) > stamps.get("text", 0) for name in _FILLED_IN):
        commits |= {link.target for link in lesson.links if link.label == "confirmed-by"}
    return commits
