"""The service's databases: SQLite files in its data folder, or one PostgreSQL database."""

import fcntl
import os
import uuid
from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import CreateTable

from app.runs import Runs
from app.settings import Settings
from memory_engine import Memory, PrecedentError
from memory_engine.plumbing import engine_of
from memory_engine.store.database import postgresql_url

_TABLE_LOCK = 0x70726563


def open_memory(settings: Settings) -> Memory:
    url = settings.database_url
    place = url.get_secret_value() if url else settings.data_dir / "memory.db"
    return Memory(place, budget_mb=settings.memory_budget_mb)


def open_runs(settings: Settings, memory: Memory) -> Runs:
    place = engine_of(memory) if settings.database_url else settings.data_dir / "runs.db"
    return Runs(place, secrets=settings.secrets(), retention_days=settings.retention_days)


def job_database_url(settings: Settings, file: str = "jobs.db") -> str:
    if not settings.database_url:
        return f"sqlite:///{settings.data_dir.resolve() / file}"
    url = postgresql_url(settings.database_url.get_secret_value())
    return url.render_as_string(hide_password=False)


def job_engine(settings: Settings, file: str = "jobs.db", **options: Any) -> sa.Engine:
    url = job_database_url(settings, file)
    if settings.database_url:
        return sa.create_engine(url, pool_size=2, pool_pre_ping=True, **options)
    engine = sa.create_engine(url, pool_size=2, connect_args={"timeout": 30}, **options)
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    return engine


def create_table(engine: sa.Engine, table: sa.Table) -> None:
    """Unless it exists. Instances that start together take turns."""
    with engine.connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.execution_options(isolation_level="READ COMMITTED")
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_TABLE_LOCK)))
        connection.execute(CreateTable(table, if_not_exists=True))
        connection.commit()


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
