"""Stores from elsewhere: read whole, or refused with the cause."""

import contextlib
import gzip
import random
import shutil
import sqlite3
import tracemalloc
import zlib
from pathlib import Path

import msgspec
import pytest

from memory_engine import Glyph, Link, Memory, Outcome, PrecedentError, TooLargeError
from memory_engine.code.footprint import Footprint
from memory_engine.memory import engine_of
from memory_engine.scanner.stored import replace_files
from memory_engine.store.bulk import merge_staged
from memory_engine.store.lines import read_lines
from memory_engine.store.records import (
    PART_BYTES,
    PART_RECORDS,
    Contents,
    Mark,
    Record,
    ScannedFile,
)
from memory_engine.store.rows import parts
from memory_engine.store.transfer import open_store, read_store, write_lines
from tests.support.repos import change_of


@pytest.fixture
def store(memory, space):
    """Copied while it is open, as a user would."""
    space.describe("group/shop", "https://gitlab.example.test/group/shop")
    lesson = space.learn("Деньги — в копейках\u2028", bad="float(x)", path="*.py")
    space.learn_changes([change_of("a.py", "log(dump(x))\n", "log(x.id)\n", "Fix the log")])
    replace_files(space, {"a.py": ("1", [Glyph("a.py::f", "symbol", "def f(): pass")])})
    space.record([Outcome("!1:abc", "accepted", 5.0, (lesson.id,))])
    space.forget([space.learn("Gone").id])
    return Path(engine_of(memory).url.database).read_bytes()


@pytest.fixture
def export(store, space):
    return b"".join(write_lines([space.contents()]))


@pytest.fixture
def read(tmp_path):
    def read(data, *statements, **options):
        file = tmp_path / "upload"
        file.write_bytes(data)
        if statements:
            with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as database:
                for statement in statements:
                    database.execute(*([statement] if isinstance(statement, str) else statement))
        return read_store(file, **options)

    return read


def lines(spaces):
    return sorted(write_lines(spaces))


def test_every_form_of_a_store_reads_back_whole(read, store, export, space):
    saved_on_windows = export.decode().replace("\n", "\r\n").encode("utf-16")
    for data in (store, gzip.compress(store), export, gzip.compress(export), saved_on_windows):
        assert lines(read(data)) == lines([space.contents()])
        assert read(data)[0].project == "group/shop"


def test_a_large_space_streams_in_parts_with_its_marks_last(memory, space):
    glyphs = (Glyph(str(number), "lesson", "A rule") for number in range(PART_RECORDS + 1))
    space.merge(Contents(records=tuple(Record.written(glyph, 1.0) for glyph in glyphs)))
    space.set_mark("reached", 7)
    for written in (parts(engine_of(memory), space.name), [space.contents()]):
        read = list(read_lines(line.decode() for line in write_lines(written)))
        assert [len(part.records) for part in read if part.records] == [PART_RECORDS, 1]
        assert [part for part in read if part.marks] == read[-1:]


def test_damage_is_named(read, store, export):
    for data, cause in [
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"\x89PNG not a store", "neither a SQLite database nor an export"),
        (store[: len(store) // 2], "truncated"),
        (store[:-100], "truncated"),
        (gzip.compress(store)[:-20], "truncated"),
        (export[: export.rindex(b"{")], "truncated"),
        (export.replace(b'"kind":"lesson"', b'"kind":7'), r"Line \d+ .*kind"),
        (export.replace(b'"precedent":', b'"precedent":9'), "newer format"),
    ]:
        with pytest.raises(PrecedentError, match=cause):
            read(data)


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (["UPDATE alembic_version SET version_num = '0099'"], "newer format"),
        (["PRAGMA user_version = 99"], "newer format"),
        (["UPDATE glyphs SET record = x'00'"], "a row of glyphs is invalid"),
        (["UPDATE marks SET record = 5"], "wrong type"),
        (["DROP TABLE marks", "CREATE VIEW marks AS SELECT 1 space, 2 record"], "neither"),
    ],
)
def test_a_tampered_store_is_refused(read, store, statements, cause):
    with pytest.raises(PrecedentError, match=cause):
        read(store, *statements)


