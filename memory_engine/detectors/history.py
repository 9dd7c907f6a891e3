"""Finds the earlier changes that shaped this one: by shared words, lines and paths, and recency."""

import numpy as np

from memory_engine.code.tokens import checksum, squeeze
from memory_engine.detectors.interface import MemoryView, ReadFile
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.weights import HISTORY, Signals, combine, sigmoid
from memory_engine.glyph import Recollection
from memory_engine.index.arrays import Array, best, firsts
from memory_engine.index.changes import REMOVED_BIT, file_tag
from memory_engine.search.recall import term_weights

_COMMON = 100
"""A line that more changes than this wrote tells nothing of who wrote this one."""
_LATELY = 30
"""Recency halves after this many changes. It never reaches 0, since some teams cite old work."""
_OTHER_FILE = 0.3
"""The worth of having written the same line in a file of another name."""
_EVEN_ODDS = 7
"""The log-odds that are shown as a score of one half."""


def detect(probe: Probe, memory: MemoryView, _: ReadFile | None) -> Recollection:
    found = signals(probe, memory)
    related = memory.in_force & (found["path"] | (found["changed words"] > 0))
    scores = sigmoid(combine(HISTORY, found) - _EVEN_ODDS) * related
    chosen = best(scores, memory.top_k)
    memory.prefetch(chosen)
    cited = [precedent for change in chosen for precedent in memory.cite(change, scores[change])]
    return Recollection(history=tuple(cited))


def signals(probe: Probe, memory: MemoryView) -> Signals:
    """The inputs of `HISTORY`, with one item for each remembered change."""
    project, changes = memory.project, memory.changes

    def bm25(counts: dict[int, float]) -> Array:
        scores = project.terms.total(*term_weights([project], counts, 2), len(project.ids))
        return _relative(scores[changes.records.values["row"]])

    paths = [checksum(path) for file in probe.change.files for path in (file.path, file.old_path)]
    touched = changes.paths.find(np.array(paths, np.uint32)).row
    return {
        "words": bm25(probe.terms),
        "changed words": bm25(probe.changed_terms),
        "wrote": _relative(_blame(probe, memory)),
        "path": np.bincount(touched, minlength=len(changes)) > 0,
        "recent": _LATELY / (_LATELY + memory.age),
    }


def _relative(values: Array) -> Array:
    """Scaled so that the largest is 1."""
    result: Array = values / max(float(values.max(initial=0)), 1e-6)
    return result


def _blame(probe: Probe, memory: MemoryView) -> Array:
    """As `git blame`: how many of the removed lines each change was the last to write."""
    removed: dict[tuple[int, int], None] = {}
    for file in probe.change.files:
        own_tag = file_tag(file.old_path)
        rows = (row for hunk in file.hunks for row in hunk.rows if row[0] == "-")
        removed.update(((checksum(squeeze(row[1:])), own_tag), None) for row in rows)
    hashes, own_tags = np.array(list(removed), np.uint32).reshape(-1, 2).T
    rare = memory.changes.lines.count(hashes) < _COMMON

    # One item for each time that a change wrote one of these lines.
    line, change, tag = memory.changes.lines.find(hashes[rare])
    wrote = tag & REMOVED_BIT == 0
    line, change, tag = line[wrote], change[wrote], tag[wrote]
    elsewhere = tag != own_tags[rare][line]
    weight = np.where(elsewhere, _OTHER_FILE, 1) / np.sqrt(np.bincount(line)[line])
    order = np.lexsort((memory.age[change], elsewhere, line))
    latest = order[firsts(line[order])]
    return np.bincount(change[latest], weight[latest], len(memory.changes))
