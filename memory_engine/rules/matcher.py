"""Runs ast-grep rules in another process.

Rules are untrusted. In this process, a slow one could not be stopped, a panic would end the
service, and parsing would hold the GIL.
"""

import atexit
import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from memory_engine.code.text import storable
from memory_engine.glyph import Rule

RULE_SECONDS = 3.0
"""For one rule on one file."""
_PARSE_SECONDS = 30.0
_SCRIPT = Path(__file__).with_name("match_process.py")


class Span(NamedTuple):
    """A match, as offsets in characters."""

    start: int
    end: int
    replacement: str | None = None


class Failure(NamedTuple):
    reason: str
    is_fatal: bool = False
    """It cost time or a process, so the rule should not be tried on further files."""


class _Process:
    def __init__(self) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        command = [sys.executable, "-P", str(_SCRIPT)]
        self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere)
        self._buffer = b""

    def send(self, request: object) -> None:
        assert self._child.stdin
        self._child.stdin.write(json.dumps(request).encode() + b"\n")
        self._child.stdin.flush()

    def receive(self, seconds: float) -> Any:
        assert self._child.stdout
        deadline, pipe = time.monotonic() + seconds, self._child.stdout.fileno()
        while b"\n" not in self._buffer:
            waiting = select.poll()
            waiting.register(pipe, select.POLLIN)
            if not waiting.poll(max(deadline - time.monotonic(), 0) * 1000):
                raise TimeoutError
            if not (block := os.read(pipe, 1 << 16)):
                raise BrokenPipeError
            self._buffer += block
        line, _, self._buffer = self._buffer.partition(b"\n")
        return json.loads(line)

    def is_alive(self) -> bool:
        return self._child.poll() is None

    def close(self) -> None:
        self._child.kill()
        with suppress(OSError, ValueError):
            self._child.communicate()


_idle: SimpleQueue[_Process] = SimpleQueue()


def match(text: str, language: str, rules: Sequence[Rule]) -> Iterator[list[Span] | Failure]:
    """One result for each rule, in order. `language` must be one of ast-grep's."""
    done = 0
    while done < len(rules):
        process = _take()
        try:
            process.send([storable(text), language, [(r.config, r.fix) for r in rules[done:]]])
            process.receive(_PARSE_SECONDS)
            while done < len(rules):
                answer = process.receive(RULE_SECONDS)
                done += 1
                if done == len(rules):
                    _idle.put(process)
                yield Failure(answer) if isinstance(answer, str) else [Span(*s) for s in answer]
        except (TimeoutError, BrokenPipeError) as error:
            process.close()
            done += 1
            slow = f"it took over {RULE_SECONDS:g} seconds"
            yield Failure(slow if isinstance(error, TimeoutError) else "it crashed ast-grep", True)
        except GeneratorExit:
            if done < len(rules):
                process.close()
            raise


def _take() -> _Process:
    with suppress(Empty):
        while not (process := _idle.get_nowait()).is_alive():
            process.close()
        return process
    return _Process()


@atexit.register
def _close_idle() -> None:
    with suppress(Empty):
        while True:
            _idle.get_nowait().close()
