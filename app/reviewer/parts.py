"""Splits a change into parts that a model can read well, riskiest first."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from app.reviewer.places import hunk_digest, places
from app.reviewer.project import ProjectSettings
from app.reviewer.trimming import data_rows, licence_rows
from memory_engine import Change, FileDiff, Hunk, Match
from memory_engine.code.paths import is_bulk, is_prose, is_sensitive, is_supporting

MAX_PARTS = 8
PART_LINES = 400
"""Changed lines in one part."""
PART_CHARACTERS = 60_000
UNSPLIT_LINES = 100
"""A change this small is one part however long its lines are, which bounds its calls."""
MAX_LINE_CHARACTERS = 1_000


@dataclass
class Part:
    hunks: list[tuple[FileDiff, Hunk]] = field(default_factory=list)
    lines: int = 0
    characters: int = 0

    @property
    def files(self) -> list[FileDiff]:
        groups = ([*group] for _, group in groupby(self.hunks, key=lambda pair: pair[0].path))
        return [replace(group[0][0], hunks=tuple(hunk for _, hunk in group)) for group in groups]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(file.path for file, _ in self.hunks))

    @property
    def places(self) -> set[tuple[str, str, int | None]]:
        """The path, side and number of each of its lines."""
        return {(p.path, p.side, p.line) for file in self.files for p in places(file)}

    @property
    def digests(self) -> list[str]:
        return [hunk_digest(file.path, hunk) for file, hunk in self.hunks]

    def take(self, file: FileDiff, hunk: Hunk) -> bool:
        """Add the hunk if there is room."""
        lines = self.lines + _changed(hunk)
        characters = self.characters + sum(min(len(row), MAX_LINE_CHARACTERS) for row in hunk.rows)
        too_long = characters > PART_CHARACTERS and lines > UNSPLIT_LINES
        if self.hunks and (lines > PART_LINES or too_long):
            return False
        self.hunks.append((file, hunk))
        self.lines, self.characters = lines, characters
        return True


def split(
    files: Sequence[FileDiff], matches: Sequence[Match] = (), judged: Collection[str] = ()
) -> list[Part]:
    """Every hunk that is not yet judged lands in exactly one part."""
    suspects = {match.path for match in matches}
    parts: list[Part] = []
    for file in sorted(files, key=lambda file: _risk(file, suspects), reverse=True):
        for hunk in pieces(file):
            if hunk_digest(file.path, hunk) in judged:
                continue
            while not (parts and parts[-1].take(file, hunk)):
                parts.append(Part())
    return parts


def excerpt(change: Change, project: ProjectSettings) -> Change:
    """The riskiest part, for a question that gets only one call."""
    parts = split([f for f in change.files if not f.unreadable and not project.ignores(f.path)])
    return replace(change, files=tuple(parts[0].files) if parts else ())


def pieces(file: FileDiff) -> Iterator[Hunk]:
    """The file's hunks without what a model need not read, and cut up to fit a part."""
    for hunk in () if file.generated else file.hunks:
        left_out = licence_rows(file, hunk) | data_rows(file, hunk)
        rows: list[str] = []
        old = new = changed = 0
        for index, line in enumerate(hunk.lines()):
            if rows and (index in left_out or (changed == PART_LINES and line.mark != " ")):
                yield Hunk(old, new, hunk.section, tuple(rows))
                rows, changed = [], 0
            if index not in left_out:
                old, new = (old, new) if rows else (line.old, line.new)
                rows.append(hunk.rows[index])
                changed += line.mark != " "
        if rows:
            yield Hunk(old, new, hunk.section, tuple(rows))


def digests(file: FileDiff) -> Iterator[str]:
    return (hunk_digest(file.path, hunk) for hunk in pieces(file))


def _risk(file: FileDiff, suspects: Collection[str]) -> tuple[int, ...]:
    return (
        not is_bulk(file.path),
        file.path in suspects,
        file.status != "deleted" and not is_prose(file.path),
        not is_supporting(file.path),
        is_sensitive(file.path),
        file.status != "added",
        sum(map(_changed, file.hunks)),
    )


def _changed(hunk: Hunk) -> int:
    return sum(row[0] != " " for row in hunk.rows)
