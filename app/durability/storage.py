"""The service's databases: SQLite files in its data folder, or one PostgreSQL database."""

import fcntl
import os
import uuid
from pathlib import Path

from app.runs import Runs
from app.settings import Settings
from memory_engine import Memory, PrecedentError
from memory_engine.memory import engine_of


def place_of(settings: Settings, file: str) -> Path | str:
    url = settings.database_url
    return url.get_secret_value() if url else settings.data_dir / file


def open_memory(settings: Settings) -> Memory:
    return Memory(place_of(settings, "memory.db"), budget_mb=settings.memory_budget_mb)


def open_runs(settings: Settings, memory: Memory) -> Runs:
    place = engine_of(memory) if settings.database_url else settings.data_dir / "runs.db"
    return Runs(place, secrets=settings.secrets(), retention_days=settings.retention_days)


def has_snapshots(settings: Settings) -> bool:
    """PostgreSQL has backups of its own."""
    return bool(settings.backup_url and not settings.database_url)


def create_data_dir(settings: Settings) -> None:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise PrecedentError(f"PRECEDENT_DATA_DIR cannot be used: {error}") from error


def lock_data_dir(settings: Settings) -> str | None:
    """Become the one worker of the folder until this process ends, and get the folder's id.

    None if another process is its worker.
    """
    descriptor = os.open(settings.data_dir / "worker.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    if not os.fstat(descriptor).st_size:
        os.write(descriptor, uuid.uuid4().hex.encode())
    return os.pread(descriptor, 64, 0).decode()
