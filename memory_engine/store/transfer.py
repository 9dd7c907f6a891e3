"""Reading a store that came from elsewhere. Nothing in it is trusted until it has been checked."""

import gzip
import json
import sqlite3
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from memory_engine.errors import PrecedentError, StoreError, TooLargeError
from memory_engine.glyph import Outcome
from memory_engine.store import glia
from memory_engine.store.database import checked_format
from memory_engine.store.lines import read_lines, split, write_lines
from memory_engine.store.mending import has_trailer, mended, origin_in
from memory_engine.store.records import LOCAL, Contents, Mark, Record, ScannedFile, whole_spaces
from memory_engine.store.validation import checked_contents

__all__ = ["MAX_BYTES", "read_store", "split", "write_lines"]

MAX_BYTES = 256 * 2**20
"""Of a file, of what it gunzips to, and of the text that it holds."""
MAX_READ_SECONDS = 120

_SQLITE = b"SQLite format 3\0"
_TABLES = {"glyphs": Record, "files": ScannedFile, "outcomes": Outcome, "marks": Mark}


class _Allowance:
    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.left = 2**62 if limit is None else limit

    def spend(self, count: int, when: str = "") -> None:
        self.left -= count
        if self.left < 0:
            raise TooLargeError(
                f"The store is over the limit of {self.limit:,} bytes{when}. "
                "`precedent sync` sends one of any size in parts."
            )


def read_store(file: Path | str, limit: int | None = MAX_BYTES) -> list[Contents]:
    """The spaces of a Precedent or GLIA database or of an export, gzipped or not."""
    file = Path(file)
    try:
        _Allowance(limit).spend(file.stat().st_size)
        if not _start(file).startswith(b"\x1f\x8b"):
            return _read(file, limit)
        with tempfile.TemporaryDirectory(prefix="precedent-") as folder:
            return _read(_gunzipped(file, Path(folder, "store"), _Allowance(limit)), limit)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise PrecedentError(f"Can't read {file}: {error.strerror}.") from None
    except OSError as error:
        raise StoreError(f"Can't unpack the store: {error.strerror}.") from None


def _read(file: Path, limit: int | None) -> list[Contents]:
    start = _start(file)
    if not start:
        raise PrecedentError("The file is empty.")
    if start.startswith(_SQLITE):
        spaces = _read_sqlite(file, _Allowance(limit))
    else:
        # PowerShell saves the output of `precedent export` as UTF-16.
        with file.open(encoding=json.detect_encoding(start)) as lines:
            try:
                spaces = whole_spaces(read_lines(lines))
            except UnicodeError:
                cause = "This is neither a SQLite database nor an export, which is UTF-8."
                raise PrecedentError(cause) from None
    return [_linked(checked_contents(contents)) for contents in spaces]


def _linked(contents: Contents) -> Contents:
    """By its own address, since an upload's marks are dropped and its new space may have none."""
    origin, records = origin_in(contents.marks), []
    for record in contents.records:
        linked = mended(record, origin) if has_trailer(record) else record
        records.append(linked if linked.glyph.url else record)
    return replace(contents, records=tuple(records))


def _start(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(len(_SQLITE))


def _gunzipped(file: Path, target: Path, allowance: _Allowance) -> Path:
    try:
        with gzip.open(file) as packed, target.open("wb") as unpacked:
            while block := packed.read(2**20):
                allowance.spend(len(block), " after gunzip")
                unpacked.write(block)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise PrecedentError(f"The gzip file is truncated or damaged: {error}") from None
    return target


def _read_sqlite(file: Path, allowance: _Allowance) -> list[Contents]:
    # While another program has a database open, its newest rows are in the log beside it.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    deadline = time.monotonic() + MAX_READ_SECONDS
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(allowance.left, MAX_BYTES) + 2**20)
            database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            database.execute("PRAGMA trusted_schema = OFF")
            return _read_tables(database, file.stat().st_size, allowance)
    except (sqlite3.Error, UnicodeError, MemoryError) as error:
        raise PrecedentError(f"The database is truncated or damaged: {error}") from None


def _read_tables(database: sqlite3.Connection, size: int, allowance: _Allowance) -> list[Contents]:
    def one(query: str) -> Any:
        return (database.execute(query).fetchone() or [None])[0]

    if size % one("PRAGMA page_size"):
        raise sqlite3.DatabaseError("it ends inside a page")
    # Views and virtual tables have no pages: reading them would run the file's own queries.
    listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
    tables = {name for (name,) in listed}
    if not tables:
        raise PrecedentError(
            "The database has no tables. If it was copied while open, close its program and copy "
            "it again."
        )
    if tables >= {"glyphs", "substrate_regions"}:
        return [glia.read_glia(_counted(database.execute(glia.QUERY), allowance), LOCAL)]
    if "alembic_version" in tables:
        checked_format(one("SELECT version_num FROM alembic_version"), one("PRAGMA user_version"))
    if not tables >= {"alembic_version", *_TABLES}:
        raise PrecedentError("The database is neither a Precedent store nor a GLIA one.")
    spaces: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {name: [] for name in _TABLES})
    for table in _TABLES:
        for space, stored in database.execute(f"SELECT space, record FROM {table} NOT INDEXED"):
            if not isinstance(space, str) or not isinstance(stored, bytes):
                raise sqlite3.DatabaseError(f"a row of {table} has values of the wrong type")
            spaces[space][table].append(_value(table, stored, allowance))
    return [Contents(name, *map(tuple, held.values())) for name, held in spaces.items()]


def _counted(rows: sqlite3.Cursor, allowance: _Allowance) -> Iterator[tuple[object, ...]]:
    for row in rows:
        allowance.spend(sum(len(value) for value in row if isinstance(value, str | bytes)))
        yield row


def _value(table: str, stored: bytes, allowance: _Allowance) -> Any:
    try:
        if table == "glyphs":
            stored = zlib.decompressobj().decompress(stored, allowance.left + 1)
        allowance.spend(len(stored), " of text")
        return msgspec.json.decode(stored, type=_TABLES[table])
    except (zlib.error, msgspec.DecodeError, RecursionError) as error:
        raise sqlite3.DatabaseError(f"a row of {table} is invalid: {error}") from None
