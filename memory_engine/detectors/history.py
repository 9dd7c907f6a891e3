"""What each remembered change has in common with a change as a whole."""

import numpy as np

from memory_engine.code.tokens import checksum, squeeze
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.weights import Signals
from memory_engine.holographic.encoder import ERASED, file_mark
from memory_engine.holographic.substrate import Substrate
from memory_engine.index.arrays import Array, firsts
from memory_engine.index.changes import Changes
from memory_engine.search.recall import weigh

_COMMON = 100
"""A line that more changes than this wrote tells nothing of who wrote this one."""
_LATELY = 30
"""Recency is half spent after this many changes. It is bounded, since some teams cite old work."""


def ages(substrate: Substrate) -> Array:
    """For each change, how many have landed since."""
    created = substrate.states.values["created"][substrate.changes.records.values["row"]]
    result = np.empty(len(created), np.int32)
    result[np.argsort(created, kind="stable")] = np.arange(len(created))[::-1]
    return result


def signals(substrate: Substrate, probe: Probe, age: Array) -> Signals:
    changes = substrate.changes
    records = changes.records.values

    def words(counts: dict[int, float]) -> Array:
        scores = substrate.terms.total(*weigh([substrate], counts, 2), len(substrate.ids))
        return _share(scores[records["row"]])

    paths = [checksum(path) for file in probe.change.files for path in (file.path, file.old_path)]
    touched = changes.paths.find(np.array(paths, np.uint32)).row
    return {
        "words": words(probe.terms),
        "changed words": words(probe.changed_terms),
        "wrote": _share(_last_to_write(changes, probe, age)),
        "path": np.bincount(touched, minlength=len(changes)) > 0,
        "recent": _LATELY / (_LATELY + age),
    }


def _share(values: Array) -> Array:
    result: Array = values / max(float(values.max(initial=0)), 1e-6)
    return result


def _last_to_write(changes: Changes, probe: Probe, age: Array) -> Array:
    """How many of the removed lines each change was the last to write."""
    lines = {
        (checksum(squeeze(row[1:])), own): None
        for file in probe.change.files
        for own in [file_mark(file.old_path)]
        for hunk in file.hunks
        for row in hunk.rows
        if row[0] == "-"
    }
    keys, files = np.array(list(lines), np.uint32).reshape(-1, 2).T
    telling = changes.lines.count(keys) < _COMMON
    line, change, value = changes.lines.find(keys[telling])
    line, change, value = (column[value < ERASED] for column in (line, change, value))
    elsewhere = value != files[telling][line]
    weight = np.where(elsewhere, 0.3, 1) / np.sqrt(np.bincount(line)[line])
    order = np.lexsort((age[change], elsewhere, line))
    last = order[firsts(line[order])]
    return np.bincount(change[last], weight[last], len(changes))
