"""Where on a diff a thread may stand, and how a push moves it."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from app.sandbox.diffs import Patch, Version, compare

Position = dict[str, Any]

NO_SUCH_LINE = 'Note {:line_code=>["can\'t be blank", "must be a valid line code"]}'
INCOMPLETE = 'Note {:position=>["is incomplete"]}'


@dataclass(frozen=True)
class Row:
    """One line of the unfolded diff, with both running counters."""

    sign: str
    old: int
    new: int

    @property
    def lines(self) -> tuple[int | None, int | None]:
        return (None if self.sign == "+" else self.old, None if self.sign == "-" else self.new)


def objection(version: Version, position: Position) -> str | None:
    """GitLab's reason for refusing the position, if it has one."""
    on_line = position.get("position_type") == "text"
    lines = (position.get("old_line"), position.get("new_line"))
    paths = (position.get("old_path"), position.get("new_path"))
    if not all(paths) or (on_line and lines == (None, None)):
        return INCOMPLETE
    patch = next((p for p in version.patches if (p.old_path, p.new_path) == paths), None)
    if patch is None:
        return NO_SUCH_LINE
    if not on_line:
        return None
    rows = _rows(version, patch)
    codes = {(_line_code(patch, row), "new" if row.sign == "+" else "old") for row in rows}
    span = position.get("line_range")
    ends = [span.get(end) or {} for end in ("start", "end")] if span else []
    fits = all((end.get("line_code"), end.get("type")) in codes for end in ends)
    return None if fits and any(row.lines == lines for row in rows) else NO_SUCH_LINE


def locate(version: Version, path: str, line: int, side: str) -> Position | None:
    """The position of a line on the `old` or `new` side."""
    for patch in version.patches:
        if path not in (patch.new_path, patch.old_path):
            continue
        for old, new in (row.lines for row in _rows(version, patch)):
            if line == (new if side == "new" else old):
                paths = {"old_path": patch.old_path, "new_path": patch.new_path}
                lines = {"old_line": old, "new_line": new, "line_range": None}
                return {**version.refs, **paths, "position_type": "text", **lines}
    return None


def follow(position: Position, version: Version) -> Position | None:
    """The same line in a newer version; None when it has changed, which outdates its thread."""
    if position["position_type"] == "file":
        moved = position | version.refs
        return None if objection(version, moved) else moved
    side, end = ("new", "head_sha") if position["new_line"] else ("old", "base_sha")
    path, line = position[f"{side}_path"], position[f"{side}_line"]
    for patch in compare(version.repository, position[end], version.refs[end]):
        if patch.old_path == path:
            row = next((r for r in _unfold(patch.body, line) if r.lines[0] == line), None)
            if row and row.sign == "-":
                return None
            path, line = patch.new_path, row.new if row else line
            break
    return locate(version, path, line, side)


def _rows(version: Version, patch: Patch) -> list[Row]:
    if not patch.body.startswith("@@"):
        return []
    content = version.repository.read(version.base, patch.old_path) or b""
    length = len(content.removesuffix(b"\n").split(b"\n")) if content else 0
    return list(_unfold(patch.body, length))


def _unfold(body: str, old_length: int) -> Iterator[Row]:
    old = new = 1
    for line in body.split("\n"):
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            yield from (Row(" ", old + n, new + n) for n in range(int(hunk[1]) - old))
            old, new = int(hunk[1]), int(hunk[2])
        elif line.startswith((" ", "+", "-")):
            yield Row(line[0], old, new)
            old += line[0] != "+"
            new += line[0] != "-"
    yield from (Row(" ", old + n, new + n) for n in range(old_length - max(old, 1) + 1))


def _line_code(patch: Patch, row: Row) -> str:
    return f"{hashlib.sha1(patch.new_path.encode()).hexdigest()}_{row.old}_{row.new}"
