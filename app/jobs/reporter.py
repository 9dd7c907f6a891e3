"""The worker's reports to its supervisor: that it lives, and which jobs are at work."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


class Reporter:
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._lock = threading.RLock()
        self._started: dict[str, float] = {}

    def report(self) -> None:
        # If the supervisor is gone, the worker's standard input ends too, and that ends the worker.
        with self._lock, suppress(BrokenPipeError):
            now = time.monotonic()
            running = {job: round(now - started, 1) for job, started in self._started.items()}
            self._pipe.write(f"{json.dumps(running)}\n".encode())

    @contextmanager
    def running(self, job_id: str) -> Iterator[None]:
        """Reports before the job begins, since it may never let another thread run."""
        with self._lock:
            self._started[job_id] = time.monotonic()
            self.report()
        try:
            yield
        finally:
            with self._lock:
                del self._started[job_id]
                self.report()
