"""Line-by-line resonance: for each added line, the sites that it is nearest to."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memory_engine.code.tokens import checksum, is_import, language, squeeze
from memory_engine.detectors.probe import Probe
from memory_engine.holographic.binding import superpose, sweep
from memory_engine.index.arrays import Array, best, distinct, firsts, spans
from memory_engine.index.changes import Changes
from memory_engine.index.sites import GRADE_WEIGHTS

_BY_INDEX, _BY_SWEEP = 24, 12
_COMMON = 800
"""The index passes over features that more sites than this have."""
_SWEPT_SHARE = 0.2
"""The sweep takes up a line when the index passes over this much of its weight."""
_LINES_AT_ONCE = 200
_UNSEEN_CHANGES = 200
"""Added to the count of changes, so that in a young memory what is new is also rare."""


class Pairs(NamedTuple):
    """Lines of `Probe.code`, each with a site that it may repeat."""

    line: Array
    site: Array
    swept: Array
    """Whether only the sweep found it."""


def weights_of(changes: Changes, keys: Array) -> Array:
    """How much sharing each feature says: by its grade, and by how few changes wrote it."""
    unique, places = np.unique(keys, return_inverse=True)
    known = len(changes) + _UNSEEN_CHANGES
    rarity = np.log(known / (changes.written.count(unique) + 1)) / np.log(known)
    result: Array = (GRADE_WEIGHTS[unique & 3] * rarity)[places]
    return result


def shortlists(changes: Changes, probe: Probe, eligible: Array) -> Iterator[Pairs]:
    """A block of lines at a time, among the sites of eligible changes in the line's language."""
    sites, owner = changes.sites.values, changes.site_change.values
    # Short lines of small changes first, and edits before mere insertions and deletions.
    prior = (eligible / np.maximum(changes.records.values["sites"], 1) ** 0.1)[owner]
    prior *= np.where(sites["guard"] | sites["deleted"], 0.7, 1) / np.sqrt(sites["features"] + 30.0)
    yield Pairs(np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool))  # Never no block at all.
    bounds = probe.features.bounds(len(probe.code))
    for name, indexes in _new_lines(probe).items():
        scale = prior * (sites["language"] == checksum(name))
        allowed = np.flatnonzero(scale)
        vectors = changes.site_vectors.values[allowed]
        for start in range(0, len(indexes) if len(allowed) else 0, _LINES_AT_ONCE):
            lines = np.array(indexes[start : start + _LINES_AT_ONCE])
            at, line = spans(bounds[lines], np.diff(bounds)[lines])
            # A feature that no site has, such as a new variable, would only blur the sweep.
            counts = changes.site_index.count(key := probe.features.key[at])
            line, key, counts = (column[counts > 0] for column in (line, key, counts))
            weight, rare = weights_of(changes, key), counts <= _COMMON
            indexed = _by_index(changes, line[rare], key[rare], weight[rare], scale)
            missed = np.bincount(line, weight * ~rare) > _SWEPT_SHARE * np.bincount(line, weight)
            swept = _by_sweep(line[missed[line]], key[missed[line]], weight[missed[line]], vectors)
            swept = swept >> 32 << 32 | allowed[swept & 0xFFFFFFFF]
            pairs = distinct(np.concatenate([indexed, swept]))
            yield Pairs(lines[pairs >> 32], pairs & 0xFFFFFFFF, ~np.isin(pairs, indexed))


def _new_lines(probe: Probe) -> dict[str, list[int]]:
    """By language, the lines that are added and not merely moved."""
    found: dict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(probe.code):
        if line.added and squeeze(line.text) not in probe.removed and not is_import(line.text):
            found[language(line.path)].append(index)
    return found


def _by_index(changes: Changes, line: Array, key: Array, weight: Array, scale: Array) -> Array:
    """Each as `line << 32 | site`. What an edit removed counts double."""
    feature, site, fate = changes.site_index.find(key)
    worth = (weight[feature] * (2 - fate) * 40).astype(int)
    hits = np.sort(((line[feature] << 32 | site) << 8 | worth)[scale[site] > 0])
    starts = np.flatnonzero(firsts(hits >> 8))
    pairs = hits[starts] >> 8
    scores = np.add.reduceat(hits & 255, starts) * scale[pairs & 0xFFFFFFFF]
    order = np.argsort((pairs >> 32) + 1 / (2 + scores))
    lines = pairs >> 32
    chosen: Array = pairs[order][np.arange(len(pairs)) - np.searchsorted(lines, lines) < _BY_INDEX]
    return chosen


def _by_sweep(line: Array, key: Array, weight: Array, vectors: Array) -> Array:
    """Each as `line << 32 | vector`."""
    starts = np.flatnonzero(firsts(line))
    probes = superpose(key, 8 * weight, np.append(starts, len(line)))
    nearest = {probe.tobytes(): probe for probe in probes}
    nearest = {same: best(sweep(probe, vectors), _BY_SWEEP) for same, probe in nearest.items()}
    found = (n << 32 | nearest[p.tobytes()] for n, p in zip(line[starts], probes, strict=True))
    return np.concatenate([np.zeros(0, int), *found])
