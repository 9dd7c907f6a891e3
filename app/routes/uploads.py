"""Merge an uploaded store into the service's spaces, and give a space back for download."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from app.access.rights import Level
from app.access.view import View
from app.durability.packing import pack
from app.memory.transfer import Arrival
from app.routes.backups import Backup, location_of, write_backup
from app.routes.stopping import check_not_stopping
from app.service import NotReadyError
from memory_engine import Memory, PrecedentError, Space
from memory_engine.memory import engine_of
from memory_engine.store import rows
from memory_engine.store.bulk import merge_staged
from memory_engine.store.records import SHARED, Contents, Merged, holds_only_lessons, is_group
from memory_engine.store.staging import Staged, StagedSpace
from memory_engine.store.transfer import open_store

Mode = Literal["merge", "replace"]
Status = Literal["merged", "replaced"]
Targets = dict[str, list[StagedSpace]]
"""What goes into each of the service's spaces."""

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


def upload(view: View, file: Path, project: str | None, mode: Mode = "merge") -> Synced:
    arrivals, backups = take_upload(view, file, project, mode, back_up=mode == "replace")
    synced = Synced(
        status="replaced" if mode == "replace" else "merged",
        space=",".join(arrival.space for arrival in arrivals),
        backups=[location_of(view, backup) for backup in backups],
        **asdict(sum((arrival.merged for arrival in arrivals), Merged())),
    )
    for arrival in arrivals:
        is_unnamed = any(source.name != SHARED for source in arrival.sources)
        if arrival.space == SHARED and (arrival.left_out or is_unnamed):
            synced.note = ONLY_LESSONS
        if arrival.passed_over:
            synced.note = arrival.why_passed_over
    try:
        view.wait_until_saved()
    except NotReadyError as error:
        # A repeat would back up the space as already replaced.
        kept = "".join(f" The space as it was is in {path}." for path in synced.backups)
        raise NotReadyError(f"{error}{kept}") from None
    return synced


def take_upload(
    view: View, file: Path, project: str | None, mode: Mode, *, back_up: bool
) -> tuple[list[Arrival], list[Backup]]:
    """All or nothing. The file is emptied once it has been read, to make room."""
    with view.upload_lock, open_store(file, check=check_not_stopping, consume=True) as staged:
        targets = _place(view, staged.spaces, project, writing=True)
        _check_rights(view, targets, mode)
        now = datetime.now(UTC)
        backups = [Backup(now, name) for name in targets if back_up]
        for backup in backups:
            space = view.memory.space(backup.space)
            write_backup(view, backup, _without_marks(view.memory, space))
        return _merge(view, staged, targets, mode, dry_run=False), backups


def preview_upload(view: View, file: Path, project: str | None, mode: Mode) -> list[Arrival]:
    """What `take_upload` would do."""
    with view.upload_lock, open_store(file, check=check_not_stopping) as staged:
        targets = _place(view, staged.spaces, project, writing=False)
        _check_rights(view, targets, mode)
        return _merge(view, staged, targets, mode, dry_run=True)


def _check_rights(view: View, targets: Targets, mode: Mode) -> None:
    """Before a backup is written, which could push out an older one."""
    for name in targets:
        view.guard.check_write(name)
        if mode == "replace":
            view.rights.require(Level.MAINTAINER, name)


def _merge(
    view: View, staged: Staged, targets: Targets, mode: Mode, *, dry_run: bool
) -> list[Arrival]:
    engine, now = engine_of(view.memory), view.memory.clock() if mode == "replace" else None
    guard, passed_over = view.guard_for_upload()
    done = merge_staged(engine, staged, targets, _allowed, now, dry_run=dry_run, guard=guard)
    return [
        Arrival.of(name, sources, done[name], len(passed_over[name]))
        for name, sources in targets.items()
    ]


def download(memory: Memory, space: Space) -> Iterator[bytes]:
    return pack(_without_marks(memory, space))


def _without_marks(memory: Memory, space: Space) -> Iterator[Contents]:
    for part in rows.parts(engine_of(memory), space.name):
        check_not_stopping()
        yield part.without_marks()


def _place(
    view: View, sources: list[StagedSpace], project: str | None, *, writing: bool
) -> Targets:
    # A checkout's store has copies of its groups' lessons, which must go nowhere else.
    sources = [source for source in sources if not is_group(source.name)] or sources
    if sources and is_group(sources[0].name) and not project:
        return {source.name: [source] for source in sources}
    named = [source.name if source.name.isdecimal() else source.project for source in sources]
    if project and len(set(named) - {None}) > 1:
        raise PrecedentError("The store holds several projects. Upload it without ?project=.")
    if not sources:
        raise PrecedentError("The store holds no memory.")
    wanted = [project or name or SHARED for name in named]
    # Finding a project for writing records its path, which a later refusal would leave behind.
    for name in dict.fromkeys(wanted[1:]):
        view.space(name)
    targets: Targets = {}
    for name, source in zip(wanted, sources, strict=True):
        targets.setdefault(view.space(name, writing=writing).name, []).append(source)
    return targets


def _allowed(space: str, part: Contents) -> Contents:
    """Marks are the service's own state, which no upload may set."""
    return part.only_lessons() if holds_only_lessons(space) else part.without_marks()
