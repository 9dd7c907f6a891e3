"""Keep a worker process running beside the HTTP process.

The worker's standard input joins them. It carries the settings, then a command a line, and its end
tells the worker that its parent is gone.
"""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from pydantic import SecretStr

from app.settings import Settings

SAVE, STOP = "save", "stop"
STOP_SECONDS = 6.5
MAX_PAUSE_SECONDS = 30

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, settings: Settings, module: str) -> None:
        self._module = module
        self._settings = json.dumps(dict(settings), default=_plain)
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self.restarts = 0
        # The worker imports its modules, then waits for `start`.
        self._process = _spawn(self._module)

    def start(self) -> None:
        """Call when the databases are ready."""
        self.send(self._settings)
        threading.Thread(target=self._supervise, name="supervisor", daemon=True).start()

    def send(self, line: str) -> None:
        with self._lock:
            self._write(line)

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
            self._write(STOP)
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            log.error("The worker did not stop in time, so its last snapshot may be missing.")
        self._process.kill()
        self._process.communicate()

    def _supervise(self) -> None:
        pause = 0.5
        while True:
            started = time.monotonic()
            status = self._process.wait()
            if self._stopping.is_set():
                return
            was_steady = time.monotonic() - started > MAX_PAUSE_SECONDS
            pause = 1 if was_steady else min(pause * 2, MAX_PAUSE_SECONDS)
            log.error("The worker ended with status %d. Restarting it in %d s.", status, pause)
            self._stopping.wait(pause)
            with self._lock:
                if self._stopping.is_set():
                    return
                self._process.communicate()
                self._process = _spawn(self._module)
                self._write(self._settings)
                self.restarts += 1

    def _write(self, line: str) -> None:
        pipe = self._process.stdin
        if pipe and not pipe.closed:
            with suppress(BrokenPipeError):
                pipe.write(f"{line}\n".encode())


def _spawn(module: str) -> "subprocess.Popen[bytes]":
    # The worker must import the same `app` as this process, not one in the working folder.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-m", module]
    return subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, env=environment)


def _plain(value: object) -> str:
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)
