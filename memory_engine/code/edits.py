"""Cut a diff into edits: runs of changed lines, with the lines around them."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from memory_engine.code.change import FileDiff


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
        old, new = hunk.old_start, hunk.new_start
        runs = [list(rows) for _, rows in groupby(hunk.rows, key=lambda row: row[0] == " ")]
        for index, run in enumerate(runs):
            before = [row[1:] for row in run if row[0] != "+"]
            after = [row[1:] for row in run if row[0] != "-"]
            if run[0][0] != " ":
                above = _first_text(runs[index - 1][::-1]) if index else ""
                below = _first_text(runs[index + 1]) if index + 1 < len(runs) else ""
                yield Edit(old, new, before, after, above, below)
            old += len(before)
            new += len(after)


def _first_text(rows: list[str]) -> str:
    return next((row[1:] for row in rows if not row.isspace()), "")
