"""The code that a model is shown beside a diff: whole functions, and what they depend on."""

import re
from collections.abc import Iterable, Sequence

from app.reviewer.briefing import Surroundings
from app.reviewer.findings import Finding
from app.reviewer.parts import Part
from app.reviewer.source import Source, called_names, calls_in
from memory_engine import FileDiff, Hunk
from memory_engine.code import versions
from memory_engine.code.paths import is_source
from memory_engine.scanner.definitions import definitions_in

AROUND_CHARACTERS = 20_000
DEFINITION_CHARACTERS = 10_000
"""Each of these is for one prompt."""
MAX_FILES = 12
MAX_FUNCTION_LINES = 250
NEAR = 25
"""Lines on each side of a hunk that is in no function, or in one too long to show."""

_SEARCHED_CALLS = 6
_MAX_NAMES = 40
_NAME = re.compile(r"[A-Za-z_]\w{2,}")


def around(part: Part, whole: Sequence[FileDiff], source: Source) -> Surroundings:
    """For the part's riskiest files, as far as the budget goes."""
    found: Surroundings = {}
    room, diffs = AROUND_CHARACTERS, {file.path: file for file in whole}
    edited = [f for f in part.files if f.status in ("modified", "renamed") and is_source(f.path)]
    for file in edited[:MAX_FILES]:
        text = versions.after(diffs[file.path], source.text(file.path))
        if not text:
            continue
        lines = ["", *text.removesuffix("\n").split("\n")]
        shown = {line.new for line in file.lines() if line.mark != "-"}
        for hunk in file.hunks:
            first, last = _span(hunk, file.path, text)
            new = set(range(max(first, 1), min(last + 1, len(lines)))) - shown
            cost = sum(len(lines[number]) + 8 for number in new)
            if new and cost <= room:
                found.setdefault(file.path, {}).update({n: lines[n] for n in sorted(new)})
                shown, room = shown | new, room - cost
    return found


def _span(hunk: Hunk, path: str, text: str) -> tuple[int, int]:
    changed = [line.new for line in hunk.lines() if line.mark != " "] or [hunk.new_start]
    first, last = changed[0], changed[-1]
    touched = [
        each
        for each in definitions_in(path, text)
        if each.is_function and each.first <= last and first <= each.last
    ]
    fitting = [each for each in touched if each.last - each.first < MAX_FUNCTION_LINES]
    if not fitting:
        return first - NEAR, last + NEAR
    return min(each.first for each in fitting), max(each.last for each in fitting)


class Lookups:
    """Code from elsewhere, for one prompt. What the prompt already shows is left out."""

    def __init__(self, source: Source, files: Sequence[FileDiff], seen: Surroundings) -> None:
        self._source, self._files = source, files
        self._seen = {(path, number) for path, lines in seen.items() for number in lines}
        self._seen |= {(f.path, line.new) for f in files for line in f.lines() if line.mark != "-"}
        self._texts: list[str] = []

    def of_calls(self) -> str:
        """The definitions of what the added lines call."""
        searches = _SEARCHED_CALLS
        for name, caller in called_names(self._files)[:_MAX_NAMES]:
            if not self._define(name, caller, search=False) and searches:
                searches -= 1
                self._define(name, caller, search=True)
        return "\n".join(self._texts)

    def of_claims(self, claims: Iterable[tuple[Finding, Sequence[str]]]) -> str:
        """What each claim names as unseen, with its uses, then what its line calls."""
        claims = list(claims)
        for claim, unseen in claims:
            for name in [n for given in unseen[:3] for n in _NAME.findall(given)[-1:]]:
                self._define(name, claim.path, search=True)
                self._add(self._source.uses(name))
        for claim, _ in claims:
            for name in calls_in(claim.code):
                self._define(name, claim.path, search=True)
        return "\n".join(self._texts)

    def _define(self, name: str, caller: str, search: bool) -> bool:
        if not (found := self._source.definition(name, caller, search)):
            return False
        path, definition = found
        if not {(path, definition.first), (path, definition.last)} <= self._seen:
            self._add(self._source.show(path, definition))
        return True

    def _add(self, text: str) -> None:
        fits = sum(map(len, self._texts)) + len(text) <= DEFINITION_CHARACTERS
        if text and fits and text not in self._texts:
            self._texts.append(text)
