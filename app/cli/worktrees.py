"""Merges the stores that linked work trees have of their own into the repository's."""

from pathlib import Path

from app.cli import output
from memory_engine import PrecedentError
from memory_engine.code.git import is_tracked


def adopt(own: Path, shared: Path) -> None:
    """The file stays, as a running server may still write to it, and is merged again if it does."""
    stamp = own.with_name("merged")
    try:
        if not own.is_file() or own.resolve() == shared.resolve():
            return
        if shared.exists() and stamp.exists() and stamp.read_text() == _version(own):
            return
        if is_tracked(own):  # It came with a branch, which anyone may have written.
            return
        _merge(own, shared)
        stamp.write_text(_version(own))
    except (PrecedentError, OSError) as error:
        output.warn(f"{own} was not merged into the repository's store. {error}")
    else:
        output.warn(f"Merged {own} into {shared}, which all work trees share.")


def make_store_folder(store: Path) -> None:
    """Before the store, so that no interruption leaves one for git to add."""
    store.parent.mkdir(exist_ok=True)
    (store.parent / ".gitignore").write_text("*\n")


def _merge(own: Path, shared: Path) -> None:
    from app.memory.transfer import import_file
    from memory_engine import Memory

    if not shared.exists():
        make_store_folder(shared)
    with Memory(shared) as memory:
        import_file(memory, own)


def _version(store: Path) -> str:
    files = (store, store.with_name(f"{store.name}-wal"))
    written = [file.stat() for file in files if file.exists()]
    return " ".join(str(status.st_mtime_ns) for status in written if status.st_size)
