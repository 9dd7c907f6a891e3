"""Hand waiting jobs to DBOS as their turns come. It is woken, so an idle worker need not poll."""

import threading
import time
from collections.abc import Container

from dbos import DBOS

from app.jobs.queue import JobQueue
from app.jobs.shares import Entry, Shares

LONGEST_SLEEP_SECONDS = 10
SETTLE_SECONDS = 0.02
"""DBOS tells nobody when it has recorded a job's start or end, so the scheduler looks again."""
REST_FACTOR = 4
"""Times as long as a round took. With thousands waiting, rounds would take the GIL from jobs."""


class Scheduler:
    def __init__(self, queue: JobQueue, wake: threading.Event, active: Container[str]) -> None:
        self._queue = queue
        self._wake = wake
        self._active = active
        self._shares = Shares()

    def run(self, worker: str, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._wake.clear()
            started = time.thread_time()
            pause = self._round(worker)
            time.sleep((time.thread_time() - started) * REST_FACTOR)
            self._wake.wait(pause)

    def _round(self, worker: str) -> float:
        """Gives the seconds until the next one."""
        now, entries = time.time(), self._queue.entries()
        starting = self._shares.choose(entries, worker, now)
        for entry in starting:
            self._queue.start(entry)
        # Besides those, DBOS hands itself the jobs of a dead worker.
        starting += [entry for entry in entries if entry.is_chosen and not entry.worker]
        for queue in {entry.queue for entry in starting}:
            DBOS.wake_queue(queue)

        def is_ending(entry: Entry) -> bool:
            return entry.worker == worker and entry.id not in self._active

        if starting or any(map(is_ending, entries)):
            return SETTLE_SECONDS
        waits = [entry.due - now for entry in entries if entry.due > now]
        return min([LONGEST_SLEEP_SECONDS, *waits])
