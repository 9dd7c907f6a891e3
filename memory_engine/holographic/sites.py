"""Sites: the lines of past edits that a new line can resonate with."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from memory_engine.code.footprint import Trace
from memory_engine.code.tokens import checksum, is_code, is_prose, language, squeeze
from memory_engine.holographic.arrays import Array, among, distinct, spans
from memory_engine.holographic.features import features
from memory_engine.holographic.vectors import BYTES, superpose

SITE = np.dtype(
    [
        ("trace", "u1"),
        ("lines", "u1"),
        ("guard", "?"),
        ("places", "u1"),
        ("features", "<u2"),
        ("language", "<u4"),
        ("path", "<u4"),
    ]
)
GRADE_WEIGHTS = np.array([1, 3, 2, 1], np.float32)
"""A prior for how much each `Grade` says, before anything is known of its rarity."""
_MAX_SITES = 48


class Fate(IntEnum):
    """What the edit did to a feature."""

    GONE = 0
    KEPT = 1
    CAME = 2


class Sites(NamedTuple):
    records: Array
    vectors: Array
    keys: Array
    fates: Array
    """With `keys`: the features of each site in turn."""


def _site_lines(traces: Sequence[Trace]) -> Iterator[tuple[int, str]]:
    """Each line that an edit replaced or, where it only inserted, the lines it went between."""
    for index, trace in enumerate(traces):
        if is_prose(trace.path):
            continue
        if trace.before:
            kept = set(map(squeeze, trace.after))
            lines = [line for line in trace.before if squeeze(line) not in kept]
        else:
            lines = []
        if not any(map(is_code, lines)) and any(map(is_code, trace.after)):
            lines = list(trace.before or (trace.above, trace.below))
        yield from ((index, line) for line in lines if is_code(line))


def sites(traces: Sequence[Trace]) -> Sites:
    found = list(_site_lines(traces))[:_MAX_SITES]
    if not found:
        empty = np.zeros(0, np.uint8)
        return Sites(np.zeros(0, SITE), empty.reshape(0, BYTES), empty.view(np.uint32), empty)
    owner = np.array([index for index, _ in found])
    sides = [
        (2 * index + side, line)
        for index in dict.fromkeys(owner.tolist())
        for side, lines in enumerate((traces[index].before, traces[index].after))
        for line in lines
        if is_code(line)
    ]
    line, key = features([text for _, text in found + sides])
    own = line < len(found)
    side = np.array([number for number, _ in sides])[line[~own] - len(found)]
    of_sides = distinct(side << 32 | key[~own])
    site, key = line[own], key[own]
    was = among(2 * owner[site] << 32 | key, of_sides)
    stays = among((2 * owner[site] + 1) << 32 | key, of_sides)
    fate = np.where(was & ~stays, Fate.GONE, Fate.KEPT)
    bounds = np.searchsorted(site, np.arange(len(found) + 1))
    vectors = superpose(key, GRADE_WEIGHTS[key & 3] * (2 - fate), bounds)

    came = of_sides[(of_sides >> 32 & 1 == 1) & ~among(of_sides ^ 1 << 32, of_sides)]
    start, end = (np.searchsorted(came >> 33, owner + step) for step in (0, 1))
    at, came_site = spans(start, np.minimum(end - start, 48))
    fresh = ~among(came_site << 32 | came[at] & 0xFFFFFFFF, site << 32 | key)
    site = np.concatenate([site, came_site[fresh]])
    order = np.argsort(site, kind="stable")
    key = np.concatenate([key, came[at][fresh].astype(np.uint32)])[order]
    fate = np.concatenate([fate, np.full(fresh.sum(), Fate.CAME)])[order]
    changed = np.bincount(site[order][fate == Fate.GONE], minlength=len(found))
    counts = np.bincount(site, minlength=len(found))
    records = [
        _record(index, traces[index], not gone, count)
        for index, gone, count in zip(owner.tolist(), changed, counts, strict=True)
    ]
    return Sites(np.array(records, SITE), vectors, key.astype("<u4"), fate.astype(np.uint8))


def _record(index: int, trace: Trace, guard: bool, count: int) -> tuple[int, ...]:
    lines = max(len(trace.before), len(trace.after))
    kind = checksum(language(trace.path))
    return index, lines, guard, min(trace.places, 255), count, kind, checksum(trace.path)
