"""Fetches what a partial clone lacks in batches, where git would fetch once for each commit."""

import os
from collections.abc import Callable, Iterable, Sequence

from memory_engine.errors import PrecedentError

BATCH_COMMITS = 1_000

Run = Callable[..., bytes]

_MISSING = ("rev-list", "--objects", "--no-object-names", "--missing=print", "--stdin")
# As git's own fetch of a missing object.
_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--stdin", "--filter=blob:none"),
    *("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc"),
)


def prefetch(run: Run, remote: str, commits: Sequence[str], only: Sequence[str] = ()) -> None:
    """The trees and files that the first-parent diffs of these commits need."""
    if os.environ.get("GIT_NO_LAZY_FETCH", "0") != "0":
        return
    for start in range(0, len(commits), BATCH_COMMITS):
        batch = _lines(commits[start : start + BATCH_COMMITS])
        log = ("log", "--no-walk", "--stdin")
        with_parents = _lines(run(*log, "--format=%H %P", stdin=batch).decode().split())
        _fetch(run, remote, _missing(run, with_parents, "--filter=blob:none"))
        if missing := _missing(run, with_parents):
            raw = ("--raw", "--root", "--no-abbrev", "--no-renames", "--diff-merges=first-parent")
            changed = run(*log, "--format=", *raw, *only, stdin=batch)
            _fetch(run, remote, missing.intersection(changed.decode(errors="replace").split()))


def _missing(run: Run, commits: str, *options: str) -> set[str]:
    listed = run(*_MISSING, "--no-walk", *options, stdin=commits).decode().split()
    return {name[1:] for name in listed if name.startswith("?")}


def _fetch(run: Run, remote: str, objects: set[str]) -> None:
    if not objects:
        return
    try:
        run(*_FETCH, "--", remote, stdin=_lines(objects))
    except PrecedentError as error:
        cause = f"This partial clone lacks old files, and could not fetch them from {remote}."
        raise PrecedentError(f"{cause} {error}") from None


def _lines(names: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in names)
