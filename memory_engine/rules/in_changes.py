"""Finds the breaches that a change brings into a file, and leaves those that stood before."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from memory_engine.code import versions
from memory_engine.code.change import FileDiff, Hunk
from memory_engine.code.tokens import squeeze
from memory_engine.glyph import Glyph
from memory_engine.rules.breaches import Breach, BreachFinder
from memory_engine.rules.languages import GRAMMARS, language_of

_HANDLER = re.compile(r"[\s}]*(?:except|catch|finally)\b")

Placed = tuple[int, Breach]
"""A breach, after the line of the diff on which to report it."""


def new_breaches(
    finder: BreachFinder,
    lessons: Sequence[Glyph],
    file: FileDiff,
    read: str | None,
    removed: Collection[str],
) -> list[Placed]:
    """Without the file's text, each hunk stands for it.

    `removed` has the squeezed lines that the whole change removes, by which moved code is known.
    """
    text = versions.after(file, read)
    if text is not None:
        return list(_in_file(finder, lessons, file, text, removed))
    found = (_in_hunk(finder, lessons, file, hunk, removed) for hunk in file.hunks)
    return [placed for each in found for placed in each]


def _in_file(
    finder: BreachFinder,
    lessons: Sequence[Glyph],
    file: FileDiff,
    text: str,
    removed: Collection[str],
) -> Iterator[Placed]:
    shown = {line.new: line for line in file.lines() if line.mark != "-"}
    added = {number for number, line in shown.items() if line.mark == "+"}
    moved = {number for number in added if squeeze(shown[number].text) in removed}
    doubtful = []
    for breach in finder.find(lessons, file.path, text):
        lines = [number for number in range(breach.first, breach.last + 1) if number in shown]
        if breach.first in added and breach.first not in moved:
            yield breach.first, breach
        elif lines:
            doubtful.append((min(lines, key=lambda number: number not in added), breach))
    if doubtful:
        yield from _absent_before(finder, doubtful, file, text)


def _absent_before(
    finder: BreachFinder, found: list[Placed], file: FileDiff, text: str
) -> Iterator[Placed]:
    """Of breaches that start on an old line, those that the change makes, as by losing a guard."""
    old_text = versions.before(file, text)
    old = [squeeze(line) for line in old_text.split("\n")]
    new = text.split("\n")
    lessons = list({breach.lesson.id: breach.lesson for _, breach in found}.values())
    earlier = finder.find(lessons, file.path, old_text)
    stood = Counter((breach.lesson.id, old[breach.first - 1]) for breach in earlier)
    for line, breach in found:
        start = squeeze(new[breach.first - 1])
        # A line that the file did not have has only moved here from another.
        if start in old and not stood[breach.lesson.id, start]:
            yield line, breach


def _in_hunk(
    finder: BreachFinder,
    lessons: Sequence[Glyph],
    file: FileDiff,
    hunk: Hunk,
    removed: Collection[str],
) -> Iterator[Placed]:
    lines = [row[1:] for row in hunk.rows if row[0] != "-"]
    opening = _opening(lines, language_of(file.path))
    text = "\n".join([*opening, *lines]) + "\n"
    shift = hunk.new_start - len(opening) - 1
    alone = replace(file, hunks=(replace(hunk, new_start=len(opening) + 1),))
    for line, breach in _in_file(finder, lessons, alone, text, removed):
        code = "".join(lines[breach.first - len(opening) - 1 : breach.last - len(opening)])
        # What the lesson asks for may follow in the part of the call that the hunk leaves out.
        is_cut_off = breach.last >= len(opening) + len(lines) and code.count("(") > code.count(")")
        if not is_cut_off:
            fix = breach.fix
            fix = fix and replace(fix, first=fix.first + shift, last=fix.last + shift)
            first, last = breach.first + shift, breach.last + shift
            yield line + shift, breach._replace(first=first, last=last, fix=fix)


def _opening(lines: list[str], language: str) -> list[str]:
    """Lines to put before a hunk that starts inside blocks, so that its clauses parse."""
    if language == "python":
        return _python_opening(lines)
    depth = lowest = 0
    opening: list[str] = []
    for line in lines:
        for bracket in re.findall(r"[{}]", line):
            depth += 1 if bracket == "{" else -1
            if depth < lowest:
                lowest = depth
                opening.insert(0, "try {" if _HANDLER.match(line) else "if (a) {")
    return opening if language in GRAMMARS else []


def _python_opening(lines: list[str]) -> list[str]:
    opening: list[str] = []
    depth = None
    for line in filter(str.strip, lines):
        margin = line[: len(line) - len(line.lstrip())]
        if depth is not None and len(margin) >= depth:
            continue
        header = f"{margin}try:" if _HANDLER.match(line) else f"{margin}if a:"
        if depth is not None:
            opening.insert(0, header)
        elif _HANDLER.match(line):
            opening.insert(0, f"{header} pass")
        depth = len(margin)
    return opening
