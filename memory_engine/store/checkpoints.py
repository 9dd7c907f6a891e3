"""Moves a SQLite store's write-ahead log into its file, and waits for no reader to do so.

Until then a plain copy of the file lacks the latest writes, and forgotten text is still on disk.
"""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path
from weakref import WeakKeyDictionary

import sqlalchemy as sa

GRACE_MILLISECONDS = 50
"""Enough for a page of one of our own readers."""
RETRY_SECONDS = 0.25


class _Checkpointer:
    """What another connection prevents now, a thread does once that connection lets go."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._retry: threading.Timer | None = None

    def run(self, connection: sqlite3.Connection) -> None:
        with self._lock:
            is_done = _truncate_log(connection, 0 if self._retry else GRACE_MILLISECONDS)
            if not is_done and not self._retry:
                self._schedule()

    def stop(self, _engine: sa.Engine) -> None:
        with self._lock:
            if self._retry:
                self._retry.cancel()
            self._retry = None

    def _schedule(self) -> None:
        self._retry = threading.Timer(RETRY_SECONDS, self._try_again)
        self._retry.daemon = True
        self._retry.start()

    def _try_again(self) -> None:
        with self._lock:
            if self._retry is not threading.current_thread():
                return
            self._retry = None
            try:
                connection = sqlite3.connect(f"{Path(self._file).as_uri()}?mode=rw", uri=True)
            except sqlite3.OperationalError:
                return  # The store has been deleted.
            with closing(connection):
                if not _truncate_log(connection, 0):
                    self._schedule()


_checkpointers: WeakKeyDictionary[sa.Engine, _Checkpointer] = WeakKeyDictionary()


def start_checkpoints(connection: sa.Connection) -> None:
    """Also does the checkpoint that an earlier process had to leave."""
    engine = connection.engine
    if engine.name != "sqlite":
        return
    checkpointer = _checkpointers[engine] = _Checkpointer(str(engine.url.database))
    sa.event.listen(engine, "engine_disposed", checkpointer.stop)
    log = Path(f"{engine.url.database}-wal")
    if log.exists() and log.stat().st_size:
        commit(connection)


def commit(connection: sa.Connection) -> None:
    """Commit, and leave a SQLite store complete by itself as soon as its readers allow."""
    connection.commit()
    driver = connection.connection.driver_connection
    if isinstance(driver, sqlite3.Connection):
        _checkpointers[connection.engine].run(driver)


def _truncate_log(connection: sqlite3.Connection, wait_milliseconds: int) -> bool:
    (usual,) = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute(f"PRAGMA busy_timeout = {wait_milliseconds}").close()
    try:
        is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.DatabaseError:
        return False  # As on a full disk. The write itself is safe in the log.
    finally:
        connection.execute(f"PRAGMA busy_timeout = {usual}").close()
    return not is_busy
