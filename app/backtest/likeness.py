"""Tells which of a commit's added lines a removed line has become, if any."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memory_engine import Change, FileDiff
from memory_engine.code.edits import edits
from memory_engine.code.tokens import Sort, is_code, read, sort_of, squeeze

_IN_PLACE, _ELSEWHERE = 0.45, 0.6
"""The least likeness of a line to its edited self."""
_PART = 0.8
"""The likeness of a line to a longer one that holds all of it."""
_TELLING = 25
"""A line with fewer characters could be anywhere, so it needs neighbours to count as moved."""
_FOR_PLACE, _FOR_NEIGHBOUR = 0.5, 0.2
"""What a score gains if the line stays in its edit, and for each neighbour that moves with it."""
_SURELY_IN_PLACE = 1.3
_NEIGHBOURS = 3
_STATEMENT_LINES = 12
_OPEN_END = re.compile(r"(?:[=+\\?.]|&&|\|\|)\s*$")
_CARRIES_ON = re.compile(r"\s*(?:[.?+:]|&&|\|\|)")


class _Row(NamedTuple):
    """A changed line, with the lines of its side of the hunk."""

    path: str
    number: int
    lines: list[str]
    at: int
    edit: int
    """Which edit of its file it belongs to."""
    offset: int
    """How far into that edit it is."""

    @property
    def text(self) -> str:
        return self.lines[self.at]

    def neighbours(self) -> set[str]:
        near = self.lines[max(self.at - _NEIGHBOURS, 0) : self.at + _NEIGHBOURS + 1]
        return {squeeze(line) for line in near if is_code(line)} - {squeeze(self.text)}


class _Fit(NamedTuple):
    """The greater, the likelier that one line became the other. A score of 0 rules it out."""

    score: float
    in_file: bool
    nearness: int


def statement(lines: Sequence[str], index: int) -> list[str]:
    """A line and those that continue it."""
    depth, end = 0, index
    for end in range(index, min(index + _STATEMENT_LINES, len(lines))):
        marks = Counter(token.text for token in read(lines[end]) if not token.quoted)
        depth += marks["("] + marks["["] - marks[")"] - marks["]"]
        goes_on = _OPEN_END.search(lines[end]) or _CARRIES_ON.match(
            "".join(lines[end + 1 : end + 2])
        )
        if depth <= 0 and not goes_on:
            break
    return list(lines[index : end + 1])


def likeness(one: str, other: str) -> float:
    """The Dice coefficient of their words and operators. Code is not like a comment."""
    if squeeze(one) == squeeze(other):
        return 1.0
    mine, theirs = _words(one), _words(other)
    if not mine or is_code(one) != is_code(other):
        return 0.0
    return 2 * (mine & theirs).total() / (mine.total() + theirs.total())


def is_part(line: str, longer: str) -> bool:
    """As when it is joined to other lines."""
    return _words(line) <= _words(longer) and squeeze(line).rstrip(",;") in squeeze(longer)


def successor(line: int, file: FileDiff, whole: Callable[[], Change]) -> tuple[str, int] | None:
    """The path and number that a line has after the diff that removed it.

    `whole` gives the change with its other files, which may be slow to read.
    """
    own = next(row for row in _rows(file, "-") if row.number == line)
    best = _best(own, [file])
    if not best or _fit(own, best).score < _SURELY_IN_PLACE:
        best = _best(own, whole().files)
    return (best.path, best.number) if best else None


def _best(own: _Row, files: Sequence[FileDiff]) -> _Row | None:
    names = [word for word in _words(own.text) if word.isidentifier()] or [own.text.strip()]
    candidates = []
    for file in files:
        rows = (row for row in _rows(file, "+") if any(name in row.text for name in names))
        candidates += [(fit, row, file) for row in rows if (fit := _fit(own, row)).score]
    for fit, row, file in sorted(candidates, key=lambda each: each[0], reverse=True):
        # The added line may be what became of another removed one, unless the two were joined.
        rivals = [old for old in _rows(file, "-") if old.edit == row.edit]
        if is_part(own.text, row.text):
            rivals = [old for old in rivals if squeeze(old.text) == squeeze(row.text)]
        if all(_fit(rival, row) <= fit for rival in rivals):
            return row
    return None


def _fit(old: _Row, new: _Row) -> _Fit:
    in_file = old.path == new.path
    in_place = in_file and old.edit == new.edit
    distance = abs(old.offset - new.offset) if in_place else abs(old.number - new.number)
    return _Fit(_score(old, new, in_place), in_file, -distance)


def _score(old: _Row, new: _Row, in_place: bool) -> float:
    if _words(old.text).keys().isdisjoint(_words(new.text)):
        return float(in_place and squeeze(old.text) == squeeze(new.text))
    shared = len(old.neighbours() & new.neighbours())
    is_telling = len(squeeze(old.text)) >= _TELLING and squeeze(old.text) == squeeze(new.text)
    if not (in_place or is_telling or shared > 1):
        return 0.0
    alike = _rewrapped_likeness(old, new)
    if in_place:
        return alike + _FOR_PLACE + shared * _FOR_NEIGHBOUR / 4 if alike >= _IN_PLACE else 0.0
    return alike + shared * _FOR_NEIGHBOUR if alike >= _ELSEWHERE else 0.0


def _rewrapped_likeness(old: _Row, new: _Row) -> float:
    """Also where one line was split into several, or several were joined."""
    alike = likeness(old.text, new.text)
    if alike == 1 or is_code(old.text) != is_code(new.text):
        return alike
    whole = likeness(*("\n".join(statement(row.lines, row.at)) for row in (old, new)))
    return max(alike, whole, _PART * is_part(old.text, new.text))


def _rows(file: FileDiff, mark: str) -> Iterator[_Row]:
    places: dict[int, tuple[int, int]] = {}
    for number, edit in enumerate(edits(file)):
        first, lines = (edit.new, edit.after) if mark == "+" else (edit.old, edit.before)
        places |= {first + offset: (number, offset) for offset in range(len(lines))}
    for hunk in file.hunks:
        side = [line for line in hunk.lines() if line.mark in (mark, " ")]
        texts = [line.text for line in side]
        for at, line in enumerate(side):
            if line.mark == mark:
                number = line.new if mark == "+" else line.old
                yield _Row(file.path, number, texts, at, *places[number])


@lru_cache(maxsize=2**12)
def _words(code: str) -> Counter[str]:
    tokens = (token.text for line in code.split("\n") for token in read(line))
    return Counter(text for text in tokens if sort_of(text) < Sort.MARK)
