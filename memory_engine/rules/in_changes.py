"""Finds the breaches that a change brings into a file, and leaves those that stood before."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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


class NewBreaches:
    """`read` gives a changed file as the change leaves it. Without it, each hunk stands in."""

    def __init__(
        self, finder: BreachFinder, files: Sequence[FileDiff], read: Callable[[str], str | None]
    ) -> None:
        self._finder, self._read = finder, read
        self._removers: dict[str, dict[str, FileDiff]] = defaultdict(dict)
        """The files that lose a line, by its squeezed text. Moved code is known by these."""
        for file in files:
            for line in file.lines():
                if line.mark == "-":
                    self._removers[squeeze(line.text)][file.path] = file
        self._old: dict[tuple[str, str, str], set[int]] = {}

    def of(self, file: FileDiff, lessons: Sequence[Glyph]) -> list[Placed]:
        text = versions.after(file, self._read(file.path))
        if text is not None:
            return list(self._in_text(file, text, lessons))
        return [placed for hunk in file.hunks for placed in self._in_hunk(file, hunk, lessons)]

    def _in_text(self, file: FileDiff, text: str, lessons: Sequence[Glyph]) -> Iterator[Placed]:
        shown = {line.new: line for line in file.lines() if line.mark != "-"}
        for breach in self._finder.find(lessons, file.path, text):
            lines = [shown[at] for at in range(breach.first, breach.last + 1) if at in shown]
            if not lines:
                continue
            start = lines[0]
            if start.new == breach.first and start.mark == "+":
                stood = self._has_moved(breach.lesson, start.text, file, text)
            else:
                old_line = breach.first + start.old - start.new
                stood = old_line in self._old_breaches(breach.lesson, file, text)
            if not stood:
                yield next((line for line in lines if line.mark == "+"), start).new, breach

    def _has_moved(self, lesson: Glyph, line: str, file: FileDiff, text: str) -> bool:
        """Whether the change removes an equal line that was already a breach."""
        code = squeeze(line)
        for other in self._removers.get(code, {}).values():
            source, after = (file, text) if other.path == file.path else (other, self._after(other))
            if after is None:  # With only hunks of it, assume that it was.
                return True
            gone = {
                row.old for row in source.lines() if row.mark == "-" and squeeze(row.text) == code
            }
            if not gone or gone & self._old_breaches(lesson, source, after):
                return True
        return False

    def _after(self, file: FileDiff) -> str | None:
        return "" if file.status == "deleted" else versions.after(file, self._read(file.path))

    def _old_breaches(self, lesson: Glyph, file: FileDiff, text: str) -> set[int]:
        """The lines on which they started before the change."""
        key = (lesson.id, file.path, text)
        if key not in self._old:
            found = self._finder.find([lesson], file.path, versions.before(file, text))
            self._old[key] = {breach.first for breach in found}
        return self._old[key]

    def _in_hunk(self, file: FileDiff, hunk: Hunk, lessons: Sequence[Glyph]) -> Iterator[Placed]:
        lines = [row[1:] for row in hunk.rows if row[0] != "-"]
        opening = _opening(lines, language_of(file.path))
        whole, start = [*opening, *lines], len(opening) + 1
        alone = replace(file, hunks=(replace(hunk, old_start=start, new_start=start),))
        for line, breach in self._in_text(alone, "\n".join(whole) + "\n", lessons):
            code = "".join(whole[breach.first - 1 : breach.last])
            # What the lesson asks for may follow in the part of the call that the hunk leaves out.
            if breach.last < len(whole) or code.count("(") <= code.count(")"):
                yield _shifted(line, breach, hunk.new_start - start)


def _shifted(line: int, breach: Breach, lines: int) -> Placed:
    fix = breach.fix and replace(
        breach.fix, first=breach.fix.first + lines, last=breach.fix.last + lines
    )
    return line + lines, breach._replace(
        first=breach.first + lines, last=breach.last + lines, fix=fix
    )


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
