"""The one way to open a database, on SQLite or PostgreSQL: for memory, jobs, runs and caches."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from memory_engine.errors import PrecedentError, StoreError

BUSY_SECONDS = 60
# Without these, a connection that goes silent holds up its work for a quarter of an hour.
_TIMEOUTS = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "10"}
_SCHEMA_LOCK = 0x50524543  # Any number that every instance agrees on.


def connect(place: Path | str, **options: Any) -> sa.Engine:
    """An engine on a SQLite file or a PostgreSQL URL. Its failures are `StoreError`s."""
    url = database_url(place)
    if url.get_backend_name() == "sqlite":
        engine = _sqlite(url, options)
    else:
        engine = sa.create_engine(url, pool_pre_ping=True, **options)

    @sa.event.listens_for(engine, "handle_error")
    def explain(context: sa.engine.ExceptionContext) -> None:
        kind = type(context.sqlalchemy_exception)
        if kind in (sa.exc.OperationalError, sa.exc.DatabaseError) and not context.is_pre_ping:
            raise _unusable(engine, context.original_exception)

    return engine


def database_url(place: Path | str) -> sa.URL:
    if "://" not in str(place):
        return sa.URL.create("sqlite", database=str(Path(place).resolve()))
    try:
        url = sa.make_url(str(place))
    except (sa.exc.ArgumentError, ValueError):
        raise PrecedentError(
            "The database URL is not of the form postgresql://host/name."
        ) from None
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise PrecedentError(f"The database URL must be for PostgreSQL, not {url.drivername}.")
    return url.set(drivername="postgresql+psycopg", query={**_TIMEOUTS, **url.query})


def database_name(engine: sa.Engine) -> object:
    return engine.url.database if engine.name == "sqlite" else engine.url.set(query={})


def create_tables(engine: sa.Engine, metadata: sa.MetaData) -> None:
    """Those that are missing."""
    with engine.connect() as connection:
        if connection.dialect.name == "postgresql":  # A lock needs a transaction.
            connection.execution_options(isolation_level="READ COMMITTED")
        lock_schema(connection)
        metadata.create_all(connection)
        connection.commit()


def lock_schema(connection: sa.Connection) -> None:
    """Until the transaction ends, so that processes which start together take turns."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))


def for_driver(engine: sa.Engine, statement: str) -> str:
    """SQL that both databases read, with `?` for each value, as this one's driver wants it."""
    return statement if engine.name == "sqlite" else statement.replace("?", "%s")


def fetch(engine: sa.Engine, query: str, *values: str) -> list[tuple[Any, ...]]:
    """Straight from the driver: SQLAlchemy would add a fifth to a recall."""
    try:
        with closing(engine.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute(for_driver(engine, query), values)
            return list(cursor.fetchall())
    except engine.dialect.loaded_dbapi.DatabaseError as error:
        raise _unusable(engine, error) from None


def _unusable(engine: sa.Engine, cause: BaseException) -> StoreError:
    return StoreError(f"The store {database_name(engine)} can't be used: {cause}")


def _sqlite(url: sa.URL, options: dict[str, Any]) -> sa.Engine:
    try:
        Path(str(url.database)).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"Can't make the folder of {url.database}: {error.strerror}") from None
    waiting = {"timeout": BUSY_SECONDS}
    engine = sa.create_engine(url, connect_args=waiting, max_overflow=-1, **options)

    @sa.event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute("PRAGMA page_size = 8192")
        # SQLite doesn't wait for a lock on this switch, which two first users can race for.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL").close()
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.execute("PRAGMA synchronous = FULL")
        # Most builds of SQLite otherwise leave deleted text in the file's free pages.
        connection.execute("PRAGMA secure_delete = ON").close()

    return engine
