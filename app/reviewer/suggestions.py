"""Turns a model's replacement lines into a suggestion that applies cleanly, or into none."""

import re
from collections.abc import Sequence

from app.reviewer.findings import Suggestion
from app.reviewer.parts import MAX_LINE_CHARACTERS
from app.reviewer.places import Place
from memory_engine.code.secrets import REDACTED

MAX_LINES = 40

_FENCED = re.compile(r"\A\s*```[^\n]*\n(.*?)\n?```\s*\Z", re.DOTALL)
_NUMBERED = re.compile(r"^\d+ [+ ]?\|")
_OPENS_BLOCK = re.compile(r"([:{(\[]|\bdo|\bthen|=>)\s*$")
_STRING = re.compile(r"\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'")


def suggestion(place: Place, first: int, last: int, code: str) -> Suggestion | None:
    """`first` to `last` must include the finding's line and lie within its hunk."""
    current = {line.new: line.text for line in place.hunk.lines() if line.mark != "-"}
    within = first in current and last in current and first <= place.line <= last
    if place.side == "old" or not within or last - first >= MAX_LINES:
        return None
    lines = _plain_lines(code)
    first, last = _with_echoes(current, first, last, lines)
    old = [current[number] for number in range(first, last + 1)]
    new = _indented(lines, old)
    if new is None or new == old or len(new) > 2 * MAX_LINES or _depth(new) != _depth(old):
        return None
    # The model saw neither a secret nor the end of a long line, so its version would destroy them.
    if any(REDACTED in line or len(line) > MAX_LINE_CHARACTERS for line in (*old, *new)):
        return None
    return Suggestion(first=first, last=last, code="\n".join(new))


def _plain_lines(code: str) -> list[str]:
    code = _FENCED.sub(r"\1", code.replace("\r\n", "\n")).strip("\n")
    lines = code.split("\n") if code.strip() else []
    if all(map(_NUMBERED.match, lines)):
        return [_NUMBERED.sub("", line) for line in lines]
    return lines


def _with_echoes(
    current: dict[int, str], first: int, last: int, lines: Sequence[str]
) -> tuple[int, int]:
    """Widen the range over neighbours that the model repeated, which would else be doubled."""

    def echo(said: Sequence[str], start: int) -> bool:
        there = [current.get(start + offset, "\0").strip() for offset in range(len(said))]
        return [line.strip() for line in said] == there and any(c.isalnum() for c in "".join(said))

    sizes = range(1, len(lines))
    above = max((n for n in sizes if echo(lines[:n], first - n)), default=0)
    below = max((n for n in sizes if echo(lines[-n:], last + 1)), default=0)
    return first - above, last + below


def _indented(lines: Sequence[str], old: Sequence[str]) -> list[str] | None:
    """Put back indentation that was lost from the first line, from all alike, or altogether."""
    filled = [line for line in lines if line.strip()]
    if not filled:
        return []
    margin, given = _margin(next(filter(str.strip, old), "")), _margin(filled[0])
    only_reindented = given and [*map(str.strip, lines)] == [*map(str.strip, old)]
    if not any(map(_margin, filled)) and any(map(_OPENS_BLOCK.search, filled[:-1])):
        return _line_by_line(lines, old)
    if given == margin or only_reindented:
        restored = list(lines)
    elif not given and _only_first_stripped(filled, margin):
        restored = [margin + lines[0], *lines[1:]]
    elif all(line.startswith(given) for line in filled):
        restored = [margin + line.removeprefix(given) if line.strip() else "" for line in lines]
    else:
        return None
    mixed = margin and any(set(_margin(line)) - set(margin) for line in restored if line.strip())
    return None if mixed else restored


def _line_by_line(lines: Sequence[str], old: Sequence[str]) -> list[str] | None:
    """Flattened nesting can only be restored where the old lines have the same shape."""
    mine, theirs = ([bool(_OPENS_BLOCK.search(line)) for line in side] for side in (lines, old))
    if mine != theirs:
        return None
    return [_margin(was) + line if line else "" for line, was in zip(lines, old, strict=True)]


def _only_first_stripped(filled: Sequence[str], margin: str) -> bool:
    if len(filled) < 2 or not all(line.startswith(margin) for line in filled[1:]):
        return False
    return len(_margin(filled[1])) > len(margin) or not _OPENS_BLOCK.search(filled[0])


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _depth(lines: Sequence[str]) -> list[int]:
    """How many of each bracket the lines leave open."""
    code = "".join(_STRING.sub("", line) for line in lines)
    return [code.count(opening) - code.count(closing) for opening, closing in ("()", "[]", "{}")]
