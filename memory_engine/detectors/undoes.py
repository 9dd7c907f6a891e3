"""Detects where a change takes back what an earlier one did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from memory_engine.code.edits import Edit
from memory_engine.code.footprint import Trace
from memory_engine.code.intent import fix_likeness, is_provisional, mends_a_defect
from memory_engine.code.paths import (
    file_name,
    is_data,
    is_settings,
    is_source,
    is_supporting,
    is_test,
    is_tooling,
)
from memory_engine.code.tokens import (
    TOKEN,
    Sort,
    checksum,
    compound_names,
    is_code,
    is_import,
    sort_of,
    squeeze,
)
from memory_engine.detectors.interface import MemoryView, ReadFile, name_of, title_of
from memory_engine.detectors.probe import Probe
from memory_engine.glyph import Match, Precedent, Recollection
from memory_engine.index.arrays import Array, best
from memory_engine.index.changes import REMOVED_BIT
from memory_engine.index.terms import stems

UNDOES = "This undoes the fix in"
"""Opens a sure match's message, by which a stored outcome is known to be of one."""

_SHORTLIST = 24
_TELLING, _TELLING_IN_PLACE = 40, 30
"""Fewer characters than this, such as `return result;`, could be in any file."""
_SLACK = 3
"""Other lines that may change in one run with a line that is put back."""
_JUST_MERGED = 5
"""Within this many changes, taking a setting back is as likely a stale branch as a decision."""
_WHOLE = 0.8
"""The share of a fix at which it counts as wholly undone."""
_COMMON = 6
"""A line that more changes than this touched, such as `default: true,`, marks no place."""


class Undoing(NamedTuple):
    change: int
    trace: Trace
    path: str
    line: int
    side: Literal["new", "old"]
    share: float
    """How much of the earlier change is taken back. Its tests may stay."""


def detect(probe: Probe, memory: MemoryView, _: ReadFile | None) -> Recollection:
    matches: list[Match] = []
    candidates: list[Match] = []
    for found in _undoings(probe, memory):
        fix, size = memory.changes.records.values[["fix", "size"]][found.change].item()
        is_notable = _is_notable(found, fix, size, memory.age[found.change])
        for cited in memory.cite(found.change, is_notable + found.share / 2, found.trace):
            grave = mends_a_defect(cited.text) and _ships(found.path)
            sure = is_notable and fix == 1 and _is_sure(found, cited, grave, probe, memory)
            opening = UNDOES if sure else "This may take back"
            message = f"{opening} {name_of(cited)}: {title_of(cited)}"
            place = found.path, found.line, found.side
            match = Match(*place, "undoes", sure, cited.score, (cited,), grave, message)
            (matches if is_notable else candidates).append(match)
    return Recollection(matches=tuple(matches), candidates=tuple(candidates[: memory.candidates]))


def _is_notable(found: Undoing, fix: float, size: float, age: int) -> bool:
    """Most of a fix is undone; or all of a small change that may be one, with old lines back."""
    if fix == 1:
        return found.share >= (0.5 if found.side == "new" else _WHOLE)
    # Pins are lifted, and versions go back and forth, as a matter of course.
    routine = is_settings(found.path) and age >= _JUST_MERGED
    return fix >= 0 and size <= 20 and found.share >= 0.9 and found.side == "new" and not routine


def _is_sure(found: Undoing, fix: Precedent, grave: bool, probe: Probe, memory: MemoryView) -> bool:
    """Code that is being reworked passes through old forms, and is often mended another way."""
    is_code_file = not (is_settings(found.path) or is_data(found.path) or is_tooling(found.path))
    is_enough = grave or (found.share >= _WHOLE and is_code_file)
    if is_provisional(fix.text) or not is_enough or not _is_placed(found, probe, memory):
        return False
    own = {line for trace in memory.traces(found.change) for side in _net(trace) for line in side}
    is_reworked = _hunk_is_reworked(found, own, probe) or _names_are_reworked(found, own, probe)
    return not (is_reworked or _is_second_try(fix, own, probe))


def _is_second_try(fix: Precedent, own: set[str], probe: Probe) -> bool:
    """Whether the change fixes the same thing, and brings code of its own for that."""
    title = probe.change.title
    shared = stems(title) & stems(fix.text) - stems("fix bug error")
    added = (text for path, edit in probe.edits if is_source(path) for text in edit.after)
    return fix_likeness(title, "") == 1 and len(shared) >= 2 and bool(_statements(added) - own)


def _ships(path: str) -> bool:
    return not (is_supporting(path) or is_tooling(path))


def _is_placed(found: Undoing, probe: Probe, memory: MemoryView) -> bool:
    """Common lines are the fixed ones only between the same two neighbours."""
    wrote, erased = _net(found.trace)
    writers = memory.changes.lines.count(np.fromiter(map(checksum, wrote or erased), np.uint32))
    if writers.min() <= _COMMON:
        return True
    around = _texts((found.trace.above, found.trace.below))
    edits = (
        edit for path, edit in probe.edits if path == found.path and wrote <= _texts(edit.before)
    )
    return any(around <= _texts((edit.above, edit.below, *edit.before)) for edit in edits)


def _hunk_is_reworked(found: Undoing, own: set[str], probe: Probe) -> bool:
    """Whether several other lines change there, and have to do with the undone ones."""
    names = _names((*found.trace.before, *found.trace.after))
    hunks = (h for file in probe.change.files if file.path == found.path for h in file.hunks)
    for hunk in hunks:
        changed = [line for line in hunk.lines() if line.mark != " "]
        if any(getattr(line, found.side) == found.line for line in changed):
            others = [line.text for line in changed if _statements([line.text]) - own]
            return len(others) > _SLACK and bool(names & _names(others))
    return False


def _names_are_reworked(found: Undoing, own: set[str], probe: Probe) -> bool:
    """Whether other edits touch a name of the fix, as when a check moves to its callee."""
    names = set(compound_names(" ".join(_names((*found.trace.before, *found.trace.after)))))
    edited = (text for _, edit in probe.edits for text in (*edit.before, *edit.after))
    return any(name in text and _statements([text]) - own for text in edited for name in names)


def _names(lines: Iterable[str]) -> set[str]:
    tokens = (token for line in filter(is_code, lines) for token in TOKEN.findall(line))
    return {token for token in tokens if sort_of(token) < Sort.SYNTAX}


def _undoings(probe: Probe, memory: MemoryView) -> Iterator[Undoing]:
    sizes = memory.changes.records.values["size"]
    reversed_lines = _changes_with(probe.removed - probe.added, 0, memory)
    reversed_lines += _changes_with(probe.added - probe.removed, REMOVED_BIT, memory)
    shares = reversed_lines / np.maximum(sizes, 1)
    # Muted fixes too: a rejection elsewhere does not excuse undoing the fix itself.
    shortlist = best(shares * np.sqrt(reversed_lines) * memory.in_force, _SHORTLIST)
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
        # Most edits of a shortlisted change share no line with this one.
        if self._by_line.keys().isdisjoint(map(squeeze, (*trace.before, *trace.after))):
            return []
        wrote, erased = _net(trace)
        if not self._by_line.keys() >= wrote | erased:
            return []
        near = self._by_line.get(max(wrote or erased, key=len, default=""), ())
        return [(path, edit) for path, edit in near if self._undoes(path, edit, trace)]

    def _undoes(self, path: str, edit: Edit, trace: Trace) -> bool:
        wrote, erased = _net(trace)
        before, after = _statements(edit.before), _statements(edit.after)
        if not (wrote <= before - after and erased <= after - before):
            return False
        if wrote | erased <= self._probe.imported:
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
