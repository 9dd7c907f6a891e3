"""What speaks for and against each line repeating its site: the inputs of the `LESSON` model."""

from typing import NamedTuple

import numpy as np

from memory_engine.code.paths import is_test
from memory_engine.detectors.interface import MemoryView, Usage
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.repeats.shortlist import Pairs, weights_of
from memory_engine.detectors.weights import Signals
from memory_engine.index.arrays import Array, among, pack, spans
from memory_engine.index.changes import ChangeIndex
from memory_engine.index.features import Grade, grade_of
from memory_engine.index.sites import Fate, fate_of, mention_of

_NEAR = 4
"""Lines around a line in which its fix may stand."""
_FEW_WRITERS = 4
"""Code that more changes than this wrote is an idiom, whatever one fix made of it."""
_GENERALITY = np.where(np.arange(len(Grade)) == Grade.LOCAL, 0.1, 1)
"""For each grade. A feature with a variable's name says little of other code."""


class _Compared(NamedTuple):
    """One item for each feature of each pair's site."""

    pair: Array
    key: Array
    fate: Array
    mention: Array
    weight: Array
    shared: Array
    """Whether the pair's new line has the feature too."""


def pair_signals(memory: MemoryView, probe: Probe, pairs: Pairs) -> Signals:
    changes, usage = memory.changes, memory.usage
    sites, change = changes.sites.values[pairs.site], changes.site_change.values[pairs.site]
    compared = _compare(changes, probe, pairs, usage)
    paths = (probe.code[line].path for line in pairs.line.tolist())
    return {
        **_overlap(usage.changes, probe, pairs, compared),
        **_usage(changes, probe, pairs, compared, usage),
        "change": change,
        "guard": sites["guard"],
        "deleted": sites["deleted"],
        "places": np.log(sites["places"].astype(np.float32)),
        "lines": np.log(sites["lines"].astype(np.float32)),
        "sites": np.log1p(changes.records.values["sites"][change]),
        "fix": changes.records.values["fix"][change],
        "age": memory.age[change],
        "test": np.fromiter(map(is_test, paths), bool),
    }


def fixed_nearby(changes: ChangeIndex, probe: Probe, pairs: Signals) -> Array:
    """The share of what each edit added that already stands in the lines around its pair's line."""
    count = len(pairs["site"])
    at, pair = changes.features_of(pairs["site"])
    key, fate = changes.keys.values[at], fate_of(changes.flags.values[at])
    added = (fate == Fate.ADDED) & (grade_of(key) != Grade.LOCAL)
    pair, key = pair[added], key[added]
    near = probe.has(pairs["line"][pair], key, _NEAR)
    share: Array = np.bincount(pair, near, count) / np.bincount(pair, None, count).clip(1)
    return share


def _compare(changes: ChangeIndex, probe: Probe, pairs: Pairs, usage: Usage) -> _Compared:
    # Many pairs share a site, so each site's features are weighed once and then repeated.
    distinct_sites, site_of_pair = np.unique(pairs.site, return_inverse=True)
    stored, _ = changes.features_of(distinct_sites)
    keys, flags = changes.keys.values[stored], changes.flags.values[stored]
    counts = changes.sites.values["features"][distinct_sites].astype(int)
    starts = np.cumsum(counts) - counts
    at, pair = spans(starts[site_of_pair], counts[site_of_pair])
    key, fate = keys[at], fate_of(flags[at])

    # What a guard or a longer edit added may stand on a neighbouring line.
    sites = changes.sites.values[pairs.site]
    may_be_near = (sites["guard"] | (sites["lines"] > 1))[pair] & (fate == Fate.ADDED)
    shared = probe.has(pairs.line[pair], key, _NEAR * may_be_near)
    weights = weights_of(usage.changes, keys)
    return _Compared(pair, key, fate, mention_of(flags[at]), weights[at], shared)


def _overlap(changes: ChangeIndex, probe: Probe, pairs: Pairs, compared: _Compared) -> Signals:
    """How much the line has of what the edit removed, kept and added."""
    count, grade = len(pairs.line), grade_of(compared.key)
    shape = (count, len(Fate), len(Grade))
    cell = (compared.pair * len(Fate) + compared.fate) * len(Grade) + grade
    whole = np.bincount(cell, compared.weight, np.prod(shape)).reshape(shape)
    shared = np.bincount(cell, compared.weight * compared.shared, np.prod(shape)).reshape(shape)
    share = shared @ _GENERALITY / (whole @ _GENERALITY + 0.01)  # Shape (pairs, fates).
    of_old_line = shared[:, : Fate.ADDED]

    lines, line_of_pair = np.unique(pairs.line, return_inverse=True)
    line, key = probe.features_of(lines)
    line_weight = np.bincount(line, weights_of(changes, key), len(lines))[line_of_pair]

    named = compared.shared * compared.mention * compared.weight * (grade != Grade.SYNTAX)
    removed_named = _max_by_pair(compared.pair, named * (compared.fate == Fate.REMOVED), count)
    kept_named = _max_by_pair(compared.pair, named * (compared.fate == Fate.KEPT), count)
    return {
        "mistake": share[:, Fate.REMOVED],
        "mistake mass": np.log1p(shared[:, Fate.REMOVED] @ _GENERALITY),
        "mistake named": removed_named,
        "named": removed_named + kept_named,
        "setting mass": np.log1p(shared[:, Fate.KEPT] @ _GENERALITY),
        "variables": np.log1p(of_old_line[:, :, Grade.LOCAL].sum(axis=1)),
        "explained": of_old_line.sum(axis=(1, 2)) / (line_weight + 0.01),
        "fixed": share[:, Fate.ADDED],
    }


def _usage(
    changes: ChangeIndex, probe: Probe, pairs: Pairs, compared: _Compared, usage: Usage
) -> Signals:
    """How often the project wrote the mistake's features: ever, and since the fix."""
    guard = changes.sites.values["guard"][pairs.site][compared.pair]
    mistaken = compared.shared & (compared.fate == np.where(guard, Fate.KEPT, Fate.REMOVED))
    mistaken &= grade_of(compared.key) != Grade.LOCAL
    pair, key = compared.pair[mistaken], compared.key[mistaken]
    fix_age = usage.merged_since[changes.site_change.values[pairs.site][pair]]
    keys, feature = np.unique(key, return_inverse=True)

    writes = usage.changes.written.find(keys)
    writers = np.bincount(writes.probe, minlength=len(keys))[feature]
    by_age = np.sort(pack(writes.probe, usage.age[writes.row]))
    newest = by_age.searchsorted(pack(feature, np.zeros_like(feature)))
    writers_since = by_age.searchsorted(pack(feature, fix_age)) - newest

    seldom_since = np.maximum(1 - np.log1p(writers_since) / 5, 0)
    is_new_here = ~among(key, probe.old_features)
    is_scarce = (writers_since == 0) & (writers <= _FEW_WRITERS)
    return {
        "fresh": _max_by_pair(pair, seldom_since * is_new_here, len(pairs.line)),
        "scarce": _max_by_pair(pair, is_scarce, len(pairs.line)) > 0,
    }


def _max_by_pair(pair: Array, values: Array, count: int) -> Array:
    result = np.zeros(count)
    np.maximum.at(result, pair, values)
    return result
