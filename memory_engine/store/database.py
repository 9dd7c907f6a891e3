"""Opening a store, and bringing it to the current format."""

import threading
from pathlib import Path

import sqlalchemy as sa

from memory_engine.errors import PrecedentError
from memory_engine.store.checkpoints import commit, start_checkpoints
from memory_engine.store.connection import connect, database_name, lock_schema
from memory_engine.store.merge import mend_stored
from memory_engine.store.rows import Rows
from memory_engine.store.schema import FORMAT, metadata, spaces

_migrating = threading.Lock()  # Alembic keeps its context in a global.


def open_database(place: Path | str) -> sa.Engine:
    """An engine on a SQLite file, made if missing, or on a PostgreSQL URL."""
    engine = connect(place)
    try:
        with engine.connect() as connection:
            tables = sa.inspect(connection).get_table_names()
            found = _stored_format(connection) if "alembic_version" in tables else 0
            if not found and "glyphs" in tables:
                raise PrecedentError(
                    f"{database_name(engine)} is not a Precedent store. Try `precedent import`."
                )
            start_checkpoints(connection)
            if found < FORMAT:
                _upgrade(connection)
    except PrecedentError:
        engine.dispose()
        raise
    return engine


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


def _upgrade(connection: sa.Connection) -> None:
    """All or nothing, and one process at a time. A new store starts in the current format."""
    lock_schema(connection)
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")
    if sa.inspect(connection).has_table("alembic_version"):
        migrate(connection)
        for space in connection.scalars(sa.select(spaces.c.name)).all():
            rows = Rows(connection, space)
            rows.raise_revision()
            mend_stored(rows)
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
