"""Small real fixes, undone long afterwards in the code as it then stands."""

import difflib
import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.quality.corpus import Corpus
from memory_engine import Change, FileDiff, parse_diff

CASES = 60
_LATER = 100
_MAX_FILES, _MAX_LINES = 2, 10
_FIX = re.compile(r"(?i)\b(?:fix|bug)")
_SOURCE = re.compile(r"\.(?:c|h|cc|cpp|cs|go|java|js|kt|php|py|rb|rs|swift|ts)$")
_REMARK = re.compile(r"\s*(?:$|//|/\*|\*(?: |/|$)|# )")


class Undone(NamedTuple):
    fix: str
    in_place: Change
    moved: Change
    """The same edit, in a file that has since been given another folder and name."""


def undone_fixes(corpus: Corpus) -> list[Undone]:
    fixes = [change for change in corpus.changes[:-_LATER] if _is_small_fix(change)]
    random.Random(0).shuffle(fixes)
    cases = (case for fix in fixes for case in _undo(corpus, fix))
    return [case for case, _ in zip(cases, range(CASES), strict=False)]


def _is_small_fix(change: Change) -> bool:
    changed = [(f, line.text) for f in change.files for line in f.lines() if line.mark != " "]
    small = len(change.files) <= _MAX_FILES and len(changed) <= _MAX_LINES
    code = any(_SOURCE.search(f.path) and not _REMARK.match(text) for f, text in changed)
    return small and code and bool(_FIX.search(change.title))


def _undo(corpus: Corpus, fix: Change) -> Iterator[Undone]:
    """Nothing when the fixed lines are no longer there."""
    versions = []
    for file in (file for file in fix.files if _SOURCE.search(file.path)):
        current = (corpus.repository.read(corpus.head, file.path) or "").splitlines()
        if (reverted := _reverted(current, file)) is None:
            return
        versions.append((file.path, current, reverted))
    in_place = "".join(_diff(*version) for version in versions)
    moved = "".join(_diff(f"moved/{path.replace('/', '_')}", *sides) for path, *sides in versions)
    if in_place:
        yield Undone(str(fix.commit), Change(parse_diff(in_place)), Change(parse_diff(moved)))


def _reverted(lines: list[str], file: FileDiff) -> list[str] | None:
    """As `patch --reverse` would with one line of context, where that fits in just one place."""
    for hunk in file.hunks:
        changed = [index for index, row in enumerate(hunk.rows) if row[0] != " "]
        rows = hunk.rows[max(changed[0] - 1, 0) : changed[-1] + 2]
        fixed, broken = ([row[1:] for row in rows if row[0] != mark] for mark in "-+")
        starts = [at for at in range(len(lines)) if lines[at : at + len(fixed)] == fixed]
        if len(starts) != 1:
            return None
        lines = lines[: starts[0]] + broken + lines[starts[0] + len(fixed) :]
    return lines


def _diff(path: str, old: list[str], new: list[str]) -> str:
    rows = difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")
    return "".join(f"{row}\n" for row in rows)
