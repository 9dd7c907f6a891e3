"""Large stores of real text, built once and kept in the cache folder."""

import hashlib
import shutil
import sqlite3
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memory_engine import Memory
from memory_engine.code.git import Repository
from memory_engine.scanner import scan_files
from memory_engine.store.limits import MAX_BYTES
from memory_engine.store.records import Contents, Record
from memory_engine.store.rows import BATCH
from memory_engine.store.schema import glyphs

GLYPHS = 100_000
COMMITS = 8_000
HISTORY = 5_000
PROJECTS, GLYPHS_PER_PROJECT = 1_000, 100
SPACE = "1"


def python_files() -> Iterator[tuple[str, bytes]]:
    """The source of the installed packages."""
    root = Path(sysconfig.get_path("purelib"))
    for file in sorted(root.rglob("*.py")):
        yield file.relative_to(root).as_posix(), file.read_bytes()


def one_project(cache: Path, repository: Path) -> Path:
    """A repository's history, topped up with code glyphs."""

    def fill(memory: Memory) -> None:
        space, files = memory.space(SPACE), python_files()
        space.learn_changes(Repository(repository).changes("HEAD", COMMITS))
        while sum(space.counts().values()) < GLYPHS and (batch := list(islice(files, 50))):
            scan_files(space, batch)

    return _cached(cache / f"{repository.name}.db", fill)


def many_projects(cache: Path, repository: Path) -> Path:
    """The same glyphs, dealt out to many spaces."""

    def fill(memory: Memory) -> None:
        with Memory(one_project(cache, repository)) as source:
            records = source.space(SPACE).contents().records
        step = len(records) // GLYPHS_PER_PROJECT
        for number in range(PROJECTS):
            share = records[number % step :: step][:GLYPHS_PER_PROJECT]
            memory.space(str(number + 1)).merge(Contents(records=share))

    return _cached(cache / f"{repository.name}-projects.db", fill)


def history(cache: Path, repository: Path) -> Path:
    """A repository's latest changes, as a local store."""

    def fill(memory: Memory) -> None:
        memory.space().learn_changes(Repository(repository).changes("HEAD", HISTORY))

    return _cached(cache / f"{repository.name}-history.db", fill)


def largest_upload(cache: Path, repository: Path) -> Path:
    """That history again and again under other commit ids, until its text is at the limit."""

    def fill(memory: Memory) -> None:
        with Memory(history(cache, repository)) as source:
            records = source.space().contents().records
        left, batch = MAX_BYTES - 2**20, []
        for number, record in enumerate(cycle(records)):
            commit = hashlib.sha1(str(number).encode()).hexdigest()
            batch.append(Record(replace(record.glyph, id=commit, commit=commit), record.stamps))
            left -= len(msgspec.json.encode({"glyph": batch[-1]})) + 1
            if len(batch) == BATCH or left <= 0:
                # So few at a time get their patterns too, as in a store that has been used.
                memory.space().merge(Contents(records=tuple(batch)))
                batch.clear()
            if left <= 0:
                return

    return _cached(cache / f"{repository.name}-largest.db", fill)


def install(store: Path, data_dir: Path) -> None:
    data_dir.mkdir(parents=True, exist_ok=True)
    shutil.copy(store, data_dir / "memory.db")


def install_for(local_store: Path, data_dir: Path, spaces: list[str]) -> None:
    """Its items, with their patterns, as those of each of these spaces."""
    install(local_store, data_dir)
    columns = ", ".join(column.name for column in glyphs.c if column.name != "space")
    with closing(sqlite3.connect(data_dir / "memory.db", isolation_level=None)) as database:
        for space in spaces:
            for table, key, rest in (("spaces", "name", "revision"), ("glyphs", "space", columns)):
                copy = f"SELECT ?, {rest} FROM {table} WHERE {key} = 'local'"
                database.execute(f"INSERT INTO {table} ({key}, {rest}) {copy}", [space])
        database.execute("DELETE FROM glyphs WHERE space = 'local'")
        database.execute("DELETE FROM spaces WHERE name = 'local'")
        database.execute("VACUUM")


def _cached(file: Path, fill: Callable[[Memory], None]) -> Path:
    if not file.exists():
        with Memory(file.with_suffix(".partial")) as memory:
            fill(memory)
        file.with_suffix(".partial").rename(file)
    return file
