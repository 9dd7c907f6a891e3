"""A change under review, read once into the forms that memory compares."""

from bisect import bisect_right
from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from memory_engine.code.change import Change
from memory_engine.code.edits import Edit, edits
from memory_engine.code.footprint import MAX_WORDS, count_words
from memory_engine.code.imports import import_rows
from memory_engine.code.paths import is_source
from memory_engine.code.tokens import is_code, squeeze
from memory_engine.index import terms
from memory_engine.index.arrays import Array, distinct, group_bounds, pack, spans
from memory_engine.index.features import Features, features

MAX_READ_LINE = 4_000
"""In characters. A longer line is not compared with earlier fixes."""

_HUNK_GAP = 32


class NewLine(NamedTuple):
    """A line as the change leaves it."""

    path: str
    number: int
    text: str
    added: bool
    place: int
    """Counts lines through the whole change, with a gap between hunks."""


class Probe:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.edits: list[tuple[str, Edit]] = [
            (file.path, edit) for file in change.files for edit in edits(file)
        ]
        self.added = {squeeze(line) for _, edit in self.edits for line in edit.after}
        self.removed = {squeeze(line) for _, edit in self.edits for line in edit.before}

    @cached_property
    def imported(self) -> set[str]:
        """The lines that belong to imports, without their layout."""
        hunks = (hunk for file in self.change.files for hunk in file.hunks)
        return {squeeze(hunk.rows[at][1:]) for hunk in hunks for at in import_rows(hunk)}

    def following(self, line: NewLine, count: int) -> list[str]:
        """The next lines of its hunk."""
        start = bisect_right(self.lines, line.place, key=lambda each: each.place)
        after = self.lines[start : start + count]
        return [each.text for each in after if each.place - line.place <= count]

    @cached_property
    def terms(self) -> dict[int, float]:
        counts = count_words(self.change)
        for word in terms.words(f"{self.change.title}\n{self.change.description[:2000]}"):
            counts[word] = counts.get(word, 0) + 1
        return terms.count_terms(counts)

    @cached_property
    def lines(self) -> list[NewLine]:
        found, place = [], 0
        for file in self.change.files:
            for hunk in file.hunks:
                place += _HUNK_GAP
                rows = (row for row in hunk.rows if row[0] != "-")
                for number, row in enumerate(rows, hunk.new_start):
                    place += 1
                    found.append(NewLine(file.path, number, row[1:], row[0] == "+", place))
        return found

    @cached_property
    def code(self) -> list[NewLine]:
        """The lines that can repeat a mistake, and the unchanged ones around them."""
        return [line for line in self.lines if is_source(line.path) and _is_readable(line.text)]

    @cached_property
    def changed_terms(self) -> dict[int, float]:
        """The terms of words that the change has more or fewer of than before."""
        old = Counter(terms.words("\n".join(x for _, edit in self.edits for x in edit.before)))
        new = Counter(terms.words("\n".join(x for _, edit in self.edits for x in edit.after)))
        return terms.count_terms(dict(((old - new) + (new - old)).most_common(MAX_WORDS)))

    @cached_property
    def old_features(self) -> Array:
        """The distinct features of the removed lines."""
        lines = (line for path, edit in self.edits if is_source(path) for line in edit.before)
        return distinct(features(list(filter(_is_readable, set(lines)))).key)

    @cached_property
    def features(self) -> Features:
        return features([line.text for line in self.code])

    @cached_property
    def _places(self) -> Array:
        return np.array([line.place for line in self.code], np.uint64)

    @cached_property
    def _located(self) -> Array:
        """Every feature of `code`, packed as (feature, place) and sorted."""
        line, key = self.features
        return np.sort(pack(key.astype(np.uint64), self._places[line]))

    @cached_property
    def _bounds(self) -> Array:
        return group_bounds(self.features.line, len(self.code))

    def features_of(self, lines: Array) -> Features:
        """The features of some lines of `code`, each with its line's position in `lines`."""
        starts = self._bounds[lines]
        at, line = spans(starts, self._bounds[lines + 1] - starts)
        return Features(line, self.features.key[at])

    def has(self, lines: Array, keys: Array, reach: Array | int = 0) -> Array:
        """Whether each feature occurs within `reach` lines of its line of `code`."""
        at = pack(keys.astype(np.uint64), self._places[lines])
        spread = np.asarray(reach, np.uint64)
        nearest = self._located.take(np.searchsorted(self._located, at - spread), mode="clip")
        found: Array = (nearest >= at - spread) & (nearest <= at + spread)
        return found


def _is_readable(line: str) -> bool:
    return len(line) <= MAX_READ_LINE and is_code(line)
