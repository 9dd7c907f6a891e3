"""Follows a line through later commits: through shifts, edits, renames of its file and moves."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from app.backtest.likeness import statement, successor
from memory_engine import Change, FileDiff, PrecedentError
from memory_engine.code.edits import Edit, edits
from memory_engine.code.git import Repository
from memory_engine.code.tokens import is_code, squeeze

REACH = 12
"""An edit within this many lines may bear on the line."""
_SLACK = 2
"""Other lines that may go in the same edit, before the line is lost with its surroundings."""
_REPLACEMENT_LINES = 8


class Spot(NamedTuple):
    """Where the line is once a commit has landed."""

    commit: str
    path: str
    line: int
    is_disturbed: bool = True
    """That commit changed the line, or lines within reach of it."""


Recognise = Callable[[Spot], bool]
"""Whether a line has the followed one's mistake, however unlike that it looks."""


@dataclass
class Trail:
    spots: list[Spot]
    """The start, then one for each commit that changed the line's file."""
    deleted_in: str | None = None
    edit: Edit | None = None
    """The last edit of the line, such as its deletion, if that did little else."""


class History:
    """The first-parent commits of a revision or range."""

    def __init__(self, repository: Repository, revision: str) -> None:
        self._repository = repository
        start, both, end = revision.partition("...")
        # Only `A...B` has commits that lead to A, and not to B.
        names = [end, start] if both else [revision.rpartition("..")[2]]
        self._ends = [name or "HEAD" for name in names]
        self.change = lru_cache(maxsize=8)(repository.change)
        self._text = lru_cache(maxsize=32)(repository.read)

    def lines(self, spot: Spot) -> list[str]:
        """Of its file. Empty if there is none."""
        text = self._text(spot.commit, spot.path)
        return text.replace("\r\n", "\n").split("\n") if text else []

    def statement(self, spot: Spot) -> list[str]:
        return statement(self.lines(spot), spot.line - 1)

    def trail(self, start: Spot, recognise: Recognise | None = None) -> Trail:
        """A deleted line is taken up again if it comes back between the same neighbours."""
        trail = Trail([start])
        pending = deque(self.diffs_after(start))
        while pending:
            commit, file = pending.popleft()
            last = trail.spots[-1]
            if trail.deleted_in:
                spot = self._returned(last, commit, file)
            else:
                spot, trail.edit = self._step(last, commit, file, recognise)
            trail.deleted_in = None if spot else trail.deleted_in or commit
            if spot:
                trail.spots.append(spot)
                if spot.path != last.path:
                    pending = deque(self.diffs_after(spot))
        return trail

    def diffs_after(self, spot: Spot) -> Iterator[tuple[str, FileDiff]]:
        """Each later commit that changed its path. A rename shows as a deletion."""
        span = f"{spot.commit}..{self._end_of(spot.commit)}"
        listing = ("rev-list", "--first-parent", "--reverse", span, "--", f":(literal){spot.path}")
        commits = self._repository.run(*listing).decode().split()
        for change in self._repository.changes_of(commits, spot.path):
            if file := _diff_of(change, spot.path):
                yield str(change.commit), file

    def _end_of(self, commit: str) -> str:
        for end in self._ends[:-1]:
            with suppress(PrecedentError):
                self._repository.run("merge-base", "--is-ancestor", commit, end)
                return end
        return self._ends[-1]

    def _step(
        self, last: Spot, commit: str, file: FileDiff, recognise: Recognise | None
    ) -> tuple[Spot | None, Edit | None]:
        """The line's next spot if it has one, and the edit of it if that did little else."""
        if file.status == "deleted":
            file = _diff_of(self.change(commit), last.path) or file
        if file.unreadable:
            return self._found_again(last, commit, file.path), None
        edit = next((e for e in edits(file) if 0 <= last.line - e.old < len(e.before)), None)
        if not edit:
            return _shifted(last, commit, file), None
        found = successor(last.line, file, partial(self.change, commit))
        likest = Spot(commit, *found) if found else None
        others = sum(map(is_code, edit.before)) - len(self.statement(last))
        if file.status == "deleted" or others > _SLACK or len(edit.after) > _REPLACEMENT_LINES:
            return likest, None
        if recognise and (not likest or others <= 0):
            # The mistake may have gone to a line of its own, or the rest may be rewritten.
            added = [Spot(commit, file.path, edit.new + at) for at in range(len(edit.after))]
            likest = next(filter(recognise, [likest, *added] if likest else added), likest)
        return likest, edit

    def _found_again(self, last: Spot, commit: str, path: str) -> Spot | None:
        """By its text alone, where there is no diff to go by."""
        text, spot = squeeze(self.lines(last)[last.line - 1]), Spot(commit, path, last.line)
        equal = [n for n, line in enumerate(self.lines(spot), 1) if squeeze(line) == text]
        return spot._replace(line=min(equal, key=lambda n: abs(n - last.line))) if equal else None

    def _returned(self, last: Spot, commit: str, file: FileDiff) -> Spot | None:
        old = self.lines(last)
        text = squeeze(old[last.line - 1])
        for line in file.lines():
            if line.mark == "+" and squeeze(line.text) == text:
                spot = Spot(commit, file.path, line.new)
                if _neighbours(self.lines(spot), spot.line) == _neighbours(old, last.line):
                    return spot
        return None


def _shifted(last: Spot, commit: str, file: FileDiff) -> Spot:
    line, is_disturbed = last.line, False
    for edit in edits(file):
        end = edit.old + len(edit.before)
        is_disturbed |= edit.old - REACH <= last.line <= end + REACH
        if end <= last.line:
            line += len(edit.after) - len(edit.before)
    return Spot(commit, file.path, line, is_disturbed)


def _diff_of(change: Change, old_path: str) -> FileDiff | None:
    return next((file for file in change.files if file.old_path == old_path), None)


def _neighbours(lines: Sequence[str], line: int) -> list[str]:
    above, below = ([*filter(is_code, side)] for side in (lines[: line - 1], lines[line:]))
    return [*map(squeeze, above[-1:] + below[:1])]
