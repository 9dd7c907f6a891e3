"""Line-by-line resonance: which added lines look like what an earlier change replaced."""

from typing import NamedTuple

import numpy as np

from memory_engine.code.tokens import checksum, language, squeeze
from memory_engine.holographic.arrays import Array, best, distinct, spans
from memory_engine.holographic.changes import Changes
from memory_engine.holographic.features import Grade
from memory_engine.holographic.history import Signals
from memory_engine.holographic.probe import Probe
from memory_engine.holographic.sites import GRADE_WEIGHTS, Fate
from memory_engine.holographic.vectors import superpose, sweep

BY_INDEX, BY_SWEEP = 24, 12
"""Sites shortlisted for each line."""
_COMMON = 1500
"""Features at more sites than this are left to the sweep."""
_UNSEEN_CHANGES = 200
"""Added to the count of changes, so that in a young memory what is new is also rare."""


class Pairs(NamedTuple):
    """Lines of `Probe.code`, each with a site that it may repeat."""

    line: Array
    site: Array


def weights_of(changes: Changes, keys: Array) -> Array:
    """How much sharing each feature says: by its grade, and by how few changes wrote it."""
    unique = distinct(keys)
    known = len(changes) + _UNSEEN_CHANGES
    rarity = np.log(known / (changes.written.count(unique) + 1)) / np.log(known)
    weights: Array = (GRADE_WEIGHTS[unique & 3] * rarity)[np.searchsorted(unique, keys)]
    return weights


def shortlist(changes: Changes, probe: Probe, eligible: Array) -> Pairs:
    """For each added line, the nearest sites of its language among the eligible changes."""
    keys, bounds = probe.features.key, probe.features.bounds(len(probe.code))
    weights = weights_of(changes, keys)
    rare = changes.site_index.count(keys) <= _COMMON
    sites = changes.sites.values
    damping = eligible[changes.site_change.values] / np.sqrt(sites["features"] + np.float32(20))
    by_language: dict[str, dict[str, list[int]]] = {}
    for index, line in enumerate(probe.code):
        if line.added:
            texts = by_language.setdefault(language(line.path), {})
            texts.setdefault(line.text.strip(), []).append(index)
    lines, found = [np.zeros(0, int)], [np.zeros(0, int)]
    for name, texts in by_language.items():
        scale = damping * (sites["language"] == checksum(name))
        allowed = np.flatnonzero(scale)
        vectors = changes.site_vectors.values[allowed]
        for same in texts.values() if len(allowed) else ():
            own = slice(bounds[same[0]], bounds[same[0] + 1])
            key, weight = keys[own], weights[own]
            feature, site, fate = changes.site_index.find(key[rare[own]])
            shared = np.bincount(site, weight[rare[own]][feature] * (2 - fate), len(sites))
            vector = superpose(key, 8 * weight, np.array([0, len(key)]))[0]
            swept = allowed[best(sweep(vector, vectors), BY_SWEEP)]
            near = distinct(np.concatenate([best(shared * scale, BY_INDEX), swept]))
            lines.append(np.repeat(same, len(near)))
            found.append(np.tile(near, len(same)))
    return Pairs(np.concatenate(lines), np.concatenate(found))


def signals(changes: Changes, probe: Probe, pairs: Pairs) -> Signals:
    """Compare each line with its site exactly, feature by feature."""
    sites, count = changes.sites.values[pairs.site], len(pairs.site)
    at, pair = spans(changes.site_start.values[pairs.site], sites["features"])
    key, fate = changes.keys.values[at], changes.fates.values[at]
    reach = np.where(sites["guard"], 4, np.where(sites["lines"] > 1, 2, 0))[pair]
    present = probe.has(pairs.line[pair], key, reach * (fate == Fate.CAME))
    weight = weights_of(changes, key)
    group = (pair * 3 + fate) * 2 + (key & 3 != Grade.LOCAL)
    whole = np.bincount(group, weight, count * 6).reshape(count, 3, 2)
    shared = np.bincount(group, weight * present, count * 6).reshape(count, 3, 2)
    own = np.bincount(probe.features.line, weights_of(changes, probe.features.key))[pairs.line]

    def share(of: Fate) -> Array:
        mix = np.array([0.1, 1.0])
        result: Array = shared[:, of] @ mix / (whole[:, of] @ mix + 0.01)
        return result

    paths = np.array([checksum(line.path) for line in probe.code], int)
    moved = np.array([squeeze(line.text) in probe.removed for line in probe.code], bool)
    return {
        "mistake": share(Fate.GONE),
        "mistake mass": np.log1p(shared[:, Fate.GONE, 1]),
        "setting": share(Fate.KEPT),
        "setting mass": np.log1p(shared[:, Fate.KEPT, 1]),
        "fixed": share(Fate.CAME),
        "explained": shared[:, :2].sum(axis=(1, 2)) / own,
        "guard": sites["guard"],
        "places": np.log(sites["places"].astype(np.float32)),
        "lines": np.log(sites["lines"].astype(np.float32)),
        "same file": paths[pairs.line] == sites["path"],
        "moved": moved[pairs.line],
    }
