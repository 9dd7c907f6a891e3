"""The records of a repository's commits.

Making them is half the work of learning, so for a long history a second process does it, and runs
this module. It isn't multiprocessing's, which would import from the folder being learned.
"""

import gc
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence

import msgspec

from memory_engine.code.git import PIPE_BYTES, Repository
from memory_engine.code.text import decode
from memory_engine.errors import PrecedentError
from memory_engine.store.records import RECORD, Record
from memory_engine.writes import landed

LONG_HISTORY = 500
"""Commits. Fewer save less time than a process takes to start."""


def records_of(repository: Repository, commits: Sequence[str]) -> Iterator[Record]:
    if len(commits) < LONG_HISTORY:
        return map(landed, repository.changes_of(commits))
    return _from_second_process(repository, commits)


def _from_second_process(repository: Repository, commits: Sequence[str]) -> Iterator[Record]:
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
            yield from (RECORD.decode(line) for line in reader.stdout or () if line[-1:] == b"\n")
        if reader.returncode:
            errors.seek(0)
            cause = decode(errors.read()).strip()
            raise PrecedentError(cause or f"Reading commits ended with status {reader.returncode}.")


def _print_records(folder: str) -> None:
    gc.set_threshold(100_000, 20, 100)
    try:
        for change in Repository(folder).changes_of(sys.stdin.read().split()):
            sys.stdout.buffer.write(msgspec.json.encode(landed(change)) + b"\n")
    except PrecedentError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _print_records(sys.argv[1])
