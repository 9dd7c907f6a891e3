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
from memory_engine.space import Space, learn_records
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


def mend_known(
    space: Space, repository: Repository, commits: list[str], known: set[str], *, whole: bool
) -> int:
    """Give known commits the links and reasons that they lack, and count those that gained.

    A mark says how far a long, `whole` history has been read, which spares the next run.
    """
    origin = repository.origin()
    mark = f"messages:{origin.url if origin else ''}"
    read_to = space.mark(mark)
    unread = commits[commits.index(read_to) + 1 :] if read_to in commits else commits
    unread = [commit for commit in unread if commit in known]
    changes = repository.changes_of(unread, diffs=False)
    records = (change_record(c).without_diff() for c in changes if c.source or c.from_branch)
    mended = learn_records(space, records).updated
    if whole and len(unread) >= LONG_HISTORY:
        space.set_mark(mark, commits[-1])
    return mended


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
