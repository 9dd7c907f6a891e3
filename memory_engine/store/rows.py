"""One space's rows, read and written through a connection."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, Generic, Literal, TypeVar

import msgspec
import sqlalchemy as sa

from memory_engine.code.text import storable
from memory_engine.glyph import SCANNED, Glyph, Kind, Outcome
from memory_engine.holographic import encoder
from memory_engine.holographic.encoder import Entry
from memory_engine.store import schema
from memory_engine.store.checkpoints import commit
from memory_engine.store.connection import fetch, for_driver
from memory_engine.store.guard import OPEN, Guard
from memory_engine.store.records import (
    GROUPS_MARK,
    Contents,
    Mark,
    Record,
    ScannedFile,
    Value,
    groups_in,
    in_parts,
)
from memory_engine.store.reverts import Signed, signatures
from memory_engine.store.schema import ACTIVE, FORGOTTEN, KEPT, RETIRED, glyphs

BATCH = 500
_DAY = 86_400
T = TypeVar("T", ScannedFile, Outcome, Mark)
_STREAMED: dict[str, tuple[sa.Table, type[Any]]] = {
    "records": (glyphs, Record),
    "files": (schema.files, ScannedFile),
    "outcomes": (schema.outcomes, Outcome),
}
_REVISION = sa.select(schema.spaces.c.revision).where(schema.spaces.c.name == sa.bindparam("name"))
_RAISE_REVISION = (
    "INSERT INTO spaces (name, revision) VALUES (?, 1) "
    "ON CONFLICT (name) DO UPDATE SET revision = spaces.revision + 1 RETURNING revision"
)
_ENTRY_COLUMNS = "SELECT id, kind, path, created, used, pinned, state, pattern, encoder FROM glyphs"
_ENTRIES = _ENTRY_COLUMNS + " WHERE space = ? AND id IN ({})"


class Rows:
    def __init__(self, connection: sa.Connection, space: str, guard: Guard = OPEN) -> None:
        self.connection = connection
        self.space = space
        self.guard = guard
        self.stamp = 0
        """The revision that writes carry, inside `writing`."""
        self.changed = False
        self.files = Values(self, schema.files, ScannedFile)
        self.outcomes = Values(self, schema.outcomes, Outcome)
        self.marks = Values(self, schema.marks, Mark)

    def revision(self) -> int:
        return self.connection.execute(_REVISION, {"name": self.space}).scalar() or 0

    def raise_revision(self) -> None:
        self.stamp = self.plain(_RAISE_REVISION).scalar_one()

    def restore_revision(self) -> None:
        """Undo `raise_revision` where nothing was written, in a transaction that goes on."""
        self.plain("UPDATE spaces SET revision = revision - 1 WHERE name = ?")
        self.plain("DELETE FROM spaces WHERE name = ? AND revision = 0")

    def groups(self) -> list[str]:
        """The spaces of the groups whose lessons it reads, nearest first."""
        mark = self.marks.get([GROUPS_MARK]).get(GROUPS_MARK)
        return groups_in(mark.value) if mark else []

    def contents(self) -> Contents:
        # Marks say how far work has come, so they are read before all else.
        marks, records = self.marks.since(), tuple(self._records(sa.true()))
        return Contents(self.space, records, self.files.since(), self.outcomes.since(), marks)

    def keys(self, table: sa.Table, since: int = 0) -> list[str]:
        """Of the rows that were written after that revision, in order."""
        select = self.select(table, [table.c[1]], table.c.revision > since)
        return sorted(self.connection.scalars(select))

    def stored(self, table: sa.Table, keys: Sequence[str]) -> list[bytes]:
        select = self.select(table, [table.c.record], table.c[1].in_(keys)).order_by(table.c[1])
        return list(self.connection.scalars(select))

    def records(self, ids: Iterable[str]) -> dict[str, Record]:
        found = (r for batch in _batches(ids) for r in self._records(glyphs.c.id.in_(batch)))
        return {record.glyph.id: record for record in found}

    def scanned_in(self, paths: Iterable[str]) -> dict[str, Record]:
        # The kind is tested here, so that the database has only the path's index to choose.
        found = (r for batch in _batches(paths) for r in self._records(glyphs.c.path.in_(batch)))
        return {record.glyph.id: record for record in found if record.glyph.kind in SCANNED}

    def known(self, ids: Iterable[str], since: int = 0) -> set[str]:
        """Those that are stored, and were written after that revision."""
        found: set[str] = set()
        for batch in _batches(ids):
            # The revision is tested here, so that the database has only the id's index to choose.
            select = self.select(glyphs, list(glyphs.c["id", "revision"]), glyphs.c.id.in_(batch))
            found.update(row.id for row in self.connection.execute(select) if row.revision > since)
        return found

    def states(self, ids: Iterable[str]) -> Iterator[tuple[str, Kind, int]]:
        """The id, kind and state of those that are stored."""
        for batch in _batches(ids):
            columns = list(glyphs.c["id", "kind", "state"])
            select = self.select(glyphs, columns, glyphs.c.id.in_(batch))
            yield from (tuple(row) for row in self.connection.execute(select))

    def ids(
        self,
        kinds: Collection[Kind] = (),
        path: str | None = None,
        prefix: str = "",
        only: Literal["pinned", "retired"] | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> list[str]:
        """Glyphs that aren't forgotten, newest first."""
        # With a path, its index is the one to use.
        kept = KEPT if path is None else glyphs.c.state != FORGOTTEN
        select = self.select(glyphs, [glyphs.c.id], kept)
        if kinds:
            select = select.where(glyphs.c.kind.in_(kinds))
        if path is not None:
            select = select.where(glyphs.c.path == path)
        if prefix:
            select = select.where(glyphs.c.id.startswith(prefix, autoescape=True))
        if only:
            select = select.where(
                glyphs.c.pinned if only == "pinned" else glyphs.c.state == RETIRED
            )
        select = select.order_by(glyphs.c.created.desc(), glyphs.c.id).offset(offset).limit(limit)
        return list(self.connection.scalars(select))

    def change_times(self, times: Iterable[float]) -> dict[str, float]:
        """The time of each change from the first of these seconds to the last."""
        seconds = list(map(int, times))
        within = glyphs.c.created.between(min(seconds), max(seconds) + 1)
        columns = [glyphs.c.id, glyphs.c.created]
        select = self.select(glyphs, columns, KEPT, glyphs.c.kind == "change", within)
        return {row.id: row.created for row in self.connection.execute(select)}

    def signed(self, wanted: Iterable[str]) -> Signed:
        found: Signed = {}
        for batch in _batches(wanted):
            columns = list(glyphs.c["signature", "id", "created"])
            select = self.select(glyphs, columns, glyphs.c.signature.in_(batch))
            for signature, glyph_id, created in self.connection.execute(select):
                found.setdefault(signature, {})[glyph_id] = created
        return found

    def counts(self) -> dict[Kind, int]:
        select = self.select(glyphs, [glyphs.c.kind, sa.func.count()], KEPT)
        return dict(tuple(row) for row in self.connection.execute(select.group_by(glyphs.c.kind)))

    def created_by_day(self, kind: Kind) -> dict[int, int]:
        """How many glyphs date from each day, by the Unix time at which it began."""
        # SQLite may lack floor(), and PostgreSQL can't group by an expression that has parameters.
        day = sa.literal_column(f"round(created / {_DAY} - 0.499999)", sa.Double)
        select = self.select(glyphs, [day, sa.func.count()], KEPT, glyphs.c.kind == kind)
        found = self.connection.execute(select.group_by(day))
        return {int(number) * _DAY: count for number, count in found}

    def written_after(self, revision: int, kind: Kind | None = None) -> list[str]:
        """The ids of the glyphs that have changed since, oldest first."""
        query = "SELECT id, kind FROM glyphs WHERE space = ? AND revision > ? ORDER BY created, id"
        return [row[0] for row in self.plain(query, revision).all() if kind in (None, row[1])]

    def entries(self, ids: Sequence[str]) -> list[Entry]:
        """In the order given. A pattern that is out of date is made anew, and stored."""
        rows = self.plain(_ENTRIES.format(",".join("?" * len(ids))), *ids).all()
        entries, stale = {}, []
        for glyph_id, kind, path, created, used, pinned, state, pattern, version in rows:
            active = state == ACTIVE
            entries[glyph_id] = Entry(glyph_id, kind, path, created, used, pinned, active, pattern)
            if version != encoder.VERSION and state != FORGOTTEN:
                stale.append(glyph_id)
        if stale:
            made = self._encode(stale)
            entries |= {i: entries[i]._replace(pattern=made.get(i, b"")) for i in stale}
        return [entries[glyph_id] for glyph_id in ids]

    def put(self, records: Sequence[Record], *, encoded: bool = True) -> None:
        """Store records as they are. Patterns that aren't made now are made by the next reader."""
        for start in range(0, len(records), BATCH):
            batch = records[start : start + BATCH]
            made = _patterns([record.glyph for record in batch] if encoded else [])
            self.upsert(glyphs, [_columns(record, made.get(record.glyph.id)) for record in batch])

    def _encode(self, ids: Sequence[str]) -> dict[str, bytes]:
        """Rebuild patterns. They are a cache, so the revision stays."""
        revision = self.revision()
        made = _patterns([record.glyph for record in self.records(ids).values()])
        update = glyphs.update().where(
            glyphs.c.space == self.space,
            glyphs.c.id == sa.bindparam("glyph"),
            glyphs.c.revision <= revision,  # A glyph that was written meanwhile keeps its own.
        )
        values = [{"glyph": i, "pattern": p, "encoder": encoder.VERSION} for i, p in made.items()]
        if values:
            self.connection.execute(update, values)
            commit(self.connection)
        return made

    def select(
        self, table: sa.Table, columns: Sequence[Any], *conditions: sa.ColumnElement[bool]
    ) -> sa.Select[*tuple[Any, ...]]:
        return sa.select(*columns).where(table.c.space == self.space, *conditions)

    def upsert(self, table: sa.Table, values: list[dict[str, Any]]) -> None:
        """As plain SQL, since SQLAlchemy would take longer over the rows than the database does."""
        if not values:
            return
        names = ["space", "revision", *values[0]]
        changes = (f"{name} = excluded.{name}" for name in names if not table.c[name].primary_key)
        statement = (
            f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({','.join('?' * len(names))}) "
            f"ON CONFLICT (space, {table.c[1].name}) DO UPDATE SET {', '.join(changes)}"
        )
        rows = [(self.space, self.stamp, *value.values()) for value in values]
        self.connection.exec_driver_sql(for_driver(self.connection.engine, statement), rows)
        self.changed = True

    def plain(self, statement: str, *values: object) -> sa.CursorResult[*tuple[Any, ...]]:
        """Where building a statement would take longer than running it. The space comes first."""
        statement = for_driver(self.connection.engine, statement)
        return self.connection.exec_driver_sql(statement, (self.space, *values))

    def _records(self, condition: sa.ColumnElement[bool]) -> Iterator[Record]:
        for packed in self.connection.scalars(self.select(glyphs, [glyphs.c.record], condition)):
            yield Record.unpack(packed)


