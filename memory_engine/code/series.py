"""Combines several patches to one file into their net change, as `combinediff` does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from memory_engine.code.change import FileDiff, Hunk, Status

OUT_OF_STEP = "it has several patches that don't follow one another"
_MAX_COMPARED_PAIRS = 250_000
"""Of removed and added lines in one block. Comparing them takes quadratic time or more."""


class Patch(NamedTuple):
    file: FileDiff
    old_blob: str = ""
    new_blob: str = ""
    """The starts of git's ids, where the diff has them."""


def net_changes(patches: Sequence[Patch]) -> list[FileDiff]:
    """`git format-patch` writes the oldest patch first, and `git log -p` the newest."""
    files = _in_order(patches)
    if _misfits(files):
        return min(files, _in_order(patches[::-1]), key=_misfits)
    return files


def _misfits(files: list[FileDiff]) -> int:
    return sum(file.unreadable == OUT_OF_STEP for file in files)


def _in_order(patches: Sequence[Patch]) -> list[FileDiff]:
    chains: dict[str, list[Patch]] = {}
    for patch in patches:
        if patch in chains.get(patch.file.path, [])[-1:]:
            continue
        chain = chains.pop(patch.file.old_path, [])
        chain.append(patch)
        if patch.file.path in chains:  # Renamed to a path that an earlier patch has used.
            chain = chains[patch.file.path] + chain
        chains[patch.file.path] = chain
    return [file for chain in chains.values() for file in _net_change(chain)]


def _net_change(chain: list[Patch]) -> Iterator[FileDiff]:
    first, last = chain[0].file, chain[-1].file
    if len(chain) == 1:
        yield first
        return
    hunks = None
    reason = max(patch.file.unreadable for patch in chain)
    if not all(_follows(*pair) for pair in pairwise(chain)):
        reason = OUT_OF_STEP
    elif first.status == "added" and last.status == "deleted":
        return
    elif not reason:
        hunks = _combined([patch.file.hunks for patch in chain])
    old_path, path = first.old_path, last.path
    status: Status = "modified" if old_path == path else "renamed"
    if hunks is None:
        yield FileDiff(old_path, path, status, unreadable=reason or OUT_OF_STEP)
        return
    if first.status == "added":
        old_path, status = path, "added"
    elif last.status == "deleted":
        path, status = old_path, "deleted"
    encoding = max(patch.file.encoding for patch in chain)
    yield FileDiff(old_path, path, status, hunks, encoding=encoding)


def _follows(earlier: Patch, later: Patch) -> bool:
    left, found = earlier.new_blob, later.old_blob
    return (
        earlier.file.path == later.file.old_path
        and (earlier.file.status == "deleted") == (later.file.status == "added")
        and (left.startswith(found) or found.startswith(left))
    )


def _combined(steps: list[tuple[Hunk, ...]]) -> tuple[Hunk, ...] | None:
    """By halves, so that a long series doesn't take quadratic time. None if two steps disagree."""
    if len(steps) == 1:
        return steps[0]
    first, second = _combined(steps[: len(steps) // 2]), _combined(steps[len(steps) // 2 :])
    if first is None or second is None:
        return None
    return _composed(first, second)


def _composed(first: tuple[Hunk, ...], second: tuple[Hunk, ...]) -> tuple[Hunk, ...] | None:
    """Both are laid out by the line numbers of the version between them."""
    between: dict[int, str] = {}
    inserted: dict[int, list[str]] = defaultdict(list)  # Rows that go before a line of `between`.
    sections = {hunk.old_start: hunk.section for hunk in second}
    for hunk in first:
        sections[hunk.new_start] = hunk.section
        for line in hunk.lines():
            if line.mark == "-":
                inserted[line.new].append(f"-{line.text}")
            else:
                between[line.new] = line.mark + line.text
    for hunk in second:
        for line in hunk.lines():
            if line.mark == "+":
                inserted[line.old].append(f"+{line.text}")
                continue
            row = between.setdefault(line.old, f" {line.text}")
            if row[1:] != line.text:
                return None
            if line.mark == "-":
                between[line.old] = "" if row[0] == "+" else f"-{line.text}"
    return tuple(_hunks(between, inserted, sections))


def _hunks(
    between: dict[int, str], inserted: dict[int, list[str]], sections: dict[int, str]
) -> Iterator[Hunk]:
    """A hunk for each run of known lines. An empty row was added and then removed."""
    old_shift = new_shift = 0
    for start in sorted(between.keys() | inserted.keys()):
        if start - 1 in between:
            continue
        end, rows = start, list(inserted.get(start, ()))
        while end in between:
            rows += filter(None, [between[end], *inserted.get(end + 1, ())])
            end += 1
        hunk = Hunk(start + old_shift, start + new_shift, sections.get(start, ""), ())
        old_shift += sum(row[0] != "+" for row in rows) - (end - start)
        new_shift += sum(row[0] != "-" for row in rows) - (end - start)
        hunk = replace(hunk, rows=tuple(_without_undone(rows)))
        if any(row[0] != " " for row in hunk.rows):
            yield hunk


def _without_undone(rows: list[str]) -> Iterator[str]:
    """A line that one patch removes and another puts back has not changed."""
    for is_unchanged, group in groupby(rows, key=lambda row: row[0] == " "):
        block = list(group)
        removed = [row[1:] for row in block if row[0] == "-"]
        added = [row[1:] for row in block if row[0] == "+"]
        if is_unchanged:
            yield from block
        elif removed == added:
            yield from (f" {text}" for text in added)
        elif len(removed) * len(added) > _MAX_COMPARED_PAIRS:
            yield from sorted(block, key=lambda row: row[0] == "+")
        else:
            for tag, a, b, c, d in SequenceMatcher(None, removed, added).get_opcodes():
                if tag == "equal":
                    yield from (f" {text}" for text in added[c:d])
                else:
                    yield from (f"-{text}" for text in removed[a:b])
                    yield from (f"+{text}" for text in added[c:d])
