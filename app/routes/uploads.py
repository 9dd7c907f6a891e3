"""Merge an uploaded store into the service's spaces, and give a space back for download."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from app.durability.packing import pack
from app.service import NotReadyError, Service
from memory_engine import Memory, PrecedentError, Space
from memory_engine.memory import engine_of
from memory_engine.store import rows
from memory_engine.store.records import SHARED, Contents
from memory_engine.store.transfer import read_store

Mode = Literal["merge", "replace"]

BACKUPS_KEPT = 10
ONLY_LESSONS = (
    "Only lessons were taken, into the space `shared`, which every project reads. To upload changes"
    " and code too, name a project: add ?project= with its id or path."
)


class Synced(BaseModel):
    status: Literal["merged", "replaced"]
    space: str
    """Several are joined by commas."""
    added: int = 0
    updated: int = 0
    skipped: int = 0
    note: str = ""
    backups: list[str] = []
    """Where `replace` put what was there before."""


def upload(service: Service, file: Path, project: str | None, mode: Mode = "merge") -> Synced:
    """Nothing is written until the whole file has been read and each part has a space."""
    with service.upload_lock:
        placed = _place(service, read_store(file), project)
        names = list(dict.fromkeys(space.name for space, _ in placed))
        synced = Synced(status="replaced" if mode == "replace" else "merged", space=",".join(names))
        if mode == "replace":
            synced.backups = [_back_up(service, service.space(name)) for name in names]
        to_replace = set(names if mode == "replace" else ())
        for space, contents in placed:
            allowed = _allowed(contents, space)
            merged = space.merge(allowed, replace=space.name in to_replace)
            to_replace.discard(space.name)
            left_out = len(contents.records) - len(allowed.records)
            synced.added += merged.added
            synced.updated += merged.updated
            synced.skipped += merged.skipped + left_out
            if space.name == SHARED and (left_out or contents.space != SHARED):
                synced.note = ONLY_LESSONS
    try:
        service.wait_until_saved()
    except NotReadyError as error:
        # A repeat would back up the space as already replaced.
        kept = "".join(f" The space as it was is in {path}." for path in synced.backups)
        raise NotReadyError(f"{error}{kept}") from None
    return synced


def download(memory: Memory, space: Space) -> Iterator[bytes]:
    return pack(map(Contents.without_marks, rows.parts(engine_of(memory), space.name)))


def _place(
    service: Service, parts: list[Contents], project: str | None
) -> list[tuple[Space, Contents]]:
    named = [part.space if part.space.isdecimal() else part.project for part in parts]
    if project and len(set(named) - {None}) > 1:
        raise PrecedentError("The store holds several projects. Upload it without ?project=.")
    if not parts:
        raise PrecedentError("The store holds no memory.")
    return [
        (service.space(project or name or SHARED, writing=True), part)
        for name, part in zip(named, parts, strict=True)
    ]


def _allowed(contents: Contents, space: Space) -> Contents:
    """Marks are the service's own state, which no upload may set."""
    return contents.only_lessons() if space.name == SHARED else contents.without_marks()


def _back_up(service: Service, space: Space) -> str:
    folder = f"replaced/{space.name}"
    path = f"{folder}/{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.jsonl.gz"
    packed = b"".join(download(service.memory, space))
    if bucket := service.bucket:
        bucket.write(path, packed)
        bucket.delete([entry.path for entry in bucket.entries(folder)[:-BACKUPS_KEPT]])
        return f"{bucket.url.rstrip('/')}/{path}"
    file = service.settings.data_dir / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(packed)
    for old in sorted(file.parent.iterdir())[:-BACKUPS_KEPT]:
        old.unlink()
    return str(file)
