"""The clean-up of a shortlist: what speaks for and against each line repeating its site."""

from typing import NamedTuple

import numpy as np

from memory_engine.code.tokens import is_test
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.repeats.shortlist import Pairs, weights_of
from memory_engine.detectors.weights import Signals
from memory_engine.index.arrays import Array, among, spans
from memory_engine.index.changes import Changes
from memory_engine.index.features import Grade
from memory_engine.index.sites import FATE, MENTION, Fate

_NEAR = 4
"""Lines around a line in which its fix may stand."""
_FEW_WRITERS = 4
"""Code that more changes than this wrote is an idiom, whatever one fix made of it."""


class _Compared(NamedTuple):
    """Each feature of each pair's site."""

    pair: Array
    key: Array
    fate: Array
    mention: Array
    weight: Array
    shared: Array


def signals(changes: Changes, probe: Probe, pairs: Pairs, age: Array) -> Signals:
    sites, change = changes.sites.values[pairs.site], changes.site_change.values[pairs.site]
    known, place = np.unique(pairs.site, return_inverse=True)
    counts = changes.sites.values["features"][known].astype(int)
    own = spans(changes.site_start.values[known], counts)[0]
    at, pair = spans((np.cumsum(counts) - counts)[place], counts[place])
    key, marks = changes.keys.values[own][at], changes.fates.values[own][at]
    weight, fate = weights_of(changes, changes.keys.values[own])[at], marks & FATE
    spread = (sites["guard"] | (sites["lines"] > 1))[pair] & (fate == Fate.CAME)
    shared = probe.has(pairs.line[pair], key, _NEAR * spread)
    compared = _Compared(pair, key, fate, marks >> MENTION, weight, shared)
    paths = (probe.code[line].path for line in pairs.line.tolist())
    return {
        **_overlap(changes, probe, pairs, compared),
        **_usage(changes, probe, pairs, compared, age),
        "change": change,
        "guard": sites["guard"],
        "deleted": sites["deleted"],
        "places": np.log(sites["places"].astype(np.float32)),
        "lines": np.log(sites["lines"].astype(np.float32)),
        "sites": np.log1p(changes.records.values["sites"][change]),
        "fix": changes.records.values["fix"][change],
        "age": age[change],
        "test": np.fromiter(map(is_test, paths), bool),
    }


def fixed_nearby(changes: Changes, probe: Probe, pairs: Signals) -> Array:
    """The share of what each edit brought in that stands in the lines around its pair's line."""
    line, site = pairs["line"], pairs["site"]
    at, pair = spans(changes.site_start.values[site], changes.sites.values["features"][site])
    key = changes.keys.values[at]
    came = (changes.fates.values[at] & FATE == Fate.CAME) & (key & 3 != Grade.LOCAL)
    pair, key = pair[came], key[came]
    near = probe.has(line[pair], key, _NEAR)
    share: Array = np.bincount(pair, near, len(site)) / np.bincount(pair, None, len(site)).clip(1)
    return share


def _overlap(changes: Changes, probe: Probe, pairs: Pairs, compared: _Compared) -> Signals:
    """How much the line has of what the edit removed, kept and brought in."""
    count = len(pairs.line)
    group = (compared.pair * 3 + compared.fate) * 4 + (compared.key & 3)
    whole, shared = (
        np.bincount(group, weight, count * 12).reshape(count, 3, 4)
        for weight in (compared.weight, compared.weight * compared.shared)
    )
    lines, place = np.unique(pairs.line, return_inverse=True)
    start, end = (np.searchsorted(probe.features.line, lines + step) for step in (0, 1))
    at, line = spans(start, end - start)
    own = np.bincount(line, weights_of(changes, probe.features.key[at]), len(lines))[place]
    general = np.where(np.arange(4) == Grade.LOCAL, 0.1, 1)
    share = shared @ general / (whole @ general + 0.01)
    named = (
        compared.shared * compared.mention * compared.weight * (compared.key & 3 != Grade.SYNTAX)
    )
    mistake_named, setting_named = (
        _most(compared.pair, named * (compared.fate == fate), count)
        for fate in (Fate.GONE, Fate.KEPT)
    )
    return {
        "mistake": share[:, Fate.GONE],
        "mistake mass": np.log1p(shared[:, Fate.GONE] @ general),
        "mistake named": mistake_named,
        "named": mistake_named + setting_named,
        "setting mass": np.log1p(shared[:, Fate.KEPT] @ general),
        "variables": np.log1p(shared[:, : Fate.CAME, Grade.LOCAL].sum(axis=1)),
        "explained": shared[:, : Fate.CAME].sum(axis=(1, 2)) / (own + 0.01),
        "fixed": share[:, Fate.CAME],
    }


def _usage(
    changes: Changes, probe: Probe, pairs: Pairs, compared: _Compared, age: Array
) -> Signals:
    """What the project has done, before and since, with what the line has and the edit removed."""
    guard = changes.sites.values["guard"][pairs.site][compared.pair]
    chosen = compared.shared & (compared.fate == np.where(guard, Fate.KEPT, Fate.GONE))
    chosen &= compared.key & 3 != Grade.LOCAL
    pair, key = compared.pair[chosen], compared.key[chosen]
    change = changes.site_change.values[pairs.site][pair]
    keys, feature = np.unique(key, return_inverse=True)

    writes = changes.written.find(keys)
    by_age = np.sort(writes.probe << 32 | age[writes.row])
    writers = np.bincount(writes.probe, minlength=len(keys))[feature]
    since = _between(by_age, feature << 32, feature << 32 | age[change])
    seldom = np.maximum(1 - np.log1p(since) / 5, 0)
    return {
        "fresh": _most(pair, seldom * ~among(key, probe.old_features), len(pairs.line)),
        "scarce": _most(pair, (since == 0) & (writers <= _FEW_WRITERS), len(pairs.line)) > 0,
    }


def _between(ordered: Array, low: Array, high: Array) -> Array:
    count: Array = np.searchsorted(ordered, high) - np.searchsorted(ordered, low)
    return count


def _most(pair: Array, values: Array, count: int) -> Array:
    result = np.zeros(count)
    np.maximum.at(result, pair, values)
    return result