def test_a_database_copied_before_its_tables_were_written_is_refused(read):
    with pytest.raises(PrecedentError, match="copied while open"):
        read(b"", "PRAGMA journal_mode = WAL")


def test_limits_hold_after_unpacking(read, store):
    with pytest.raises(TooLargeError, match="1,000,000 bytes after gunzip"):
        read(gzip.compress(b" " * 2_000_000), limit=1_000_000)
    bomb = ("UPDATE glyphs SET record = ?", [zlib.compress(b" " * 2_000_000)])
    with pytest.raises(TooLargeError, match="of text"):
        read(store, bomb, limit=1_000_000)


def change(**footprint):
    return Record.written(Glyph("abcdef0", "change", "Add", footprint=Footprint(**footprint)), 1.0)


HUGE = {
    "mark": lambda: ("marks", Mark("held", [[]] * 1_000_000, 1.0)),
    "dense mark": lambda: ("marks", Mark("held", [[]] * 600_000, 1.0)),
    "dense paths": lambda: ("records", change(paths=("ab",) * 1_000_000)),
    "project": lambda: ("marks", Mark("project", "x" * 100_000, 1.0)),
    "outcome": lambda: ("outcomes", Outcome("!1:a", "raised", 1.0, ("ab",) * 500_000)),
    "digest": lambda: ("files", ScannedFile("a.py", "x" * 1_000_000, 1.0)),
    "links": lambda: (
        "records",
        Record(Glyph("a", "lesson", "A rule", links=(Link("ab", "cd"),) * 800_000), {}),
    ),
    "paths": lambda: ("records", change(paths=("ab",) * 2_000_000)),
    "one path": lambda: ("records", change(paths=("x" * 1_000_000,))),
    "one word": lambda: ("records", change(words={"x" * 1_000_000: 1})),
}


@pytest.mark.parametrize("form", ["lines", "database"])
@pytest.mark.parametrize("kind", HUGE)
def test_a_huge_value_is_refused_before_it_is_decoded(read, store, kind, form):
    part, value = HUGE[kind]()
    if form == "lines":
        sent = [gzip.compress(b"".join(write_lines([Contents("local", **{part: (value,)})])), 1)]
    elif part == "records":
        sent = [store, ("UPDATE glyphs SET record = ? WHERE rowid = 1", [value.pack()])]
    else:
        statement = f"UPDATE {part} SET record = ? WHERE rowid = 1"
        sent = [store, (statement, [msgspec.json.encode(value)])]
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match=r"over (the limit of )?[\d,]+ [a-z]+"):
            read(*sent, limit=None)
        assert tracemalloc.get_traced_memory()[1] < 30 * 2**20
    finally:
        tracemalloc.stop()


def test_endless_lines_and_rows_are_refused(read, store, export):
    with pytest.raises(TooLargeError, match="Line 1 is over the limit of 33,554,432 bytes"):
        read(gzip.compress(b"x" * 2**20, 1) * 5_000, limit=None)
    with pytest.raises(TooLargeError, match="500,000 rows or lines"):
        read(gzip.compress(b"\n" * 600_000 + export))
    with pytest.raises(TooLargeError, match="33,554,432 bytes"):
        read(store, "UPDATE marks SET record = zeroblob(34000000) WHERE rowid = 1")
    with pytest.raises(TooLargeError, match="8,388,608 bytes"):
        glia_store(read, ("a_f", "a.py", "x" * 9_000_000, 1))
    with pytest.raises(TooLargeError, match="10,000 spaces"):
        read(b"".join(write_lines(Contents(f"s{number}") for number in range(10_001))))


def test_a_first_commit_of_millions_of_lines_is_no_huge_value(read):
    paths = tuple(f"drivers/{number}.c" for number in range(2_000))
    record = change(paths=paths, added=(bytes(4_000),) * 2_000, removed=(b"",) * 2_000)
    (contents,) = read(b"".join(write_lines([Contents("local", (record,))])))
    assert contents.records == (record,)


