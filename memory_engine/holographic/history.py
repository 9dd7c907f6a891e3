"""Which earlier changes shaped the lines that a change touches."""

import numpy as np

from memory_engine.code.footprint import line_hashes
from memory_engine.code.tokens import checksum
from memory_engine.holographic.arrays import Array, distinct, firsts
from memory_engine.holographic.changes import Changes
from memory_engine.holographic.encoder import ERASED, file_mark
from memory_engine.holographic.probe import Probe
from memory_engine.holographic.search import weigh
from memory_engine.holographic.substrate import Substrate

Signals = dict[str, Array]


def ages(substrate: Substrate) -> Array:
    """For each change, how many have landed since."""
    created = substrate.states.values["created"][substrate.changes.records.values["row"]]
    result = np.empty(len(created), np.int32)
    result[np.argsort(created, kind="stable")] = np.arange(len(created))[::-1]
    return result


def signals(substrate: Substrate, probe: Probe, age: Array) -> Signals:
    """What each remembered change has in common with the probe as a whole."""
    changes = substrate.changes
    records = changes.records.values
    keys, weights = weigh([substrate], probe.terms)
    words = substrate.terms.total(keys, weights, len(substrate.ids))[records["row"]]
    wrote, wrote_last = _authorship(changes, probe, "-", age)
    _, wrote_near = _authorship(changes, probe, " ", age)
    return {
        "words": _share(words),
        "wrote": _share(wrote),
        "wrote last": _share(np.sqrt(wrote_last)),
        "wrote nearby": _share(np.sqrt(wrote_near)),
        "erased": _share(_authorship(changes, probe, "+", age)[0]),
        "paths": _share(_shared_paths(changes, probe)),
        "age": np.log1p(age),
        "size": np.log1p(records["size"]),
        "fix": records["fix"],
    }


def _share(values: Array) -> Array:
    result: Array = values / max(float(values.max(initial=0)), 1e-6)
    return result


def _authorship(changes: Changes, probe: Probe, mark: str, age: Array) -> tuple[Array, Array]:
    """How much of the lines with one mark each change wrote (for `+`, erased): ever, and last."""
    hashes: list[int] = []
    files: list[int] = []
    for file in probe.change.files:
        found = line_hashes(row[1:] for hunk in file.hunks for row in hunk.rows if row[0] == mark)
        hashes += found
        files += [file_mark(file.old_path)] * len(found)
    keys = np.array(hashes, np.uint32)
    telling = changes.lines.count(keys) <= 200
    line, change, value = changes.lines.find(keys[telling])
    side = (value >= ERASED) == (mark == "+")
    line, change, value = line[side], change[side], value[side]
    weight = 1 / np.sqrt(np.bincount(line)[line])
    elsewhere = value % ERASED != np.array(files, int)[telling][line]
    weight[elsewhere] *= 0.3
    order = np.lexsort((age[change], elsewhere, line))
    last = order[firsts(line[order])]
    size = len(changes)
    return np.bincount(change, weight, size), np.bincount(change[last], weight[last], size)


def _shared_paths(changes: Changes, probe: Probe) -> Array:
    paths = [checksum(path) for file in probe.change.files for path in (file.path, file.old_path)]
    path, change, _ = changes.paths.find(distinct(np.array(paths, np.uint32)))
    rarity = np.log1p(len(changes) / np.bincount(path)[path])
    shared = np.bincount(change, rarity, len(changes))
    result: Array = shared / np.sqrt(np.maximum(changes.records.values["files"], 1))
    return result
