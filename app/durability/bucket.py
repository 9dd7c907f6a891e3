"""The place that PRECEDENT_BACKUP_URL names. Nothing in it is written unconditionally."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from obstore import exceptions
from obstore.store import from_url

from app.settings import Settings
from memory_engine import PrecedentError

SCHEMES = ("gs://", "s3://")


class BucketError(PrecedentError):
    """The bucket cannot be reached, or refuses."""


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    size: int
    written: float


Version = dict[str, str]
"""What a write must find in place to succeed."""


class Bucket:
    def __init__(self, settings: Settings, timeout_seconds: float = 120) -> None:
        self.url = settings.backup_url or ""
        if not self.url.startswith(SCHEMES):
            raise PrecedentError("PRECEDENT_BACKUP_URL must start with gs:// or s3://.")
        with self._errors():
            self._store = from_url(
                self.url,
                # Plain HTTP is used only if the operator's own endpoint asks for it.
                client_options={"timeout": timedelta(seconds=timeout_seconds), "allow_http": True},
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
            )

    def entries(self, folder: str) -> list[Entry]:
        """Everything under the folder, by path."""
        with self._errors():
            found = sorted(self._store.list(folder).collect(), key=lambda meta: meta["path"])
        return [Entry(m["path"], m["size"], m["last_modified"].timestamp()) for m in found]

    def read(self, path: str) -> tuple[bytes, Version] | None:
        with self._errors():
            try:
                result = self._store.get(path)
            except (FileNotFoundError, exceptions.NotFoundError):
                return None
            version = _version(result.meta)
            return bytes(result.bytes()), version

    def write(self, path: str, content: bytes, replacing: Version | None = None) -> Version | None:
        """Create the object, or replace that version of it. None if another writer came first."""
        mode: Any = replacing or "create"
        with self._errors():
            try:
                return _version(self._store.put(path, content, mode=mode))
            except (exceptions.AlreadyExistsError, exceptions.PreconditionError):
                return None

    def delete(self, paths: Sequence[str]) -> None:
        with self._errors():
            if paths:
                self._store.delete(paths)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.BaseError, FileNotFoundError) as error:
            cause = str(error).partition("\n\nDebug source")[0]
            raise BucketError(f"The bucket {self.url} cannot be used: {cause}") from error


def _version(meta: Any) -> Version:
    # S3 compares the tag, and Cloud Storage the version. obstore refuses a None.
    return {name: meta[name] for name in ("e_tag", "version") if meta[name] is not None}