class Values(Generic[T]):
    """A table that holds one small JSON value for each key."""

    def __init__(self, rows: Rows, table: sa.Table, kind: type[T]) -> None:
        self._rows, self._table = rows, table
        self._kind: type[T] = kind
        self.key = table.c[1]

    def get(self, keys: Iterable[str]) -> dict[str, T]:
        found = (value for batch in _batches(keys) for value in self.where(self.key.in_(batch)))
        return {getattr(value, self.key.name): value for value in found}

    def since(self, revision: int = 0) -> tuple[T, ...]:
        return self.where(self._table.c.revision > revision)

    def where(self, condition: sa.ColumnElement[bool]) -> tuple[T, ...]:
        select = self._rows.select(self._table, [self._table.c.record], condition)
        stored = self._rows.connection.scalars(select)
        return tuple(msgspec.json.decode(value, type=self._kind) for value in stored)

    def put(self, values: Iterable[T]) -> None:
        key = self.key.name
        rows = [{key: getattr(v, key), "record": msgspec.json.encode(v)} for v in values]
        self._rows.upsert(self._table, rows)


@contextmanager
def reading(engine: sa.Engine, space: str) -> Iterator[Rows]:
    with engine.connect() as connection:
        yield Rows(connection, space)


def entries_across(engine: sa.Engine, places: Sequence[tuple[str, str]]) -> list[Entry]:
    """Glyphs in force, each by its space and id, in one query. Stale patterns are left out."""
    if not places:
        return []
    condition = " OR ".join(["(space = ? AND id = ?)"] * len(places))
    found = fetch(engine, f"{_ENTRY_COLUMNS} WHERE {condition}", *chain.from_iterable(places))
    return [
        Entry(glyph_id, kind, path, created, used, bool(pinned), True, bytes(pattern))
        for glyph_id, kind, path, created, used, pinned, state, pattern, version in found
        if state == ACTIVE and version == encoder.VERSION
    ]


