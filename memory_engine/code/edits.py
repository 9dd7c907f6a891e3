"""Cut a diff into edits: runs of changed lines, with the lines around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory_engine.code.change import FileDiff

_CHANGED = re.compile("[+-]+")


class Edit(NamedTuple):
    """`old` and `new` number the first line of each side."""

    old: int
    new: int
    before: list[str]
    after: list[str]
    above: str
    below: str
    """The nearest unchanged lines that aren't blank."""


def edits(file: FileDiff) -> Iterator[Edit]:
    for hunk in file.hunks:
        rows = hunk.rows
        marks = "".join([row[0] for row in rows])
        old, new, last = hunk.old_start, hunk.new_start, 0
        for run in _CHANGED.finditer(marks):
            start, end = run.span()
            old, new = old + start - last, new + start - last
            before = [row[1:] for row in rows[start:end] if row[0] == "-"]
            after = [row[1:] for row in rows[start:end] if row[0] == "+"]
            above, below = _unchanged(rows[last:start][::-1]), _unchanged(rows[end : end + 3])
            yield Edit(old, new, before, after, above, below)
            old, new, last = old + len(before), new + len(after), end


def _unchanged(rows: tuple[str, ...]) -> str:
    for row in rows:
        if not row.isspace():
            return row[1:] if row[0] == " " else ""
    return ""
