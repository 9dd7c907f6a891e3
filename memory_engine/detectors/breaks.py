"""Detects lines that break a lesson, and finds the lessons that are relevant to a change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from memory_engine.code.footprint import MAX_LINE_LENGTH
from memory_engine.code.globs import applies
from memory_engine.code.paths import is_prose
from memory_engine.code.tokens import TOKEN, is_code, squeeze
from memory_engine.detectors.interface import MemoryView, ReadFile, title_of
from memory_engine.detectors.probe import NewLine, Probe
from memory_engine.glyph import Glyph, Match, Precedent, Recollection
from memory_engine.holographic.substrate import Substrate
from memory_engine.index import terms
from memory_engine.rules.examples import Example
from memory_engine.search.recall import term_weights

_FOLLOWING = 10
_MAX_MENTIONS = 2
_RELEVANT = 0.2
"""The share of a rule's terms that a change must have, unless it has two of them."""


class _Relevant(NamedTuple):
    lesson: Glyph
    space: str
    relevance: float
    breaches: list[NewLine]
    """Lines that have the lesson's bad code."""
    mentions: list[NewLine]
    """Lines that have code that its rule names."""


class _Reading(NamedTuple):
    example: Example | None
    cues: set[int]
    terms: set[int]


@lru_cache(maxsize=4096)
def _read(text: str, bad: str, good: str) -> _Reading:
    example = Example(bad, good, text)
    own = {term for word in terms.words(text) for term in terms.terms_of(word)}
    return _Reading(example if example.key else None, terms.cues_named(text), own)


class _NewCode:
    """The lines that a change brings in, by their tokens and cues."""

    def __init__(self, probe: Probe) -> None:
        self._lines = probe.lines
        self._new = [
            index
            for index, line in enumerate(probe.lines)
            if line.added
            and len(line.text) <= 4 * MAX_LINE_LENGTH
            and is_code(line.text)
            and squeeze(line.text) not in probe.removed
        ]

    @cached_property
    def _index(self) -> dict[str | int, list[int]]:
        found: dict[str | int, list[int]] = defaultdict(list)
        for index in self._new:
            text = self._lines[index].text
            for key in {*TOKEN.findall(text), *terms.cues_offered(text)}:
                found[key].append(index)
        return found

    def _with(self, key: str | int, lesson: Glyph) -> Iterator[int]:
        for index in self._index.get(key, ()):
            path = self._lines[index].path
            if applies(lesson.path, path) and (lesson.path or not is_prose(path)):
                yield index

    def mentions(self, cues: set[int], lesson: Glyph) -> list[NewLine]:
        return [self._lines[i] for i in sorted({i for c in cues for i in self._with(c, lesson)})]

    def breaches(self, example: Example, lesson: Glyph) -> list[NewLine]:
        found = []
        for index in self._with(example.key, lesson):
            starts = range(index, max(index - example.lines - 2, -1), -1)
            if any(self._starts(example, start, index) for start in starts):
                found.append(self._lines[index])
        return found

    def _starts(self, example: Example, start: int, index: int) -> bool:
        first, *rest = self._lines[start : start + _FOLLOWING]
        following = [n.text for step, n in enumerate(rest, 1) if n.place == first.place + step]
        # Found even without the line at `index`: then that is another occurrence.
        earlier = start < index and example.found_in(first.text, following[: index - start - 1])
        return example.found_in(first.text, following) and not earlier


def detect(probe: Probe, memory: MemoryView, _: ReadFile | None) -> Recollection:
    found = list(_relevant(memory.substrates, probe))
    broken = {relevant.lesson.id for relevant in found if relevant.breaches}
    lessons, matches = [], []
    for lesson, space, relevance, breaches, mentions in found:
        standing = memory.project.standing(lesson.id, memory.now, pinned=lesson.pinned)
        if standing.muted:
            continue
        # What was accepted together before is likely to matter together again.
        relevance += bool(memory.project.tally.companions(lesson.id) & broken) / 2
        cited = Precedent.of(lesson, round(relevance * standing.strength, 4), space)
        lessons.append(cited)
        message = f"This breaks a lesson: {title_of(cited)}"
        for line in breaches or mentions[:_MAX_MENTIONS]:
            place, sure = (line.path, line.number), bool(breaches)
            matches.append(
                Match(*place, "new", "breaks", sure, cited.score, (cited,), message=message)
            )
    lessons.sort(key=lambda cited: -cited.score)
    return Recollection(lessons=tuple(lessons), matches=tuple(matches))


def _relevant(substrates: Sequence[Substrate], probe: Probe) -> Iterator[_Relevant]:
    code = _NewCode(probe)
    for substrate in substrates:
        lessons = substrate.glyphs(np.flatnonzero(substrate.in_force(["lesson"])))
        if not lessons:
            continue
        scores = substrate.terms.total(*term_weights(substrates, probe.terms), len(substrate.ids))
        for row, lesson in lessons.items():
            if not any(applies(lesson.path, file.path) for file in probe.change.files):
                continue
            example, cues, own = _read(lesson.text, lesson.bad, lesson.good)
            breaches = code.breaches(example, lesson) if example else []
            mentions = [] if example else code.mentions(cues, lesson)
            shared = len(own & probe.terms.keys())
            share = shared / max(len(own), 1)
            if breaches or mentions or lesson.path or shared > 1 or share >= _RELEVANT:
                words = float(scores[row] / (scores[row] + 5))
                relevance = (share + words) / 2 + 2 * bool(breaches) + bool(mentions)
                yield _Relevant(lesson, substrate.name, relevance, breaches, mentions)
