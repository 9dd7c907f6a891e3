"""What a detector is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from textwrap import dedent
from typing import NamedTuple

import numpy as np

from memory_engine.code.footprint import Trace
from memory_engine.code.text import clip, one_line
from memory_engine.detectors.probe import Probe
from memory_engine.glyph import Glyph, Precedent, Recollection
from memory_engine.holographic.substrate import Substrate
from memory_engine.index.arrays import Array
from memory_engine.index.changes import ChangeIndex

ReadFile = Callable[[str], str | None]
"""Gives a changed file whole, as the change leaves it, or None if it can't be read."""


class Usage(NamedTuple):
    """The history by which code counts as rare, and as given up since a fix."""

    changes: ChangeIndex
    age: Array
    """Of each of those changes."""
    merged_since: Array
    """For each change that may be cited, how many of those came after it."""


class MemoryView:
    """The memory during one review. Its arrays have one item for each remembered change."""

    max_aligned = 80
    """How many pairs of a line and a site are compared token by token."""

    def __init__(
        self,
        substrates: Sequence[Substrate],
        reviewed: str | None,
        top_k: int,
        now: float,
        guests: Sequence[Glyph] = (),
        candidates: int = 0,
        borrowed: Sequence[Glyph] = (),
    ) -> None:
        self.borrowed = borrowed
        """Other projects' lessons, which count only where their rules match."""
        self.candidates = candidates
        """How many to give for each stretch of a file."""
        self.guests = guests
        """Lessons that no space holds, such as the rules in a repository."""
        self.substrates = substrates
        self.project = substrates[0]
        """Its outcomes also count for the lessons of the other substrates."""
        self.changes = self.project.changes
        self.top_k = top_k
        self.now = now
        self._rows = self.changes.records.values["row"]
        own_row = self.project.rows.get(reviewed or "", -1)
        self.in_force = self.project.in_force()[self._rows] & (self._rows != own_row)
        self.credit = self.project.credit.values[self._rows]
        self.citable = self.in_force & (self.credit > 0)
        """In force, and not muted."""
        self.created = self.project.states.values["created"][self._rows]
        self.age = np.empty(len(self.created), np.int32)
        """How many changes were merged since."""
        self.age[np.argsort(self.created, kind="stable")] = np.arange(len(self.age))[::-1]
        self.usage = Usage(self.changes, self.age, self.age)

    @property
    def latest(self) -> str:
        """The id of the change that landed last."""
        return self.project.ids[self._rows[self.age.argmin()]] if len(self.age) else ""

    def fixes_since(self, changes: Array) -> Array:
        fixes = np.sort(self.age[self.changes.records.values["fix"] == 1])
        result: Array = np.searchsorted(fixes, self.age[changes])
        return result

    def prefetch(self, changes: Array) -> None:
        """Load in one query the changes that `glyph` will then be asked for singly."""
        self.project.glyphs(self._rows[changes])

    def glyph(self, change: int) -> Glyph | None:
        """None if another process has just had it forgotten."""
        return next(iter(self.project.glyphs([self._rows[change]]).values()), None)

    def traces(self, change: int) -> Sequence[Trace]:
        glyph = self.glyph(change)
        return glyph.footprint.traces if glyph and glyph.footprint else ()

    def cite(self, change: int, score: float, trace: Trace | None = None) -> list[Precedent]:
        """The change as a precedent that quotes one of its edits. Empty if it is gone."""
        glyph = self.glyph(change)
        if not glyph:
            return []
        precedent = self.precedent(glyph, round(float(score), 4))
        if not trace:
            return [precedent]
        before, after = dedent("\n".join(trace.before)), dedent("\n".join(trace.after))
        return [replace(precedent, path=trace.path, line=trace.line, before=before, after=after)]

    def precedent(self, glyph: Glyph, score: float) -> Precedent:
        return Precedent.of(glyph, score, self.project.name)


Detector = Callable[[Probe, MemoryView, ReadFile | None], Recollection]
"""Gives matches, each with its own message, and any precedents worth showing without one."""


def name_of(precedent: Precedent) -> str:
    """What a message calls a change, such as `!12`."""
    return precedent.source or precedent.id[:8]


def title_of(precedent: Precedent) -> str:
    return clip(one_line(precedent.text), 300)
