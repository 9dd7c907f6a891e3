import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from unittest.mock import Mock

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from memory_engine import Glyph, Memory, PrecedentError, StoreError
from memory_engine.marks import read_rows
from memory_engine.memory import engine_of
from memory_engine.scanner.stored import replace_files
from memory_engine.store.bulk import merge_staged
from memory_engine.store.database import migrate
from memory_engine.store.records import Contents, Mark, Record
from memory_engine.store.rows import BATCH
from memory_engine.store.schema import metadata
from memory_engine.store.staging import staging
from tests.support.repos import change_of

DAY = 86_400


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "a ?#% folder" / "memory.db"
    return request.getfixturevalue("postgres_url")


def test_the_migrations_build_the_schema(place):
    with Memory(place) as memory, engine_of(memory).connect() as connection:
        metadata.drop_all(connection)
        connection.exec_driver_sql("DELETE FROM alembic_version")
        migrate(connection)
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_each_user_of_a_store_sees_the_others_writes(place):
    with Memory(place) as one, Memory(place) as other:
        assert one.space().recall("cents") == []
        lesson = other.space().learn("Keep cents\0\ud800")
        other.space().learn_changes([change_of("a", "x\n", "y\0\n", "Fix")])
        assert [found.text for found in one.space().recall("cents")] == ["Keep cents??"]
        assert one.space().counts() == {"change": 1, "lesson": 1}
        assert one.space().find(lesson.id[:10]) == lesson
        other.space().forget([lesson.id, "\0"])
        assert one.space().recall("cents") == []


def test_writers_that_start_together_lose_nothing(place):
    def work(number):
        with Memory(place) as memory:
            for step in range(5):
                memory.space().learn(f"Rule {number}.{step}")
                memory.space().change_mark("count", lambda count: (count or 0) + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    with Memory(place) as memory:
        assert (memory.space().counts(), memory.space().mark("count")) == ({"lesson": 20}, 20)


def merge_in_bulk(memory, contents, allowed=lambda _, part: part, check=lambda: None):
    with staging(contents, check) as staged:
        targets = {source.name: [source] for source in staged.spaces}
        return merge_staged(engine_of(memory), staged, targets, allowed)


def test_writes_during_a_bulk_merge_neither_wait_nor_get_lost(place):
    with Memory(place) as memory, Memory() as laptop:
        space = memory.space()
        lesson = laptop.space().learn("Keep cents")
        space.merge(laptop.space().contents())
        laptop.space().edit(lesson.id, reason="Floats drift")
        replace_files(laptop.space(), {"a.py": ("1", [Glyph("a.py::old", "symbol", "old")])})

        def write_meanwhile(name, part):
            if name == "other":  # The first space has been joined by now, and not yet written.
                space.edit(lesson.id, pinned=True)
                replace_files(space, {"a.py": ("2", [Glyph("a.py::new", "symbol", "new")])})
            return part

        merge_in_bulk(memory, [laptop.space().contents(), Contents("other")], write_meanwhile)
        assert (space.get(lesson.id).reason, space.get(lesson.id).pinned) == ("Floats drift", True)
        assert [glyph.text for glyph in space.glyphs(kinds=["symbol"])] == ["new"]
        assert list(memory.revisions()) == ["local"]


def test_a_bulk_merge_that_is_stopped_at_any_point_changes_nothing(place):
    record = Record.written(Glyph("one", "lesson", "A rule"), 1.0)
    contents = [Contents(name, (record,), marks=(Mark("a", 1, 1.0),)) for name in "ab"]
    with Memory(place) as memory:
        for steps in count():
            check = Mock(side_effect=[None] * steps + [PrecedentError("Stopped.")])
            with suppress(PrecedentError):
                merge_in_bulk(memory, contents, check=check)
                break
            assert memory.revisions() == {}
        assert steps > 6
        merge_in_bulk(memory, contents)
        assert memory.revisions() == {"a": 1, "b": 1}


def test_patterns_of_another_encoder_are_rebuilt_on_every_page(place):
    names = [f"rule{number}x" for number in range(BATCH + 1)]
    with Memory(place) as memory:
        replace_files(memory.space(), {"a": ("1", [Glyph(n, "doc", "money") for n in names])})
        with engine_of(memory).begin() as connection:
            connection.execute(metadata.tables["glyphs"].update().values(encoder=-1, pattern=b"?"))
    for _ in ("rebuilt", "as stored"):
        with Memory(place) as memory:
            assert {found.id for found in memory.space().recall("money", 2 * BATCH)} == set(names)


def test_changes_are_counted_by_day_and_found_by_their_reverts(place):
    steps = {DAY: ("1", "2"), 2 * DAY - 1: ("3", "4"), 2 * DAY: ("2", "1")}
    with Memory(place) as memory:
        space = memory.space()
        for time, (old, new) in steps.items():
            space.learn_changes([change_of("a.py", f"x = {old}\n", f"x = {new}\n", new, time=time)])
        with read_rows(space) as rows:
            assert rows.created_by_day("change") == {DAY: 2, 2 * DAY: 1}
        assert [glyph.text for glyph in space.glyphs(only="retired")] == ["2"]


def test_a_recall_names_a_store_that_is_damaged(tmp_path):
    with Memory(tmp_path / "memory.db") as memory:
        with closing(sqlite3.connect(tmp_path / "memory.db", isolation_level=None)) as database:
            database.execute("DROP TABLE spaces")
        with pytest.raises(StoreError, match=r"memory\.db can't be used: no such table"):
            memory.space().recall("money")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '0099'", "newer format"),
        ("DROP TABLE alembic_version", "not a Precedent store"),
    ],
)
def test_a_store_that_isnt_ours_to_read_is_left_alone(tmp_path, statement, cause):
    file = tmp_path / "memory.db"
    Memory(file).close()
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(statement)
    before = file.read_bytes()
    with pytest.raises(PrecedentError, match=cause):
        Memory(file)
    assert file.read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database, and long enough to tell.\n" * 9)
    with pytest.raises(StoreError, match=r"notes\.txt.*not a database"):
        Memory(tmp_path / "notes.txt")
