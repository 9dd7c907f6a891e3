"""What is kept of a change's diff. Patterns are rebuilt from this, so it holds no vectors."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from memory_engine.code.change import Change
from memory_engine.code.edits import Edit, edits
from memory_engine.code.tokens import TOKEN, checksum, is_code, is_prose, squeeze

MAX_TRACES = 40
MAX_TRACE_LINES = 8
MAX_LINE_LENGTH = 400
MAX_SAMPLE = 300
MAX_WORDS = 1500
MAX_HASHES = 20_000
"""Of each side of a file."""
_EXAMPLES = 3
"""Traces kept of one edit that was made in many places."""
_PAIRING_REACH = 12

_WORD = re.compile(r"[^\W\d]\w{1,79}")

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
    """For each path, the 32-bit little-endian hashes of its changed lines."""
    sample: Annotated[tuple[Code, ...], Meta(max_length=MAX_SAMPLE)] = ()
    """New lines of code. They show what the team goes on accepting."""


def footprint(change: Change) -> Footprint:
    files = [(file.path, list(edits(file))) for file in change.files]
    added = [[line for edit in found for line in edit.after] for _, found in files]
    removed = [[line for edit in found for line in edit.before] for _, found in files]
    old = {line.strip() for lines in removed for line in lines}
    code = (lines for (path, _), lines in zip(files, added, strict=True) if not is_prose(path))
    new = dict.fromkeys(line.strip() for lines in code for line in lines)
    sample = [line for line in new if line not in old and _fits(line) and is_code(line)]
    return Footprint(
        paths=tuple(path for path, _ in files),
        traces=_choose([t for path, found in files for edit in found for t in _traces(path, edit)]),
        words=count_words(change),
        added=tuple(map(_pack, added)),
        removed=tuple(map(_pack, removed)),
        sample=tuple(_spread(sample, MAX_SAMPLE)),
    )


def count_words(change: Change) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for file in change.files:
        rows = [row for hunk in file.hunks for row in (hunk.section, *hunk.rows)]
        counts.update(_WORD.findall("\n".join([file.path, *rows])))
    return dict(counts.most_common(MAX_WORDS) if len(counts) > MAX_WORDS else counts)


def line_hashes(lines: Iterable[str]) -> list[int]:
    """The distinct hashes of lines that aren't blank, whatever their layout."""
    return [checksum(text) for text in dict.fromkeys(map(squeeze, lines)) if text]


def _pack(lines: list[str]) -> bytes:
    hashes = line_hashes(lines)[:MAX_HASHES]
    return struct.pack(f"<{len(hashes)}I", *hashes)


def _fits(line: str) -> bool:
    return len(line) <= MAX_LINE_LENGTH


def _spread(items: Sequence[T], limit: int) -> Sequence[T]:
    if len(items) <= limit:
        return items
    return [items[index * len(items) // limit] for index in range(limit)]


def _traces(path: str, edit: Edit) -> Iterator[Trace]:
    """A small edit whole; of a larger one, each line that was reworded."""
    before = tuple(line for line in edit.before if line.strip())
    after = tuple(line for line in edit.after if line.strip())
    if squeeze("".join(before)) == squeeze("".join(after)):
        return
    if max(len(before), len(after)) <= MAX_TRACE_LINES:
        if all(map(_fits, before + after)):
            above, below = edit.above[:MAX_LINE_LENGTH], edit.below[:MAX_LINE_LENGTH]
            yield Trace(path, edit.new, before, after, above, below)
    elif before and after and not is_prose(path):
        for old, index in _reworded(before, edit.after):
            yield Trace(path, edit.new + index, (old,), (edit.after[index],))


def _reworded(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Pair lines, in order, that share most of their tokens."""
    kept = set(map(squeeze, after))
    tokens = [set(TOKEN.findall(line)) if _fits(line) else set() for line in after]
    start = 0
    for line in before:
        if not _fits(line) or not is_code(line):
            continue
        own = set(TOKEN.findall(line))
        near = tokens[start : start + _PAIRING_REACH]
        shares = [len(own & other) / len(own | other) for other in near]
        if (best := max(shares, default=0)) > 0.55:
            start += shares.index(best) + 1
            if squeeze(line) not in kept:
                yield line, start - 1


def _choose(traces: list[Trace]) -> tuple[Trace, ...]:
    """Code before prose, edits made in many places first, and only a few examples of each."""
    groups: dict[frozenset[str], list[Trace]] = defaultdict(list)
    for trace in traces:
        before, after = (set(TOKEN.findall(" ".join(side))) for side in (trace.before, trace.after))
        groups[frozenset(before ^ after or before)].append(trace)
    chosen = [
        Trace(t.path, max(t.line, 0), t.before, t.after, t.above, t.below, len(group))
        for group in groups.values()
        for t in (group if len(traces) <= MAX_TRACES // 2 else _spread(group, _EXAMPLES))
    ]
    chosen.sort(key=lambda t: (is_prose(t.path), -t.places, not (t.before and t.after)))
    return tuple(chosen[:MAX_TRACES])
