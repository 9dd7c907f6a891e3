"""What is kept of a change's diff. Patterns are rebuilt from this, so it holds no vectors."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Annotated, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from memory_engine.code.change import Change
from memory_engine.code.edits import Edit, edits
from memory_engine.code.paths import is_prose, is_source
from memory_engine.code.tokens import TOKEN, checksum, is_code, squeeze

MAX_TRACES = 40
MAX_TRACE_LINES = 8
MAX_LINE_LENGTH = 400
MAX_SAMPLE = 300
MAX_WORDS = 1500
MAX_HASHES = 20_000
"""Of each side of a file."""
_EXAMPLES = 3
"""Traces kept of one edit that was made in many places."""
_TRACES_PER_FILE, _TRACES_READ = 60, 300
_PAIRED_LINES, _PAIRING_REACH, _PAIRING_SHARE = 80, 12, 0.67

_WORD = re.compile(r"[^\W\d]\w{1,79}")
_ASCII_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]{1,79}")

Count = Annotated[int, Meta(ge=0, lt=2**31)]
Code = Annotated[str, Meta(max_length=4 * MAX_LINE_LENGTH)]
Side = Annotated[tuple[Code, ...], Meta(max_length=MAX_TRACE_LINES)]
Hashes = Annotated[bytes, Meta(max_length=4 * MAX_HASHES)]
T = TypeVar("T")


class Trace(Struct, frozen=True, array_like=True):
    """One small edit."""

    path: str
    line: Count
    before: Side
    after: Side
    above: Code = ""
    below: Code = ""
    places: Count = 1
    """How often the change made this same edit."""


class Footprint(Struct, frozen=True, omit_defaults=True):
    paths: tuple[str, ...] = ()
    traces: Annotated[tuple[Trace, ...], Meta(max_length=MAX_TRACES)] = ()
    words: Annotated[dict[str, Count], Meta(max_length=MAX_WORDS)] = {}
    """The identifiers of the whole diff, counted."""
    added: tuple[Hashes, ...] = ()
    removed: tuple[Hashes, ...] = ()
    """For each path, the 32-bit little-endian hashes of the lines that came or went."""
    sample: Annotated[tuple[Code, ...], Meta(max_length=MAX_SAMPLE)] = ()
    """New lines of code. They show what the team goes on accepting."""


def footprint(change: Change) -> Footprint:
    added, removed, sample = [], [], []
    traces: list[Iterator[Trace]] = []
    for file in change.files:
        found = [] if file.generated else list(edits(file))
        new = {squeeze(line): line for edit in found for line in edit.after}
        old = {squeeze(line): line for edit in found for line in edit.before}
        added.append(_pack([text for text in new if text not in old]))
        removed.append(_pack([text for text in old if text not in new]))
        if is_source(file.path):
            sample += [line for text, line in new.items() if text and text not in old]
            traces.append(islice(_traces(file.path, found), _TRACES_PER_FILE))
    code = (line.strip() for line in _spread(sample, MAX_SAMPLE) if _fits(line) and is_code(line))
    return Footprint(
        paths=tuple(file.path for file in change.files),
        traces=_choose(list(islice(chain.from_iterable(traces), _TRACES_READ))),
        words=count_words(change),
        added=tuple(added),
        removed=tuple(removed),
        sample=tuple(dict.fromkeys(code)),
    )


def untraced_lines(kept: Footprint) -> dict[str, int]:
    """For each path, at least how many lines came or went that no trace shows."""
    traced: dict[str, set[int]] = defaultdict(set)
    for trace in kept.traces:
        traced[trace.path].update(checksum(squeeze(line)) for line in trace.before + trace.after)
    counts = {}
    for path, added, removed in zip(kept.paths, kept.added, kept.removed, strict=False):
        if count := len((_unpack(added) | _unpack(removed)) - traced[path]):
            counts[path] = count
    return counts


def count_words(change: Change) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for file in change.files:
        is_written = (is_source(file.path) or is_prose(file.path)) and not file.generated
        hunks = file.hunks if is_written else ()
        text = "\n".join([file.path, *("\n".join((h.section, *h.rows)) for h in hunks)])
        counts.update((_ASCII_WORD if text.isascii() else _WORD).findall(text))
    return dict(counts.most_common(MAX_WORDS) if len(counts) > MAX_WORDS else counts)


def _pack(texts: list[str]) -> bytes:
    hashes = list(map(checksum, filter(None, texts[:MAX_HASHES])))
    return struct.pack(f"<{len(hashes)}I", *hashes)


def _unpack(packed: bytes) -> set[int]:
    return set(struct.unpack_from(f"<{len(packed) // 4}I", packed))


def _fits(line: str) -> bool:
    return len(line) <= MAX_LINE_LENGTH


def _spread(items: Sequence[T], limit: int) -> Sequence[T]:
    if len(items) <= limit:
        return items
    return [items[index * len(items) // limit] for index in range(limit)]


def _traces(path: str, found: Iterable[Edit]) -> Iterator[Trace]:
    """A small edit whole; of a larger one, each line that was reworded."""
    for edit in found:
        before = tuple(filter(str.strip, edit.before))
        after = tuple(filter(str.strip, edit.after))
        if max(len(before), len(after)) > MAX_TRACE_LINES:
            for old, index in _reworded(before, edit.after) if before and after else ():
                yield Trace(path, edit.new + index, (old,), (edit.after[index],))
        elif all(map(_fits, before + after)) and squeeze("".join(before)) != squeeze(
            "".join(after)
        ):
            above, below = edit.above[:MAX_LINE_LENGTH], edit.below[:MAX_LINE_LENGTH]
            yield Trace(path, edit.new, before, after, above, below)


def _reworded(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Pair lines, in order, that share most of their tokens."""
    after = after[:_PAIRED_LINES]
    kept = set(map(squeeze, after))
    tokens = [set(TOKEN.findall(line)) if _fits(line) else set() for line in after]
    start = 0
    for line in filter(is_code, filter(_fits, before[:_PAIRED_LINES])):
        own = set(TOKEN.findall(line))
        near = tokens[start : start + _PAIRING_REACH]
        shares = [2 * len(own & other) / (len(own) + len(other)) for other in near]
        if (best := max(shares, default=0)) > _PAIRING_SHARE:
            start += shares.index(best) + 1
            if squeeze(line) not in kept:
                yield line, start - 1


def _choose(traces: list[Trace]) -> tuple[Trace, ...]:
    """Edits made in many places first, and only a few examples of each."""
    groups: dict[frozenset[str], list[Trace]] = defaultdict(list)
    for trace in traces:
        before, after = (set(TOKEN.findall(" ".join(side))) for side in (trace.before, trace.after))
        groups[frozenset(before ^ after or before)].append(trace)
    chosen = [
        replace(trace, places=len(group))
        for group in groups.values()
        for trace in (group if len(traces) <= MAX_TRACES // 2 else _spread(group, _EXAMPLES))
    ]
    chosen.sort(key=lambda trace: (-trace.places, not (trace.before and trace.after)))
    return tuple(chosen[:MAX_TRACES])
