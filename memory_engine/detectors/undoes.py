"""Find where a change takes back what an earlier one did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from memory_engine.code.edits import Edit
from memory_engine.code.footprint import Trace
from memory_engine.code.tokens import (
    checksum,
    file_name,
    is_code,
    is_import,
    is_source,
    is_test,
    squeeze,
)
from memory_engine.detectors.probe import Probe
from memory_engine.holographic.encoder import ERASED
from memory_engine.holographic.substrate import Substrate
from memory_engine.index.arrays import Array, best

_SHORTLIST = 24
_TELLING, _TELLING_IN_PLACE = 40, 30
"""Fewer characters than this, such as `return result;`, could be in any file."""
_SLACK = 3
"""Other lines that may change in one run with a line that is put back."""


class Undoing(NamedTuple):
    change: int
    trace: Trace
    path: str
    line: int
    side: Literal["new", "old"]
    share: float
    """How much of the earlier change is taken back. Its tests may stay."""


def undoings(substrate: Substrate, probe: Probe, eligible: Array) -> Iterator[Undoing]:
    changes = substrate.changes
    records = changes.records.values
    opposed = np.zeros(len(changes))
    for lines, erased in (
        (probe.removed - probe.added, False),
        (probe.added - probe.removed, True),
    ):
        _, change, mark = changes.lines.find(np.fromiter(map(checksum, lines), np.uint32))
        opposed += np.bincount(change[(mark >= ERASED) == erased], minlength=len(changes))
    shares = opposed / np.maximum(records["size"], 1)
    shortlist = best(shares * np.sqrt(opposed) * eligible, _SHORTLIST).tolist()
    glyphs = substrate.glyphs(records["row"][shortlist])
    edits = _Edits(probe)
    for number in shortlist:
        glyph = glyphs.get(int(records["row"][number]))
        traces = glyph.footprint.traces if glyph and glyph.footprint else ()
        found = [(trace, *place) for trace in traces for place in edits.undoing(trace)]
        # Traces leave out large edits, so they tell the share only of a small change.
        small = found and records["size"][number] <= 100
        share = max(shares[number], _share(traces, [trace for trace, *_ in found]) if small else 0)
        for trace, path, edit in found:
            yield Undoing(number, trace, path, *_anchor(edit, trace), min(float(share), 1))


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
