"""Copies of spaces as they were before an upload, in the bucket or else the data folder."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from app.access.rights import Level
from app.access.view import View
from app.durability.packing import pack_whole
from app.service import NotFoundError
from memory_engine.store.records import Contents

BACKUPS_KEPT = 10
"""Of each space."""

_FOLDER = "replaced"
_NAME = "%Y%m%dT%H%M%S.%fZ.jsonl.gz"


@dataclass(frozen=True, order=True)
class Backup:
    at: datetime
    """The same for all the spaces of one upload."""
    space: str

    @property
    def name(self) -> str:
        return self.at.strftime(_NAME)

    @property
    def path(self) -> str:
        return f"{_FOLDER}/{self.space}/{self.name}"


def write_backup(view: View, backup: Backup, parts: Iterable[Contents]) -> None:
    packed, folder = pack_whole(parts), view.settings.data_dir
    if view.bucket:
        view.bucket.write(backup.path, packed)
    else:
        (folder / backup.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / backup.path).write_bytes(packed)
    own = [each.path for each in _every_backup(view) if each.space == backup.space]
    if view.bucket:
        view.bucket.delete(own[BACKUPS_KEPT:])
    else:
        for path in own[BACKUPS_KEPT:]:
            (folder / path).unlink()


def list_backups(view: View) -> list[Backup]:
    """Those that the caller may restore, latest first."""
    every = _every_backup(view)
    return [each for each in every if view.rights.level(each.space) >= Level.MAINTAINER]


def _every_backup(view: View) -> list[Backup]:
    folder = view.settings.data_dir
    if view.bucket:
        paths = [entry.path for entry in view.bucket.entries(_FOLDER)]
    else:
        paths = [file.relative_to(folder).as_posix() for file in folder.glob(f"{_FOLDER}/*/*")]
    found = []
    for path in paths:
        with suppress(ValueError):  # Someone else's file.
            _, space, name = path.split("/")
            found.append(Backup(datetime.strptime(name, _NAME).replace(tzinfo=UTC), space))
    return sorted(found, reverse=True)


def read_backup(view: View, backup: Backup) -> bytes:
    if not view.bucket:
        return (view.settings.data_dir / backup.path).read_bytes()
    if found := view.bucket.read(backup.path):
        return found[0]
    raise NotFoundError("That backup has just been deleted.")


def location_of(view: View, backup: Backup) -> str:
    if view.bucket:
        return f"{view.bucket.url.rstrip('/')}/{backup.path}"
    return str(view.settings.data_dir / backup.path)
