"""Merge an uploaded store into the service's spaces, and give a space back for download."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from app.durability.packing import pack, pack_whole
from app.routes.stopping import check_not_stopping
from app.service import NotReadyError, Service
from memory_engine import Memory, PrecedentError, Space
from memory_engine.memory import engine_of
from memory_engine.store import rows
from memory_engine.store.bulk import merge_staged
from memory_engine.store.records import SHARED, Contents, Merged
from memory_engine.store.staging import StagedSpace
from memory_engine.store.transfer import open_store

Mode = Literal["merge", "replace"]
Status = Literal["merged", "replaced"]

BACKUPS_KEPT = 10
ONLY_LESSONS = (
    "Only lessons were taken, into the space `shared`, which every project reads. To upload changes"
    " and code too, name a project: add ?project= with its id or path."
)


class Synced(BaseModel):
    status: Status
    space: str
    """Several are joined by commas."""
    added: int = 0
    updated: int = 0
    skipped: int = 0
    erased: int = 0
    note: str = ""
    backups: list[str] = []
    """Where `replace` put what was there before."""


def upload(service: Service, file: Path, project: str | None, mode: Mode = "merge") -> Synced:
    """All or nothing. The file is emptied once it has been read, to make room."""
    with service.upload_lock, open_store(file, check=check_not_stopping, consume=True) as staged:
        targets = _place(service, staged.spaces, project)
        status: Status = "replaced" if mode == "replace" else "merged"
        synced, now = Synced(status=status, space=",".join(targets)), None
        if mode == "replace":
            synced.backups = [_back_up(service, service.space(name)) for name in targets]
            now = service.memory.clock()
        done = merge_staged(engine_of(service.memory), staged, targets, _allowed, replace_after=now)
    merged = sum(done.values(), Merged())
    synced.added, synced.updated, synced.skipped = merged.added, merged.updated, merged.skipped
    synced.erased = merged.erased
    for source in targets.get(SHARED, []):
        synced.skipped += source.items - source.lessons
        if source.items > source.lessons or source.name != SHARED:
            synced.note = ONLY_LESSONS
    try:
        service.wait_until_saved()
    except NotReadyError as error:
        # A repeat would back up the space as already replaced.
        kept = "".join(f" The space as it was is in {path}." for path in synced.backups)
        raise NotReadyError(f"{error}{kept}") from None
    return synced


def download(memory: Memory, space: Space) -> Iterator[bytes]:
    return pack(_without_marks(memory, space))


def _without_marks(memory: Memory, space: Space) -> Iterator[Contents]:
    for part in rows.parts(engine_of(memory), space.name):
        check_not_stopping()
        yield part.without_marks()


def _place(
    service: Service, sources: list[StagedSpace], project: str | None
) -> dict[str, list[StagedSpace]]:
    """What goes into each of the service's spaces."""
    named = [source.name if source.name.isdecimal() else source.project for source in sources]
    if project and len(set(named) - {None}) > 1:
        raise PrecedentError("The store holds several projects. Upload it without ?project=.")
    if not sources:
        raise PrecedentError("The store holds no memory.")
    wanted = [project or name or SHARED for name in named]
    # Finding a project for writing records its path, which a later refusal would leave behind.
    for name in dict.fromkeys(wanted[1:]):
        service.space(name)
    targets: dict[str, list[StagedSpace]] = {}
    for name, source in zip(wanted, sources, strict=True):
        targets.setdefault(service.space(name, writing=True).name, []).append(source)
    return targets


def _allowed(space: str, part: Contents) -> Contents:
    """Marks are the service's own state, which no upload may set."""
    return part.only_lessons() if space == SHARED else part.without_marks()


def _back_up(service: Service, space: Space) -> str:
    folder = f"replaced/{space.name}"
    path = f"{folder}/{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.jsonl.gz"
    packed = pack_whole(_without_marks(service.memory, space))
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
