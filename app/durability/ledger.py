"""How far the local store and the bucket agree. The worker writes it; the HTTP process reads it.

It is a table in the store's own file, so that neither can be lost or replaced without the other.
"""

from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.dialects.sqlite import insert

from memory_engine.store.connection import create_tables

_STATUS = ""

_table = sa.Table(
    "snapshot_ledger",
    sa.MetaData(),
    sa.Column("space", sa.Text, primary_key=True),
    sa.Column("value", sa.JSON, nullable=False),
)


class Position(BaseModel):
    """The store holds a space's snapshots up to `number`, and they hold it up to `revision`."""

    number: int = -1
    size: int = 0
    """Of that snapshot, to tell it from one with the same number in another bucket."""
    revision: int = 0


class SnapshotStatus(BaseModel):
    restored: bool = False
    saved_at: float | None = None
    error: str | None = None
    failed_at: float | None = None
    damaged: list[str] = []
    """Copies, in the bucket, of snapshots that could not be read."""


class Ledger:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        create_tables(engine, _table.metadata)

    def positions(self) -> dict[str, Position]:
        with self._engine.connect() as connection:
            rows = connection.execute(_table.select().where(_table.c.space != _STATUS)).all()
        return {space: Position(**value) for space, value in rows}

    def position(self, space: str) -> Position:
        return Position(**self._get(space))

    def set_position(self, space: str, position: Position) -> None:
        self._set(space, position)

    def status(self) -> SnapshotStatus:
        return SnapshotStatus(**self._get(_STATUS))

    def update_status(self, **changes: Any) -> None:
        status = self.status()
        if (changed := status.model_copy(update=changes)) != status:
            self._set(_STATUS, changed)

    def _get(self, space: str) -> dict[str, Any]:
        with self._engine.connect() as connection:
            return connection.scalar(sa.select(_table.c.value).where(_table.c.space == space)) or {}

    def _set(self, space: str, model: BaseModel) -> None:
        row = {"space": space, "value": model.model_dump()}
        with self._engine.begin() as connection:
            connection.execute(insert(_table).values(row).on_conflict_do_update(set_=row))
