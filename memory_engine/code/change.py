"""One type for a change, whether it comes from GitLab, git or a diff file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Status = Literal["added", "deleted", "modified", "renamed"]


class Line(NamedTuple):
    """A line of a diff. `old` and `new` are the running counters, also on the side it lacks."""

    mark: str
    """`+`, `-`, or a space for an unchanged line."""
    text: str
    old: int
    new: int


@dataclass(frozen=True, slots=True)
class Hunk:
    old_start: int
    new_start: int
    section: str
    """What git printed after the second `@@`, often the enclosing function."""
    rows: tuple[str, ...]
    """Each starts with its mark and has no line ending."""

    def lines(self) -> Iterator[Line]:
        old, new = self.old_start, self.new_start
        for row in self.rows:
            mark = row[0]
            yield Line(mark, row[1:], old, new)
            old += mark != "+"
            new += mark != "-"


@dataclass(frozen=True, slots=True)
class FileDiff:
    """An added or deleted file has its one path on both sides, as in GitLab."""

    old_path: str
    path: str
    status: Status = "modified"
    hunks: tuple[Hunk, ...] = ()
    unreadable: str = ""
    """Why the file can't be reviewed, such as `binary`, `generated` or `too large`."""
    encoding: str = field(default="", compare=False)
    """What its lines were read as, if they were not Unicode."""
    generated: bool = False
    """A marker says that a tool writes it. Memory and rules check it, but it is not learned."""

    def lines(self) -> Iterator[Line]:
        for hunk in self.hunks:
            yield from hunk.lines()


@dataclass(frozen=True, slots=True)
class Change:
    files: tuple[FileDiff, ...]
    title: str = ""
    description: str = ""
    commit: str | None = None
    """The full id of the commit that landed it. Needed to learn it."""
    url: str | None = None
    """Its merge request, where known."""
    source: str = ""
    """A short name for people, such as `!12`. The short commit id when empty."""
    time: float = 0.0
    """When it landed, in Unix seconds."""
    from_branch: bool = False
    """It had no description of its own, so it has what its branch's commits say."""
