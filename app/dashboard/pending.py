"""Holds an uploaded file while its preview waits for an answer."""

import secrets
import threading
from dataclasses import dataclass
from typing import IO

from app.routes.uploads import Mode

WAIT_MINUTES = 15


@dataclass(frozen=True)
class Upload:
    file: IO[bytes]
    """A named temporary file, which closing deletes."""
    project: str
    mode: Mode


class Pending:
    """One at a time, since the temporary folder may be RAM."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._key = ""
        self._held: tuple[Upload, threading.Timer] | None = None

    def hold(self, upload: Upload) -> str:
        """Gives the key that takes it."""
        key = secrets.token_urlsafe()
        timer = threading.Timer(60 * WAIT_MINUTES, self.drop, [key])
        timer.daemon = True
        with self._lock:
            self.drop(self._key)
            self._key, self._held = key, (upload, timer)
            timer.start()
        return key

    def take(self, key: str) -> Upload | None:
        with self._lock:
            if key != self._key or not self._held:
                return None
            (upload, timer), self._held = self._held, None
        timer.cancel()
        return upload

    def drop(self, key: str) -> None:
        if upload := self.take(key):
            upload.file.close()
