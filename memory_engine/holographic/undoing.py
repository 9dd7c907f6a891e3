"""Find where a change takes back what an earlier one did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from memory_engine.code.edits import Edit
from memory_engine.code.footprint import Trace
from memory_engine.code.tokens import checksum, is_code, is_import, is_source, squeeze
from memory_engine.holographic.arrays import Array, best
from memory_engine.holographic.encoder import ERASED
from memory_engine.holographic.probe import Probe
from memory_engine.holographic.substrate import Substrate

_SHORTLIST = 24


class Undoing(NamedTuple):
    change: int
    trace: Trace
    path: str
    line: int
    side: Literal["new", "old"]
    share: float
    """How much of the earlier change's lines are taken back."""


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
    by_line: dict[str, list[tuple[str, Edit]]] = defaultdict(list)
    for path, edit in probe.edits if shortlist else ():
        for text in _texts([*edit.before, *edit.after]):
            by_line[text].append((path, edit))
    for number in shortlist:
        glyph = glyphs.get(int(records["row"][number]))
        for trace in glyph.footprint.traces if glyph and glyph.footprint else ():
            wrote, erased_ = _net(trace)
            for path, edit in by_line.get(max(wrote or erased_, key=len, default=""), ()):
                if _undoes(probe, edit, trace) and is_source(path):
                    yield Undoing(number, trace, path, *_anchor(edit, trace), float(shares[number]))


def _texts(lines: Iterable[str]) -> set[str]:
    return set(map(squeeze, lines)) - {""}


def _statements(lines: Iterable[str]) -> set[str]:
    return _texts(line for line in lines if is_code(line) and not is_import(line))


def _net(trace: Trace) -> tuple[set[str], set[str]]:
    """The lines of code that an edit wrote, and those that it erased."""
    before, after = (_statements(side) for side in (trace.before, trace.after))
    return after - before, before - after


def _undoes(probe: Probe, edit: Edit, trace: Trace) -> bool:
    wrote, erased = _net(trace)
    before, after = _texts(edit.before), _texts(edit.after)
    if not (wrote <= before - after and erased <= after - before):
        return False
    if wrote and erased:
        return True
    # Lines that only come or go count when that is all the edit does, in the same place.
    moved = wrote <= probe.added and erased <= probe.removed
    alone = _statements([*edit.before, *edit.after]) <= _texts(trace.before + trace.after)
    in_place = bool(_texts((edit.above, edit.below)) & _texts((trace.above, trace.below)))
    return alone and in_place and not moved


def _anchor(edit: Edit, trace: Trace) -> tuple[int, Literal["new", "old"]]:
    """The first line that is put back, or else the first that is taken away."""
    wrote, erased = _net(trace)
    if erased:
        return next(n for n, t in enumerate(edit.after, edit.new) if squeeze(t) in erased), "new"
    return next(n for n, t in enumerate(edit.before, edit.old) if squeeze(t) in wrote), "old"
