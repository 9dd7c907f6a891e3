"""Candidate retrieval: for each added line, the sites that are nearest to it.

The inverted index finds sites that share rare features. For a line made mostly of common ones, a
sweep over the sites' vectors finds the nearest.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memory_engine.code.paths import language
from memory_engine.code.tokens import checksum, is_import, squeeze
from memory_engine.detectors.interface import MemoryView
from memory_engine.detectors.probe import Probe
from memory_engine.holographic.resonance import superpose, sweep
from memory_engine.index.arrays import Array, best, distinct, firsts, high_half, low_half, pack
from memory_engine.index.changes import ChangeIndex
from memory_engine.index.features import GRADE_WEIGHTS, grade_of
from memory_engine.index.sites import Fate

_BY_INDEX, _BY_SWEEP = 24, 12
"""How many sites each method gives for a line."""
_COMMON = 800
"""The index passes over features that more sites than this have."""
_SWEPT_SHARE = 0.2
"""The sweep takes up a line when the index passes over this much of its weight."""
_LINES_AT_ONCE = 200
_UNSEEN_CHANGES = 200
"""Smooths the IDF, so that in a young memory what is new is also rare."""
# A hit is sorted as one number: a packed (line, site), then 8 bits of worth, in steps of 1/40.
_WORTH_BITS, _WORTH_STEPS = 8, 40


class Pairs(NamedTuple):
    """Lines of `Probe.code`, each with a site that it may repeat. All have shape (pairs,)."""

    line: Array
    site: Array
    swept: Array
    """Whether only the sweep found it."""


def weights_of(changes: ChangeIndex, keys: Array) -> Array:
    """How much sharing each feature says: its grade's weight times its IDF, from 0 to 1."""
    unique, places = np.unique(keys, return_inverse=True)
    known = len(changes) + _UNSEEN_CHANGES
    idf = np.log(known / (changes.written.count(unique) + 1)) / np.log(known)
    result: Array = (GRADE_WEIGHTS[grade_of(unique)] * idf)[places]
    return result


def shortlists(memory: MemoryView, probe: Probe) -> Iterator[Pairs]:
    """A block of lines at a time, among the sites of citable changes in the line's language."""
    substrate, changes = memory.project, memory.changes
    prior = _prior(changes, memory.citable)
    # An empty block first, so that a change with no pairs still gets every column of signals.
    yield Pairs(np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool))
    for name, indexes in new_lines(probe).items():
        scale = prior * (changes.sites.values["language"] == checksum(name))
        allowed = np.flatnonzero(scale)
        if not len(allowed):
            continue
        vectors = substrate.site_vectors.values[allowed]
        for start in range(0, len(indexes), _LINES_AT_ONCE):
            lines = np.array(indexes[start : start + _LINES_AT_ONCE])
            line, key = probe.features_of(lines)
            counts = changes.site_index.count(key)
            known = counts > 0  # A feature that no site has would only blur the sweep.
            line, key, rare = line[known], key[known], counts[known] <= _COMMON
            weight = weights_of(memory.usage.changes, key)
            indexed = _by_index(changes, line[rare], key[rare], weight[rare], scale)

            passed_over = np.bincount(line, weight * ~rare)
            missed = (passed_over > _SWEPT_SHARE * np.bincount(line, weight))[line]
            swept = _by_sweep(line[missed], key[missed], weight[missed], vectors, allowed)
            pairs = distinct(np.concatenate([indexed, swept]))
            yield Pairs(lines[high_half(pairs)], low_half(pairs), ~np.isin(pairs, indexed))


def _prior(changes: ChangeIndex, eligible: Array) -> Array:
    """For each site. It favours short lines, small changes, and edits that replaced code."""
    sites = changes.sites.values
    by_change = eligible / np.maximum(changes.records.values["sites"], 1) ** 0.1
    one_sided = sites["guard"] | sites["deleted"]
    prior: Array = by_change[changes.site_change.values]
    prior *= np.where(one_sided, 0.7, 1) / np.sqrt(sites["features"] + 30.0)
    return prior


def new_lines(probe: Probe) -> dict[str, list[int]]:
    """By language, the lines that are added and not merely moved."""
    found: dict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(probe.code):
        if line.added and squeeze(line.text) not in probe.removed and not is_import(line.text):
            found[language(line.path)].append(index)
    return found


def _by_index(changes: ChangeIndex, line: Array, key: Array, weight: Array, scale: Array) -> Array:
    """Each line's best sites, packed as (line, site). What an edit removed counts double."""
    feature, site, fate = changes.site_index.find(key)
    worth = (weight[feature] * np.where(fate == Fate.REMOVED, 2, 1) * _WORTH_STEPS).astype(int)
    hits = pack(line[feature], site) << _WORTH_BITS | worth
    hits = np.sort(hits[scale[site] > 0])

    starts = np.flatnonzero(firsts(hits >> _WORTH_BITS))
    pairs = hits[starts] >> _WORTH_BITS
    scores = np.add.reduceat(hits & (2**_WORTH_BITS - 1), starts) * scale[low_half(pairs)]
    lines = high_half(pairs)
    by_line_then_score = np.argsort(lines + 1 / (2 + scores))
    rank_in_line = np.arange(len(pairs)) - np.searchsorted(lines, lines)
    chosen: Array = pairs[by_line_then_score][rank_in_line < _BY_INDEX]
    return chosen


def _by_sweep(line: Array, key: Array, weight: Array, vectors: Array, sites: Array) -> Array:
    """Each line's nearest of `sites`, whose `vectors` these are, packed as (line, site)."""
    starts = np.flatnonzero(firsts(line))
    probes = superpose(key, 8 * weight, np.append(starts, len(line)))
    found, nearest = [np.zeros(0, int)], {}
    for number, probe in zip(line[starts], probes, strict=True):
        same = probe.tobytes()  # Lines that differ only in their variables share one sweep.
        if same not in nearest:
            nearest[same] = sites[best(sweep(probe, vectors), _BY_SWEEP)]
        found.append(pack(number, nearest[same]))
    return np.concatenate(found)