def parts(engine: sa.Engine, space: str, since: int = 0) -> Iterator[Contents]:
    """A space's contents a part at a time, with no connection held between parts."""
    return in_parts(_values(engine, space, since))


def _values(engine: sa.Engine, space: str, since: int) -> Iterator[Value]:
    yield Value(space)
    with reading(engine, space) as rows:
        # Marks say how far work has come, so they are read before all else, and given last.
        marks = rows.marks.since(since)
        keys = {part: rows.keys(table, since) for part, (table, _) in _STREAMED.items()}
    for part, (table, kind) in _STREAMED.items():
        for batch in _batches(keys[part]):
            with reading(engine, space) as rows:
                page = rows.stored(table, batch)
            for stored in page:
                text = zlib.decompress(stored) if table is glyphs else stored
                yield Value(space, part, msgspec.json.decode(text, type=kind), len(text))
    for mark in marks:
        yield Value(space, "marks", mark)


@contextmanager
def writing(engine: sa.Engine, space: str, guard: Guard = OPEN) -> Iterator[Rows]:
    """One transaction. Raising the revision comes first, and locks out other writers."""
    guard.check_write(space)
    with engine.connect() as connection:
        rows = Rows(connection, space, guard)
        rows.raise_revision()
        yield rows
        if rows.changed:
            commit(rows.connection)


def _batches(keys: Iterable[str]) -> Iterator[list[str]]:
    # No stored key has a character that the database would refuse.
    listed = [key for key in keys if storable(key) == key]
    return (listed[start : start + BATCH] for start in range(0, len(listed), BATCH))


def _patterns(wanted: Sequence[Glyph]) -> dict[str, bytes]:
    kept = [glyph for glyph in wanted if not glyph.forgotten]
    return dict(zip((g.id for g in kept), encoder.encode(kept), strict=True)) if kept else {}


def _columns(record: Record, pattern: bytes | None) -> dict[str, Any]:
    glyph = record.glyph
    return {
        "id": glyph.id,
        "kind": glyph.kind,
        "state": FORGOTTEN if glyph.forgotten else RETIRED if glyph.retired else ACTIVE,
        "path": glyph.path,
        "created": glyph.created,
        "used": glyph.used,
        "pinned": glyph.pinned,
        "signature": (signatures(glyph) or [None])[0],
        "encoder": 0 if pattern is None else encoder.VERSION,
        "pattern": pattern or b"",
        "record": record.pack(),
    }
