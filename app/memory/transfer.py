"""Export a store to a file, and merge a file into a store."""

import gzip
import os
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from memory_engine import Memory, PrecedentError, Space
from memory_engine.store.records import DECAY_MARK, PROJECT_MARK, SHARED, URL_MARK, Contents
from memory_engine.store.transfer import read_store, write_lines

_EXPORT_START = b'{"precedent":'


def export_file(spaces: Sequence[Space], file: Path) -> dict[str, Any]:
    """JSON Lines, gzipped if the name ends in `.gz`. An older file stays until this is whole."""
    if file.exists() and not _is_replaceable(file):
        raise PrecedentError(f"{file} exists and is no export. Name another file.")
    if not file.parent.is_dir():
        raise PrecedentError(f"There is no folder {file.parent}.")
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with gzip.open(partial, "xb") if file.suffix == ".gz" else partial.open("xb") as stream:
            stream.writelines(write_lines(space.contents() for space in spaces))
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
    return {"file": str(file), "glyphs": sum(sum(space.counts().values()) for space in spaces)}


def _is_replaceable(file: Path) -> bool:
    """An earlier export, or an empty file."""
    if not file.is_file():
        return False
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            return stream.read(len(_EXPORT_START)) in (_EXPORT_START, b"")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def import_file(memory: Memory, file: Path, into: Space | None = None) -> list[dict[str, Any]]:
    """Each space of the file goes to the space of its name, or `into` one. Shared stays shared."""
    found = read_store(file, limit=None)
    projects = [contents.space for contents in found if contents.space != SHARED]
    if into and len(projects) > 1:
        raise PrecedentError(f"{file} holds several spaces, which can't all become one.")
    return [
        merge(into if into and contents.space != SHARED else memory.space(contents.space), contents)
        for contents in found
    ]


def merge(space: Space, contents: Contents) -> dict[str, Any]:
    """Of the marks, only fading comes along, and the project's name if the space has none.

    The others are a service's state, such as held reviews, and mean nothing in another store.
    """
    naming = () if space.project else (PROJECT_MARK, URL_MARK)
    marks = (m for m in contents.marks if m.key in naming or m.key.startswith(DECAY_MARK))
    return {"space": space.name, **asdict(space.merge(replace(contents, marks=tuple(marks))))}
