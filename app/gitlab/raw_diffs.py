"""A merge request's diff as git writes it, which GitLab's limits do not cut."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from app.gitlab.merge_request import MergeRequest
from memory_engine import FileDiff, parse_diff

MAX_BYTES = 100_000_000
MAX_FILE_BYTES = 5_000_000

_NEXT_FILE = b"\ndiff --git "


def raw_files(request: MergeRequest) -> Iterator[FileDiff]:
    """One at a time, as they arrive. Raises `TooLargeError` past `MAX_BYTES`."""
    for part in _parts(request.gitlab.stream(f"{request.api}/raw_diffs", MAX_BYTES)):
        if len(part) <= MAX_FILE_BYTES:
            yield from parse_diff(part)
            continue
        header = part.partition(b"\n--- ")[0]
        for file in parse_diff(header):
            yield replace(file, unreadable=file.unreadable or "too large")


def _parts(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each file's diff. The middle of one over `MAX_FILE_BYTES` is dropped."""
    part = bytearray()
    for chunk in chunks:
        searched = max(len(part) - len(_NEXT_FILE), 0)
        part += chunk
        while (end := part.find(_NEXT_FILE, searched)) >= 0:
            yield bytes(part[: end + 1])
            del part[: end + 1]
            searched = 0
        del part[MAX_FILE_BYTES : -len(_NEXT_FILE)]
    yield bytes(part)
