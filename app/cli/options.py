"""The options that commands share, and the local store that they name."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.worktrees import adopt, make_store_folder
from memory_engine import PrecedentError
from memory_engine.code.git import Repository
from memory_engine.code.text import decode, read_as

if TYPE_CHECKING:
    from memory_engine import Memory, Space

STORE = Path(".precedent", "memory.db")
STANDARD_STREAM = Path("-")

Repo = Annotated[
    Path,
    typer.Option("--repo", metavar="DIR", help="A folder of the repository.", show_default=False),
]
Db = Annotated[
    Path | None,
    typer.Option("--db", metavar="FILE", help=f"The store, instead of {STORE} at the root."),
]
SpaceName = Annotated[str, typer.Option("--space", metavar="NAME", help="The space in the store.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
TopK = Annotated[int, typer.Option("--top-k", metavar="N", min=1, max=1000, help="Most results.")]


Distil = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, max=5_000, help="Have the model write rules for the latest N fixes."
    ),
]


class Threshold(StrEnum):
    info = "info"
    minor = "minor"
    major = "major"
    critical = "critical"


def find_root(repo: Path) -> Path:
    """The repository's root. Outside git, the nearest folder with a store, or the folder itself."""
    folder = repo.resolve()
    if not folder.is_dir():
        raise PrecedentError(f"{repo} is not a folder.")
    with suppress(PrecedentError):
        return Repository(folder).root
    return next((root for root in (folder, *folder.parents) if (root / STORE).exists()), folder)


def store_path(repo: Path, db: Path | None) -> Path:
    """A repository's work trees share one store, which takes in any that they have."""
    if db:
        return db
    try:
        repository = Repository(repo)
    except PrecedentError:
        return find_root(repo) / STORE
    shared = repository.main_root() / STORE
    for root in repository.linked_roots():
        adopt(root / STORE, shared)
    return shared


@contextmanager
def open_memory(repo: Path, db: Path | None, *, create: bool = False) -> Iterator["Memory"]:
    """With `create`, a missing store is made, as by `init`."""
    from memory_engine import Memory

    path = store_path(repo, db)
    new = not path.exists()
    if new and not create:
        raise PrecedentError(
            f"There is no store at {path}. Make one with `precedent init`, `history` or `scan`."
        )
    if new and not db:
        make_store_folder(path)
    with Memory(path) as memory:
        if new:
            record_origin(memory.space(), repo)
        yield memory


@contextmanager
def open_space(
    repo: Path, db: Path | None, space: str = "local", *, create: bool = False
) -> Iterator["Space"]:
    with open_memory(repo, db, create=create) as memory:
        yield find_space(memory, space, create=create)


def find_space(memory: "Memory", name: str, *, create: bool = False) -> "Space":
    """A space by its name or its project's path."""
    if found := memory.space(name) if name in ("local", "shared") else memory.find(name):
        return found
    if not create:
        raise PrecedentError(f"The store has no space `{name}`. See `precedent spaces`.")
    output.warn(f"`{name}` is a new space, which commands see only with `--space {name}`.")
    return memory.space(name)


def record_origin(space: "Space", repo: Path) -> None:
    """Name the project after the origin remote, so that an upload finds its place."""
    with suppress(PrecedentError):
        if origin := Repository(repo).origin():
            space.describe(origin.project, origin.url)


def read_text(file: Path) -> str:
    """A file that the user named, where `-` is standard input."""
    is_stdin = file == STANDARD_STREAM
    try:
        text, encoding = decode(sys.stdin.buffer.read() if is_stdin else file.read_bytes())
    except OSError as error:
        raise PrecedentError(f"Can't read {file}: {error.strerror}.") from None
    if encoding:
        output.warn(read_as("The input" if is_stdin else str(file), encoding))
    return text
