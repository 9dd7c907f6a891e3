"""The files of a diff that git wrote, read as it arrives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from memory_engine.code.change import FileDiff
from memory_engine.code.diff import parse_diff

MAX_FILE_BYTES = 5_000_000
_BATCH_BYTES = 16_000
"""A smaller diff is parsed whole, which is faster."""

_NEXT_FILE = b"\ndiff --git "


def files_in(chunks: Iterable[bytes]) -> Iterator[FileDiff]:
    """The middle of a file over `MAX_FILE_BYTES` is dropped, and the file is named as too large."""
    pending, searched = bytearray(), 0
    for chunk in chunks:
        pending += chunk
        if len(pending) <= _BATCH_BYTES:
            continue
        if (end := pending.rfind(_NEXT_FILE, searched)) >= 0:
            yield from _parsed(bytes(pending[: end + 1]))
            del pending[: end + 1]
        if len(pending) > MAX_FILE_BYTES + len(_NEXT_FILE):
            pending[MAX_FILE_BYTES : -len(_NEXT_FILE)] = b" "  # So that no header forms at the cut.
        searched = max(len(pending) - len(_NEXT_FILE), 0)
    yield from _parsed(bytes(pending))


def _parsed(batch: bytes) -> Iterator[FileDiff]:
    """Only the first file of a batch can have been cut."""
    first, mark, rest = batch.partition(_NEXT_FILE)
    if len(first) > MAX_FILE_BYTES:
        for file in parse_diff(first.partition(b"\n--- ")[0]):
            yield replace(file, unreadable=file.unreadable or "too large")
        batch = mark + rest
    yield from parse_diff(batch)
