"""A store that another program is reading, as a backup or a SQLite browser does."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from memory_engine import Memory
from tests.support.servers import wait_for


@pytest.fixture
def file(tmp_path):
    with Memory(tmp_path / "memory.db") as memory:
        memory.space().learn("The vault opens to the word marmalade")
    return tmp_path / "memory.db"


@pytest.fixture
def reader(file, monkeypatch):
    # So that a write which waits for the reader outlasts the tests' time limit.
    monkeypatch.setattr("memory_engine.store.connection.BUSY_SECONDS", 3600)
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM glyphs").fetchall()
        yield connection


def stored_record(reader):
    return reader.execute("SELECT record FROM glyphs").fetchall()[0][0]


def on_disk(file):
    return b"".join(each.read_bytes() for each in file.parent.glob("memory.db*"))


def forget_and_teach(memory):
    space = memory.space()
    assert space.forget([space.glyphs()[0].id]) == 1
    space.learn("Keep cents")
    assert [glyph.text for glyph in space.glyphs()] == ["Keep cents"]


def test_writes_pass_a_reader_and_reach_the_file_when_it_lets_go(file, reader, tmp_path):
    secret = stored_record(reader)
    with Memory(file) as memory:
        forget_and_teach(memory)
        assert stored_record(reader) == secret
        reader.execute("COMMIT")
        wait_for(lambda: not file.with_name("memory.db-wal").stat().st_size, "the checkpoint", 10)
        assert secret not in on_disk(file)
        with Memory(shutil.copy(file, tmp_path / "copy.db")) as copy:
            assert [glyph.text for glyph in copy.space().glyphs()] == ["Keep cents"]


def test_the_next_command_erases_what_a_reader_kept_an_earlier_one_from_erasing(file, reader):
    secret = stored_record(reader)
    with Memory(file) as memory:
        forget_and_teach(memory)
    reader.execute("COMMIT")
    with Memory(file):
        assert secret not in on_disk(file)


def test_with_no_reader_forgetting_erases_at_once(file):
    with closing(sqlite3.connect(file)) as connection:
        secret = stored_record(connection)
    assert secret in on_disk(file)
    with Memory(file) as memory:
        forget_and_teach(memory)
        assert secret not in on_disk(file)
