"""Stores as release 0.1.0 learned them: with trailers, templates and local paths in their text."""

import sqlite3
from contextlib import closing

from msgspec.structs import replace

from memory_engine import Glyph, Memory
from memory_engine.code.footprint import Footprint
from memory_engine.marks import write_rows
from memory_engine.store.records import Record

PROJECT, URL = "group/shop", "https://gitlab.example.test/group/shop"
COMMIT, LANDED = "6c61bf0d87" * 4, 1_700_000_000.0


def old_change(reason, title="Log only ids", commit=COMMIT, at=LANDED):
    glyph = Glyph(commit, "change", title, reason=reason, source=commit[:10], commit=commit)
    glyph = replace(glyph, footprint=Footprint(paths=("pay.js",)), created=at)
    record = Record.written(glyph, at)
    del record.stamps["source"]
    return record


def put_unmended(space, *records):
    with write_rows(space) as rows:
        rows.put(records)


def old_store(file, *records, url=URL):
    with Memory(file) as memory:
        memory.space().describe(url and PROJECT, url)
        put_unmended(memory.space(), *records)
    with closing(sqlite3.connect(file)) as database:
        database.executescript(
            "UPDATE alembic_version SET version_num = '0001'; PRAGMA user_version = 1"
        )
    return file
