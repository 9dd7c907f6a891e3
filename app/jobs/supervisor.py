"""Keep a worker process running beside the HTTP process, and replace one that hangs.

The worker's standard input carries the settings, then a command a line, and its end tells the
worker that its parent is gone. A second pipe carries the worker's reports back. Nothing can stop
a thread, and a thread in C code can stop all the others, so the limits are enforced from here.
"""

import json
import logging
import math
import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel, SecretStr

from app.jobs.job import Stop
from app.logs import describe
from app.settings import Settings

ADMIT, SAVE, STOP = "admit", "save", "stop"
STOP_SECONDS = 6.5
MAX_PAUSE_SECONDS = 30
START_SECONDS = 120
"""For a worker's imports, before its first report."""
UNHEALTHY_SECONDS = 5

Report = dict[str, float]
"""For how many seconds each job has run, by its id. Sent each second, and as jobs start and end."""

Blame = Callable[[str, Stop], None]
"""Records why the job with this id was stopped."""

log = logging.getLogger(__name__)


def silence_limit(settings: Settings) -> int:
    """The seconds without a report after which a worker is replaced."""
    return math.ceil(max(settings.takeover_seconds, UNHEALTHY_SECONDS))


class WorkerProcess:
    def __init__(self, module: str) -> None:
        # The worker must import the same `app` as this process, not one in the working folder.
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        # Otherwise glibc gives each thread an arena, which keeps what a large review has freed.
        environment.setdefault("MALLOC_ARENA_MAX", "2")
        self._reports, theirs = os.pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(theirs)],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=environment,
            pass_fds=[theirs],
        )
        os.close(theirs)
        assert self.process.stdin
        self._commands = self.process.stdin
        # A hung worker reads nothing, and a full pipe must not hold up a webhook.
        os.set_blocking(self._commands.fileno(), False)
        self._unread = b""

    def send(self, line: str) -> None:
        if not self._commands.closed:
            with suppress(BrokenPipeError):
                self._commands.write(f"{line}\n".encode())

    def read(self) -> Report | None:
        """The latest report, or None after a second without one. EOFError once it has ended."""
        while b"\n" not in self._unread:
            # Not `select.select`, which refuses the high descriptors of a busy server.
            poll = select.poll()
            poll.register(self._reports, select.POLLIN)
            if not poll.poll(1000):
                return None
            if not (received := os.read(self._reports, 1 << 16)):
                raise EOFError
            self._unread += received
        *_, line, self._unread = self._unread.split(b"\n")
        report: Report = json.loads(line)
        return report

    def close(self) -> None:
        self._commands.close()
        os.close(self._reports)


class Supervisor:
    def __init__(self, settings: Settings, module: str) -> None:
        self._module = module
        self._settings = settings
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self._heard_at: float | None = None
        self.restarts = 0
        # The worker imports its modules, then waits for `start`.
        self._worker = WorkerProcess(module)

    @property
    def silent_seconds(self) -> float:
        """Since any worker last reported. 0 while the first one is starting."""
        return 0 if self._heard_at is None else time.monotonic() - self._heard_at

    def start(self, blame: Blame) -> None:
        """Call when the databases are ready."""
        self._configure()
        threading.Thread(
            target=self._supervise, args=[blame], name="supervisor", daemon=True
        ).start()

    def send(self, line: str) -> None:
        with self._lock:
            self._worker.send(line)

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
            self._worker.send(STOP)
        process = self._worker.process
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            log.error("The worker did not stop in time, so its last snapshot may be missing.")
        process.kill()
        process.communicate()

    def _configure(self) -> None:
        self._worker.send(json.dumps(dict(self._settings), default=_plain))

    def _supervise(self, blame: Blame) -> None:
        pause = 0.5
        while True:
            started = time.monotonic()
            stop, suspects = self._watch()
            if self._stopping.is_set():
                return
            self._heard_at = self._heard_at or started
            self._worker.process.kill()
            status = self._worker.process.wait()
            for job in suspects:
                try:
                    blame(job, stop)
                except Exception as error:  # noqa: BLE001  There must still be a new worker.
                    log.error("%s", describe(error), extra={"job": job})
            # Suspects wait for their next attempt, so the next worker has no cause to end as soon.
            was_steady = suspects or time.monotonic() - started > MAX_PAUSE_SECONDS
            pause = 1 if was_steady else min(pause * 2, MAX_PAUSE_SECONDS)
            log.error("The worker ended with status %d. Restarting it in %d s.", status, pause)
            self._stopping.wait(pause)
            with self._lock:
                if self._stopping.is_set():
                    return
                self._worker.close()
                self._worker = WorkerProcess(self._module)
                self._configure()
                self.restarts += 1

    def _watch(self) -> tuple[Stop, list[str]]:
        """Until the worker has ended or must be ended. Gives why, and the jobs to suspect."""
        running: Report = {}
        limit = self._settings.job_limit_seconds
        # Counted, not read from a clock: if the machine is paused, the worker is not to blame.
        seconds_left = START_SECONDS
        while seconds_left:
            try:
                report = self._worker.read()
            except EOFError:
                was_killed = self._worker.process.wait() < 0
                return "died", list(running) if was_killed else []
            if report is None:
                seconds_left -= 1
                continue
            running, self._heard_at = report, time.monotonic()
            seconds_left = silence_limit(self._settings)
            if late := [job for job in running if running[job] > limit]:
                log.error("Replacing the worker, as a job is over its time", extra={"jobs": late})
                return "overran", late
        log.error("Replacing the worker, as it is silent", extra={"jobs": list(running)})
        return "froze", list(running)


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return dict(value)
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)
