"""Makes a repository's commits into records, ready to be stored.

That is half the work of learning, so for a long history a second process runs this module. It is
not started by multiprocessing, which would import from the folder being learned.
"""

import gc
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from memory_engine.code.change import Change
from memory_engine.code.git import PIPE_BYTES, Repository
from memory_engine.errors import PrecedentError
from memory_engine.store.records import Record
from memory_engine.store.writes import change_record

LONG_HISTORY = 500
"""Commits. Fewer save less time than a process takes to start."""


class CommitRecord(NamedTuple):
    record: Record
    encodings: dict[str, str]
    """What each of its files that are not Unicode was read as."""


def records_of(repository: Repository, commits: Sequence[str]) -> Iterator[CommitRecord]:
    if len(commits) < LONG_HISTORY:
        return map(_record_of, repository.changes_of(commits))
    return _from_second_process(repository, commits)


def messages_of(repository: Repository, commits: Sequence[str]) -> Iterator[Record]:
    """For commits that were learned before: the merge requests and reasons that they may lack."""
    for change in repository.changes_of(commits, diffs=False):
        if change.source or change.from_branch:
            yield change_record(change).without_diff()


def _record_of(change: Change) -> CommitRecord:
    encodings = {file.path: file.encoding for file in change.files if file.encoding}
    return CommitRecord(change_record(change), encodings)


def _from_second_process(repository: Repository, commits: Sequence[str]) -> Iterator[CommitRecord]:
    with tempfile.TemporaryFile() as wanted, tempfile.TemporaryFile() as errors:
        wanted.write(" ".join(commits).encode())
        wanted.seek(0)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, repository.root],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=wanted,
            stdout=subprocess.PIPE,
            stderr=errors,
            pipesize=PIPE_BYTES,
        ) as reader:
            whole_lines = (line for line in reader.stdout or () if line.endswith(b"\n"))
            yield from map(msgspec.json.Decoder(CommitRecord).decode, whole_lines)
        if reader.returncode:
            errors.seek(0)
            cause = errors.read().decode(errors="replace").strip()
            raise PrecedentError(cause or f"Reading commits ended with status {reader.returncode}.")


def _print_records(folder: str) -> None:
    gc.set_threshold(100_000, 20, 100)
    try:
        for change in Repository(folder).changes_of(sys.stdin.read().split()):
            sys.stdout.buffer.write(msgspec.json.encode(_record_of(change)) + b"\n")
    except PrecedentError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _print_records(sys.argv[1])
