"""Sites: the lines that past changes edited, which a new line may repeat."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from memory_engine.code.footprint import Trace
from memory_engine.code.paths import language
from memory_engine.code.tokens import checksum, is_code, is_import, squeeze
from memory_engine.index.arrays import Array, among, distinct, group_bounds, high_half, pack, spans
from memory_engine.index.features import features, without_grade

SITE = np.dtype(
    [
        ("trace", "u1"),  # The edit's number in its change.
        ("place", "u1"),  # The line's number among `site_lines` of that edit.
        ("lines", "u1"),  # The length of the edit's longer side.
        ("places", "u1"),  # How often the change made this edit.
        ("deleted", "?"),  # The edit left no code in its place.
        ("language", "<u4"),
        ("guard", "?"),  # The edit took nothing from this line, and put something beside it.
        ("features", "<u2"),  # How many features the site has.
    ]
)
# A feature's flags are one byte: 2 bits of mention, then 2 bits of `Fate`.
_FATE_BITS, _FATE_MASK = 2, 0b11
_IN_DESCRIPTION, _IN_TITLE = 1, 2
_MAX_SITES = 48
_MAX_ADDED_FEATURES = 48


class Fate(IntEnum):
    """What the edit did to a feature."""

    REMOVED = 0
    KEPT = 1
    ADDED = 2


def fate_of(flags: Array) -> Array:
    return flags & _FATE_MASK


def mention_of(flags: Array) -> Array:
    """2 if the change's title names the feature, 1 if only its description does, or else 0."""
    return flags >> _FATE_BITS


class Edits(NamedTuple):
    """The small edits of one change, and its message."""

    traces: Sequence[Trace]
    title: str
    description: str


class Sites(NamedTuple):
    """The sites of one change."""

    records: Array
    """Of type `SITE`, with shape (sites,)."""
    keys: Array
    """The features of each site in turn, with shape (features,)."""
    flags: Array
    """One for each of `keys`."""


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


def sites(changes: Sequence[Edits]) -> list[Sites]:
    """The sites of each change. Many changes at once share the cost of each array operation."""
    found: list[_Site] = []
    for change, edits in enumerate(changes):
        own = (
            _Site(change, number, place, trace, text)
            for number, trace in enumerate(edits.traces)
            for place, text in enumerate(site_lines(trace))
        )
        found += islice(own, _MAX_SITES)
    site, key, fate = _fates(found)
    owner = np.array([one.change for one in found], int)
    records = np.array(list(map(_record, found)), SITE)
    records["guard"] = np.bincount(site[fate == Fate.REMOVED], minlength=len(found)) == 0
    records["features"] = np.bincount(site, minlength=len(found))
    flags = (_mentions(changes, owner[site], key) << _FATE_BITS | fate).astype(np.uint8)

    starts, result = group_bounds(site, len(found)), []
    for first, last in pairwise(group_bounds(owner, len(changes))):
        own_features = slice(starts[first], starts[last])
        result.append(Sites(records[first:last], key[own_features], flags[own_features]))
    return result


def _record(site: _Site) -> tuple[int, ...]:
    trace = site.trace
    lines = max(len(trace.before), len(trace.after))
    places = min(max(trace.places, 1), 255)
    deleted = not any(map(is_code, trace.after))
    return site.number, site.place, lines, places, deleted, checksum(language(trace.path)), 0, 0


def _fates(found: Sequence[_Site]) -> tuple[Array, Array, Array]:
    """The site, key and fate of each feature: those of a site's line, then those its edit added."""
    traces = [site.trace for site in found if site.place == 0]
    edit = np.cumsum([site.place == 0 for site in found], dtype=int) - 1
    before = _features_of([trace.before for trace in traces])
    after = _features_of([trace.after for trace in traces])

    site, key = features([one.text for one in found])
    in_edit = pack(edit[site], key)
    fate = np.where(among(in_edit, before) & ~among(in_edit, after), Fate.REMOVED, Fate.KEPT)

    added = after[~among(after, before)]
    bounds = group_bounds(high_half(added), len(traces))
    counts = np.minimum(np.diff(bounds), _MAX_ADDED_FEATURES)
    at, added_site = spans(bounds[edit], counts[edit])
    added_key = added[at].astype(np.uint32)
    is_new = ~among(pack(added_site, added_key), pack(site, key))

    site = np.concatenate([site, added_site[is_new]])
    key = np.concatenate([key, added_key[is_new]])
    fate = np.concatenate([fate, np.full(is_new.sum(), Fate.ADDED)])
    order = np.argsort(site, kind="stable")
    return site[order], key[order].astype("<u4"), fate[order]


def _features_of(sides: Sequence[Sequence[str]]) -> Array:
    """The distinct features of one side of each edit, packed as (edit, feature) and sorted."""
    code = [list(filter(is_code, side)) for side in sides]
    edit = np.repeat(np.arange(len(code)), list(map(len, code)))
    line, key = features([line for side in code for line in side])
    return distinct(pack(edit[line], key))


def _mentions(changes: Sequence[Edits], change: Array, key: Array) -> Array:
    def named_in(texts: list[str]) -> Array:
        text, said = features([text[:500] for text in texts])
        # Without the grade: in a sentence, a function's name reads as a variable's.
        return among(pack(change, without_grade(key)), distinct(pack(text, without_grade(said))))

    in_title = named_in([edits.title for edits in changes])
    in_description = named_in([edits.description for edits in changes])
    return np.where(in_title, _IN_TITLE, _IN_DESCRIPTION * in_description)
