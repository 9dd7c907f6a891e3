"""Reading a store that came from elsewhere. Nothing in it is trusted until it has been checked."""

import gzip
import io
import json
import os
import sqlite3
import tempfile
import time
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

import msgspec

from memory_engine.errors import PrecedentError, StoreError
from memory_engine.glyph import Outcome
from memory_engine.store import glia, limits
from memory_engine.store.database import checked_format
from memory_engine.store.limits import MAX_BYTES, MAX_FILE_BYTES, MAX_RECORD_BYTES, Allowance
from memory_engine.store.lines import read_lines, write_lines
from memory_engine.store.records import (
    LOCAL,
    Contents,
    Mark,
    Record,
    ScannedFile,
    Value,
    in_parts,
    whole_spaces,
)
from memory_engine.store.staging import Staged, staging
from memory_engine.store.validation import key

__all__ = ["open_store", "read_store", "write_lines"]

MAX_ROW_SECONDS = 120

_BLOCK = 2**20
_SQLITE = b"SQLite format 3\0"
_TABLES = {"glyphs": Record, "files": ScannedFile, "outcomes": Outcome, "marks": Mark}


@contextmanager
def open_store(
    file: Path | str,
    limit: int | None = MAX_BYTES,
    *,
    check: Callable[[], None] = lambda: None,
    consume: bool = False,
) -> Iterator[Staged]:
    """A Precedent or GLIA database or an export, gzipped or not, once all of it is checked.

    `limit` is on its text. With None it may be of any size, but its single values may not.
    `consume` empties the file as soon as it is no longer needed, to make room.
    """

    def release() -> None:
        if consume:
            os.truncate(file, 0)

    parts = _parts(Path(file), limit, check, release)
    with closing(parts), staging(parts, check) as staged:
        release()
        yield staged


def read_store(file: Path | str, limit: int | None = MAX_BYTES) -> list[Contents]:
    """The spaces of `open_store`, whole in RAM."""
    with open_store(file, limit) as staged:
        return whole_spaces(part for space in staged.spaces for part in staged.parts(space))


def _parts(
    file: Path, limit: int | None, check: Callable[[], None], release: Callable[[], None]
) -> Generator[Contents, None, None]:
    file_limit = limit and MAX_FILE_BYTES
    try:
        Allowance(file_limit).spend(file.stat().st_size)
        with file.open("rb") as stream:
            is_packed = stream.read(2) == b"\x1f\x8b"
        when = " after gunzip" if is_packed else ""
        with gzip.open(file) if is_packed else file.open("rb") as stream:
            start = stream.read(len(_SQLITE))
            stream.seek(0)
            if not start:
                raise PrecedentError("The file is empty.")
            if not start.startswith(_SQLITE):
                # PowerShell saves the output of `precedent export` as UTF-16.
                text = io.TextIOWrapper(stream, json.detect_encoding(start))
                yield from read_lines(_lines(text, Allowance(limit, when or " of text"), when))
            elif not is_packed:
                yield from in_parts(_read_sqlite(file, limit))
            else:
                with tempfile.TemporaryDirectory(prefix="precedent-") as folder:
                    _copy(stream, Path(folder, "store"), Allowance(file_limit, when), check)
                    release()
                    yield from in_parts(_read_sqlite(Path(folder, "store"), limit))
    except UnicodeError:
        cause = "This is neither a SQLite database nor an export, which is UTF-8."
        raise PrecedentError(cause) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise PrecedentError(f"The gzip file is truncated or damaged: {error}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise PrecedentError(f"Can't read {file}: {error.strerror}.") from None
    except OSError as error:
        raise StoreError(f"Can't unpack the store: {error.strerror}.") from None


def _lines(text: IO[str], allowance: Allowance, when: str) -> Iterator[bytes]:
    """As UTF-8. A line that is too long is refused before the rest of it is read."""
    for number in count(1):
        blocks, size = [], 0
        while block := text.readline(_BLOCK).encode():
            blocks.append(block)
            size += len(block)
            if size > MAX_RECORD_BYTES:
                raise limits.too_large(f"Line {number}", MAX_RECORD_BYTES, when)
            if block.endswith(b"\n"):
                break
        if not size:
            return
        allowance.spend(size, values=1)
        line = b"".join(blocks)
        blocks.clear()
        limits.check_line(line, f"Line {number}")
        yield line


def _copy(
    source: io.BufferedIOBase, target: Path, allowance: Allowance, check: Callable[[], None]
) -> None:
    with target.open("wb") as copy:
        while block := source.read(_BLOCK):
            check()
            allowance.spend(len(block))
            copy.write(block)


def _read_sqlite(file: Path, limit: int | None) -> Iterator[Value]:
    # While another program has a database open, its newest rows are in the log beside it.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    deadline = time.monotonic() + MAX_ROW_SECONDS
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES)
            database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("BEGIN")  # Every table as of one moment.
            for value in _read_tables(database, file.stat().st_size, Allowance(limit, " of text")):
                yield value
                deadline = time.monotonic() + MAX_ROW_SECONDS
    except sqlite3.DataError:
        raise limits.too_large("A value of the database", MAX_RECORD_BYTES) from None
    except (sqlite3.Error, UnicodeError, MemoryError) as error:
        raise PrecedentError(f"The database is truncated or damaged: {error}") from None


def _read_tables(database: sqlite3.Connection, size: int, allowance: Allowance) -> Iterator[Value]:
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
        yield from glia.read_glia(_counted(database.execute(glia.QUERY), allowance), LOCAL)
        return
    if "alembic_version" in tables:
        checked_format(one("SELECT version_num FROM alembic_version"), one("PRAGMA user_version"))
    if not tables >= {"alembic_version", *_TABLES}:
        raise PrecedentError("The database is neither a Precedent store nor a GLIA one.")
    for table in _TABLES:
        for space, stored in database.execute(f"SELECT space, record FROM {table} NOT INDEXED"):
            if not isinstance(space, str) or not isinstance(stored, bytes):
                raise sqlite3.DatabaseError(f"a row of {table} has values of the wrong type")
            yield _value(key(space, "space"), table, stored, allowance)


def _counted(rows: sqlite3.Cursor, allowance: Allowance) -> Iterator[tuple[object, ...]]:
    for row in rows:
        size = sum(len(value) for value in row if isinstance(value, str | bytes))
        if size > limits.MAX_ITEM_BYTES:
            raise limits.too_large("A row of glyphs", limits.MAX_ITEM_BYTES, " for an item")
        allowance.spend(size, values=1)
        yield row


def _value(space: str, table: str, stored: bytes, allowance: Allowance) -> Value:
    name = f"A row of {table}"
    try:
        if table == "glyphs":
            stored = zlib.decompressobj().decompress(stored, MAX_RECORD_BYTES + 1)
            limits.check_record(stored, name)
        else:
            limits.check_value(len(stored), name)
        limits.check_elements(stored, name)
        allowance.spend(len(stored), values=1)
        value = msgspec.json.decode(stored, type=_TABLES[table])
    except (zlib.error, msgspec.DecodeError, RecursionError) as error:
        raise sqlite3.DatabaseError(f"a row of {table} is invalid: {error}") from None
    return Value(space, "records" if table == "glyphs" else table, value, len(stored))
