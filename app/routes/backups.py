"""Copies of spaces as they were before an upload, in the bucket or else the data folder."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from app.durability.packing import pack_whole
from app.service import NotFoundError, Service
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


def write_backup(service: Service, backup: Backup, parts: Iterable[Contents]) -> None:
    packed, folder = pack_whole(parts), service.settings.data_dir
    if service.bucket:
        service.bucket.write(backup.path, packed)
    else:
        (folder / backup.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / backup.path).write_bytes(packed)
    own = [each.path for each in list_backups(service) if each.space == backup.space]
    if service.bucket:
        service.bucket.delete(own[BACKUPS_KEPT:])
    else:
        for path in own[BACKUPS_KEPT:]:
            (folder / path).unlink()


def list_backups(service: Service) -> list[Backup]:
    """Latest first."""
    folder = service.settings.data_dir
    if service.bucket:
        paths = [entry.path for entry in service.bucket.entries(_FOLDER)]
    else:
        paths = [file.relative_to(folder).as_posix() for file in folder.glob(f"{_FOLDER}/*/*")]
    found = []
    for path in paths:
        with suppress(ValueError):  # Someone else's file.
            _, space, name = path.split("/")
            found.append(Backup(datetime.strptime(name, _NAME).replace(tzinfo=UTC), space))
    return sorted(found, reverse=True)


def read_backup(service: Service, backup: Backup) -> bytes:
    if not service.bucket:
        return (service.settings.data_dir / backup.path).read_bytes()
    if found := service.bucket.read(backup.path):
        return found[0]
    raise NotFoundError("That backup has just been deleted.")


def location_of(service: Service, backup: Backup) -> str:
    if service.bucket:
        return f"{service.bucket.url.rstrip('/')}/{backup.path}"
    return str(service.settings.data_dir / backup.path)
