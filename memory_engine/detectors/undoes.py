"""Detects where a change takes back what an earlier one did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from memory_engine.code.edits import Edit
from memory_engine.code.footprint import Trace
from memory_engine.code.intent import is_housekeeping
from memory_engine.code.paths import file_name, is_settings, is_source, is_test
from memory_engine.code.tokens import checksum, is_code, is_import, squeeze
from memory_engine.detectors.interface import MemoryView, ReadFile, name_of, title_of
from memory_engine.detectors.probe import Probe
from memory_engine.glyph import Match, Recollection
from memory_engine.index.arrays import Array, best
from memory_engine.index.changes import REMOVED_BIT

_SHORTLIST = 24
_TELLING, _TELLING_IN_PLACE = 40, 30
"""Fewer characters than this, such as `return result;`, could be in any file."""
_SLACK = 3
"""Other lines that may change in one run with a line that is put back."""
_JUST_MERGED = 5
"""Within this many changes, taking a setting back is as likely a stale branch as a decision."""


class Undoing(NamedTuple):
    change: int
    trace: Trace
    path: str
    line: int
    side: Literal["new", "old"]
    share: float
    """How much of the earlier change is taken back. Its tests may stay."""


def detect(probe: Probe, memory: MemoryView, _: ReadFile | None) -> Recollection:
    matches = []
    for found in _undoings(probe, memory):
        fix, size = memory.changes.records.values[["fix", "size"]][found.change].item()
        sure = _is_sure(found, fix, size, memory.age[found.change])
        score = sure + found.share / 2
        for cited in memory.cite(found.change, score, found.trace):
            grave = fix == 1 and not is_housekeeping(cited.text)
            opening = "This undoes the fix in" if grave else "Check that this is meant to take back"
            message = f"{opening} {name_of(cited)}: {title_of(cited)}"
            place = found.path, found.line, found.side
            matches.append(Match(*place, "undoes", sure, score, (cited,), grave, message))
    return Recollection(matches=tuple(matches))


def _is_sure(found: Undoing, fix: float, size: float, age: int) -> bool:
    """Most of a fix is undone; or all of a small change that may be one, with old lines back."""
    if fix == 1:
        return found.share >= (0.5 if found.side == "new" else 0.8)
    # Pins are lifted, and versions go back and forth, as a matter of course.
    routine = is_settings(found.path) and age >= _JUST_MERGED
    return fix >= 0 and size <= 20 and found.share >= 0.9 and found.side == "new" and not routine


def _undoings(probe: Probe, memory: MemoryView) -> Iterator[Undoing]:
    sizes = memory.changes.records.values["size"]
    reversed_lines = _changes_with(probe.removed - probe.added, 0, memory)
    reversed_lines += _changes_with(probe.added - probe.removed, REMOVED_BIT, memory)
    shares = reversed_lines / np.maximum(sizes, 1)
    shortlist = best(shares * np.sqrt(reversed_lines) * memory.citable, _SHORTLIST)
    memory.prefetch(shortlist)
    edits = _Edits(probe)
    for change in shortlist.tolist():
        traces = memory.traces(change)
        found = [(trace, path, edit) for trace in traces for path, edit in edits.undoing(trace)]
        share = float(shares[change])
        # Traces leave out large edits, so they tell the share only of a small change.
        if found and sizes[change] <= 100:
            share = max(share, _share(traces, [trace for trace, _, _ in found]))
        for trace, path, edit in found:
            yield Undoing(change, trace, path, *_anchor(edit, trace), min(share, 1))


def _changes_with(lines: set[str], removed_bit: int, memory: MemoryView) -> Array:
    """How many of these lines each change added or, with `REMOVED_BIT`, removed."""
    _, change, tag = memory.changes.lines.find(np.fromiter(map(checksum, lines), np.uint32))
    return np.bincount(change[tag & REMOVED_BIT == removed_bit], minlength=len(memory.changes))


class _Edits:
    """The edits of a change, by their lines."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._by_line: dict[str, list[tuple[str, Edit]]] = defaultdict(list)
        for path, edit in probe.edits:
            for text in _texts([*edit.before, *edit.after]) if is_source(path) else ():
                self._by_line[text].append((path, edit))

    def undoing(self, trace: Trace) -> list[tuple[str, Edit]]:
        wrote, erased = _net(trace)
        near = self._by_line.get(max(wrote or erased, key=len, default=""), ())
        return [(path, edit) for path, edit in near if self._undoes(path, edit, trace)]

    def _undoes(self, path: str, edit: Edit, trace: Trace) -> bool:
        wrote, erased = _net(trace)
        before, after = _statements(edit.before), _statements(edit.after)
        if not (wrote <= before - after and erased <= after - before):
            return False
        others = (before ^ after) - wrote - erased
        around = _texts((edit.above, edit.below, *edit.before))
        around &= _texts((trace.above, trace.below, *trace.before))
        same_file = file_name(path) == file_name(trace.path)
        in_place = bool(around) and (
            same_file or sum(map(len, around | wrote | erased)) >= _TELLING_IN_PLACE
        )
        if wrote and erased:
            return len(others) <= _SLACK and (in_place or sum(map(len, wrote)) >= _TELLING)
        # Lines that only come or go count when that is all the edit does.
        moved = wrote <= self._probe.added and erased <= self._probe.removed
        return in_place and not others and not moved


def _texts(lines: Iterable[str]) -> set[str]:
    return set(map(squeeze, lines)) - {""}


def _statements(lines: Iterable[str]) -> set[str]:
    return _texts(line for line in lines if is_code(line) and not is_import(line))


def _net(trace: Trace) -> tuple[set[str], set[str]]:
    """The lines of code that an edit wrote, and those that it erased."""
    before, after = _statements(trace.before), _statements(trace.after)
    return after - before, before - after


def _share(traces: Sequence[Trace], undone: Sequence[Trace]) -> float:
    def size(some: Iterable[Trace]) -> int:
        return sum(len(side) for t in set(some) if not is_test(t.path) for side in _net(t))

    return size(undone) / max(size(traces), 1)


def _anchor(edit: Edit, trace: Trace) -> tuple[int, Literal["new", "old"]]:
    """The first line that is put back, or else the first that is taken away."""
    wrote, erased = _net(trace)
    if erased:
        return next(n for n, t in enumerate(edit.after, edit.new) if squeeze(t) in erased), "new"
    return next(n for n, t in enumerate(edit.before, edit.old) if squeeze(t) in wrote), "old"
