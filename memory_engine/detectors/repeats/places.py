"""What speaks against a likely repeat, in its file and in later history."""

import numpy as np

from memory_engine.code import versions
from memory_engine.code.footprint import MAX_LINE_LENGTH, Trace
from memory_engine.code.tokens import checksum, is_code, squeeze
from memory_engine.detectors.interface import MemoryView, ReadFile
from memory_engine.detectors.probe import NewLine, Probe
from memory_engine.detectors.repeats.alignment import fit
from memory_engine.index.changes import REMOVED_BIT
from memory_engine.index.terms import words

_MAX_COMPARED = 300


def reworks_the_fix(probe: Probe, line: NewLine, trace: Trace) -> bool:
    """The same file loses lines that the fix wrote. Whether that undoes it is another question."""
    removed = (text for path, edit in probe.edits if path == line.path for text in edit.before)
    return not _wrote(trace).isdisjoint(map(squeeze, removed))


def is_superseded(memory: MemoryView, change: int, trace: Trace) -> bool:
    """A later change took away what the fix wrote, and put the old line back."""
    erased = set(map(squeeze, trace.before)) - set(map(squeeze, trace.after))

    def later(lines: set[str], removed_bit: int) -> set[int]:
        _, found, tag = memory.changes.lines.find(np.fromiter(map(checksum, lines), np.uint32))
        is_later = memory.age[found] < memory.age[change]
        return set(found[is_later & (tag & REMOVED_BIT == removed_bit)].tolist())

    return bool(later(_wrote(trace), REMOVED_BIT) & later(erased, 0))


def _wrote(trace: Trace) -> set[str]:
    after = {squeeze(text) for text in trace.after if is_code(text)}
    return after - set(map(squeeze, trace.before))


def older_uses(
    probe: Probe, line: NewLine, site: str, trace: Trace, read_file: ReadFile | None
) -> int:
    """How many older lines of the file the edit would also fit. Nobody has minded those."""
    file = next(file for file in probe.change.files if file.path == line.path)
    read = read_file(file.path) if read_file and file.status != "added" else None
    text = versions.after(file, read) or versions.as_shown(file)
    added = {each.new for each in file.lines() if each.mark == "+"}
    older = (each for number, each in enumerate(text.split("\n"), 1) if number not in added)
    shared = set(words(site)) & set(words(line.text))
    near = [each for each in older if is_code(each) and len(each) <= MAX_LINE_LENGTH]
    near.sort(key=lambda each: -len(shared.intersection(words(each))))
    return sum(fit(each, each, (), site, trace).applies for each in near[:_MAX_COMPARED])
