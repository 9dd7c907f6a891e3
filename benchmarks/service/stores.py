"""Large stores of real text, built once and kept in the cache folder."""

import shutil
import sysconfig
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from memory_engine import Memory
from memory_engine.code.git import Repository
from memory_engine.scanner import scan_files
from memory_engine.store.records import Contents

GLYPHS = 100_000
COMMITS = 8_000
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


def install(store: Path, data_dir: Path) -> None:
    data_dir.mkdir(parents=True, exist_ok=True)
    shutil.copy(store, data_dir / "memory.db")


def _cached(file: Path, fill: Callable[[Memory], None]) -> Path:
    if not file.exists():
        with Memory(file.with_suffix(".partial")) as memory:
            fill(memory)
        file.with_suffix(".partial").rename(file)
    return file
