"""Sites: the lines of past edits that a new line can resonate with."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from memory_engine.code.footprint import Trace
from memory_engine.code.tokens import checksum, is_code, is_import, language, squeeze
from memory_engine.holographic.binding import superpose
from memory_engine.index.arrays import Array, among, distinct, spans
from memory_engine.index.features import features

SITE = np.dtype(
    [
        ("trace", "u1"),
        ("place", "u1"),  # Among `site_lines` of the trace.
        ("lines", "u1"),
        ("places", "u1"),
        ("deleted", "?"),
        ("language", "<u4"),
        ("guard", "?"),  # The edit took nothing from this line, and put something beside it.
        ("features", "<u2"),
    ]
)
GRADE_WEIGHTS = np.array([1, 3, 2, 1], np.float32)
"""A prior for how much each `Grade` says, before anything is known of its rarity."""
FATE, MENTION = 3, 2
"""A byte of `Sites.fates` is a `Fate`, and above it 2 if the title names the feature, or else 1
if the description does."""
_MAX_SITES = 48
_MAX_CAME = 48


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


class _Site(NamedTuple):
    change: int
    number: int
    place: int
    trace: Trace
    text: str


def site_lines(trace: Trace) -> list[str]:
    """Each line that an edit replaced or, where it only inserted, the lines it went between."""
    kept = set(map(squeeze, trace.after))
    lines = [line for line in trace.before if is_code(line) and squeeze(line) not in kept]
    if not lines and any(map(is_code, trace.after)):
        lines = list(filter(is_code, trace.before or (trace.above, trace.below)))
    return [line for line in lines if not is_import(line)]


def sites(changes: Sequence[tuple[Sequence[Trace], str, str]]) -> list[Sites]:
    """The sites of each change, which is given as its traces, title and description."""
    found: list[_Site] = []
    for change, (traces, _, _) in enumerate(changes):
        own = (
            _Site(change, number, place, trace, text)
            for number, trace in enumerate(traces)
            for place, text in enumerate(site_lines(trace))
        )
        found += islice(own, _MAX_SITES)
    site, key, fate = _fates(found)
    owner = np.array([one.change for one in found], int)
    present, count = fate != Fate.CAME, len(found)
    weights = GRADE_WEIGHTS[key & 3] * (2 - fate)
    vectors = superpose(key[present], weights[present], _bounds(site[present], count))
    records = np.array(list(map(_record, found)), SITE)
    records["guard"] = np.bincount(site[fate == Fate.GONE], minlength=count) == 0
    records["features"] = np.bincount(site, minlength=count)
    marks = (fate | _mentions(changes, owner[site], key) << MENTION).astype(np.uint8)
    starts = _bounds(site, count)
    return [
        Sites(records[a:b], vectors[a:b], key[starts[a] : starts[b]], marks[starts[a] : starts[b]])
        for a, b in pairwise(_bounds(owner, len(changes)))
    ]


def _bounds(owners: Array, count: int) -> Array:
    return np.searchsorted(owners, np.arange(count + 1))


def _record(site: _Site) -> tuple[int, ...]:
    trace = site.trace
    lines, deleted = max(len(trace.before), len(trace.after)), not any(map(is_code, trace.after))
    kind = checksum(language(trace.path))
    return site.number, site.place, lines, min(max(trace.places, 1), 255), deleted, kind, 0, 0


def _fates(found: Sequence[_Site]) -> tuple[Array, Array, Array]:
    """Site by site: the features of its line, then those that its edit brought in."""
    traces = [site.trace for site in found if not site.place]
    edit = np.cumsum([not site.place for site in found], dtype=int) - 1
    sides = [
        (2 * number + side, line)
        for number, trace in enumerate(traces)
        for side, lines in enumerate((trace.before, trace.after))
        for line in filter(is_code, lines)
    ]
    line, key = features([line for _, line in sides])
    of_sides = distinct(np.array([side for side, _ in sides], int)[line] << 32 | key)
    site, key = features([one.text for one in found])
    was, stays = (among((2 * edit[site] + side) << 32 | key, of_sides) for side in (0, 1))
    fate = np.where(was & ~stays, Fate.GONE, Fate.KEPT)

    came = of_sides[(of_sides >> 32 & 1 == 1) & ~among(of_sides ^ 1 << 32, of_sides)]
    start, end = (np.searchsorted(came >> 33, edit + step) for step in (0, 1))
    at, came_site = spans(start, np.minimum(end - start, _MAX_CAME))
    came = came[at].astype(np.uint32)
    new = ~among(came_site << 32 | came, site << 32 | key)
    site = np.concatenate([site, came_site[new]])
    order = np.argsort(site, kind="stable")
    fate = np.concatenate([fate, np.full(new.sum(), Fate.CAME)])
    return site[order], np.concatenate([key, came[new]])[order].astype("<u4"), fate[order]


def _mentions(changes: Sequence[tuple[object, str, str]], change: Array, key: Array) -> Array:
    line, said = features([text[:500] for _, *message in changes for text in message])
    # Without the grade: in a sentence, a function's name reads as a variable's.
    named = distinct(line << 32 | said >> 2)
    title, description = (among((2 * change + part) << 32 | key >> 2, named) for part in (0, 1))
    return np.where(title, 2, description)