def test_a_store_is_never_whole_in_ram(memory, tmp_path):
    glyphs = (Glyph(str(number), "lesson", f"{number} " * 4_000) for number in range(1_500))
    file = tmp_path / "large.jsonl"
    with file.open("wb") as stream:
        stream.writelines(write_lines(Contents("a", (Record.written(g, 1.0),)) for g in glyphs))
    tracemalloc.start()
    try:
        with open_store(file) as staged:
            done = merge_staged(
                engine_of(memory), staged, {"a": staged.spaces}, lambda _, part: part
            )
        exported = sum(map(len, write_lines(parts(engine_of(memory), "a"))))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (done["a"].added, exported) == (1_500, file.stat().st_size)
    assert peak < 6 * PART_BYTES < exported / 2


def test_what_a_store_says_is_checked_too(read, export):
    secret = b"glpat-" + b"a1" * 10
    (contents,) = read(export.replace(b"float(x)", secret).replace(b"log(x.id)", secret))
    assert secret.decode() not in str(contents)
    with pytest.raises(PrecedentError, match="http or https"):
        read(export.replace(b'"bad":"', b'"url":"javascript:alert(1)","bad":"'))


def test_no_mutation_of_a_store_crashes_the_reader_or_the_memory(read, store, export, memory):
    rng, accepted = random.Random(1), 0
    change = change_of("b.py", "", "log(dump(y))\n")
    for number, original in enumerate([store, export] * 150):
        data = bytearray(original)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            while not data[at]:
                at = rng.randrange(len(data))
            data[at] = rng.choice([rng.randrange(256), *b"9A-"])
        try:
            spaces = read(data)
        except PrecedentError:
            continue
        accepted += 1
        target = memory.space(str(number))
        for contents in spaces:
            target.merge(contents)
        target.examine(change)
        target.recall("log")
    assert 0 < accepted < 300


def glia_store(read, *rows):
    columns = "id, source, content, magnitude, created_at"
    tables = [f"CREATE TABLE glyphs ({columns})", "CREATE TABLE substrate_regions (id)"]
    return read(b"", *tables, *(("INSERT INTO glyphs VALUES (?, ?, ?, ?, 9)", row) for row in rows))


def test_glia_lessons_are_told_from_scanned_rows(read, space):
    (contents,) = glia_store(
        read,
        ("ledger_post", "src\\ledger.py", "Post an entry.", 1),
        ("whole_cents", "src/ledger.py", "Keep cents.", 1),
        ("cents", "src/ledger.py", "Keep cents.", 1),
        ("old", "", "Forgotten.", 0),
        ("file_glia", "glia.env", "ANYTHING=private", 1),
    )
    space.merge(contents)
    assert {(glyph.kind, glyph.text, glyph.path) for glyph in space.glyphs()} == {
        ("lesson", "Keep cents.", None),
        ("symbol", "Post an entry.", "src/ledger.py"),
    }
    replace_files(space, {"src/ledger.py": ("1", [])})
    assert space.counts() == {"lesson": 1}


def test_real_glia_stores_give_their_five_lessons_once(shared_data, tmp_path):
    for name in ("glia-0.3.0.db", "glia-0.6.2.db"):
        (contents,) = read_store(shutil.copy(shared_data / "glia-stores" / name, tmp_path))
        with Memory() as memory:
            memory.space().merge(contents)
            texts = [glyph.text for glyph in memory.space().glyphs(kinds=["lesson"])]
        assert len(texts) == len(set(texts)) == 5
        assert "Keep money as integer cents; floats lost a cent on partial refunds." in texts


def test_a_write_that_nothing_could_follow_is_refused(read):
    record = Record.written(Glyph("one", "lesson", "A rule"), 1e11)
    with pytest.raises(PrecedentError, match="centuries ahead"):
        read(b"".join(write_lines([Contents("local", (record,))])))


def test_text_that_redaction_takes_over_the_limit_is_refused_before_it_is_stored(space):
    with pytest.raises(TooLargeError):
        space.learn("A rule", bad="://u:abc@".ljust(100_000, "x"))
