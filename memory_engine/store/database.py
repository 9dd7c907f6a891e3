"""Opening a store, on SQLite or PostgreSQL, and bringing it to the current format."""

import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from memory_engine.errors import PrecedentError, StoreError
from memory_engine.store.schema import FORMAT, metadata

BUSY_SECONDS = 60
# Without these, a connection that goes silent holds up its work for a quarter of an hour.
_PATIENCE = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "10"}
_MIGRATION_LOCK = 0x50524543  # Any number that every instance agrees on.
_migrating = threading.Lock()  # Alembic keeps its context in a global.


def open_database(place: Path | str) -> sa.Engine:
    """An engine on a SQLite file, made if missing, or on a PostgreSQL URL."""
    engine = _postgresql(str(place)) if "://" in str(place) else _sqlite(Path(place))

    @sa.event.listens_for(engine, "handle_error")
    def explain(context: sa.engine.ExceptionContext) -> None:
        kind = type(context.sqlalchemy_exception)
        if kind in (sa.exc.OperationalError, sa.exc.DatabaseError) and not context.is_pre_ping:
            raise _unusable(engine, context.original_exception)

    try:
        with engine.connect() as connection:
            tables = sa.inspect(connection).get_table_names()
            found = _stored_format(connection) if "alembic_version" in tables else 0
            if not found and "glyphs" in tables:
                raise PrecedentError(
                    f"{_name(engine)} is not a Precedent store. Try `precedent import`."
                )
            if found < FORMAT:
                _upgrade(connection)
    except PrecedentError:
        engine.dispose()
        raise
    return engine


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


def _name(engine: sa.Engine) -> object:
    return engine.url.database if engine.name == "sqlite" else engine.url.set(query={})


def _unusable(engine: sa.Engine, cause: BaseException) -> StoreError:
    return StoreError(f"The store {_name(engine)} can't be used: {cause}")


def _stored_format(connection: sa.Connection) -> int:
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if connection.dialect.name != "sqlite":
        return checked_format(revision)
    return checked_format(revision, connection.exec_driver_sql("PRAGMA user_version").scalar_one())


def checked_format(revision: object, user_version: int = 0) -> int:
    """A store's format, from its Alembic revision, unless this release is too old for it."""
    known = {f"{number:04}": number for number in range(1, FORMAT + 1)}
    if user_version > FORMAT or revision not in known:
        raise newer_format(user_version if user_version > FORMAT else f"{revision!s:.40}")
    return known[str(revision)]


def newer_format(found: object) -> PrecedentError:
    return PrecedentError(
        f"This store has a newer format ({found}) than this release reads ({FORMAT}). "
        "Upgrade Precedent."
    )


def _sqlite(file: Path) -> sa.Engine:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"Can't make the folder of {file}: {error.strerror}") from None
    url = sa.URL.create("sqlite", database=str(file.resolve()))
    engine = sa.create_engine(url, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)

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
        # The checkpoint after each write syncs it.
        connection.execute("PRAGMA synchronous = NORMAL")

    return engine


def _postgresql(address: str) -> sa.Engine:
    return sa.create_engine(postgresql_url(address), pool_pre_ping=True)


def postgresql_url(address: str) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        raise PrecedentError(
            "The database URL is not of the form postgresql://host/name."
        ) from None
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise PrecedentError(f"The database URL must be for PostgreSQL, not {url.drivername}.")
    return url.set(drivername="postgresql+psycopg", query={**_PATIENCE, **url.query})


def _upgrade(connection: sa.Connection) -> None:
    """All or nothing, and one process at a time. A new store starts in the current format."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    if sa.inspect(connection).has_table("alembic_version"):
        migrate(connection)
    else:
        metadata.create_all(connection)
        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num TEXT PRIMARY KEY)")
        connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{FORMAT:04}')")
    commit(connection)


def migrate(connection: sa.Connection) -> None:
    """Alembic is slow to import, so only here."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "memory_engine.store:migrations")
    with _migrating:
        command.upgrade(config, "head")


def commit(connection: sa.Connection) -> None:
    """Commit, and leave a SQLite file complete by itself, so that a plain copy holds everything."""
    connection.commit()
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
