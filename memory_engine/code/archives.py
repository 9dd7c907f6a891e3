"""A project's files from a tar archive."""

import io
import tarfile
from collections.abc import Callable, Iterator

from memory_engine.code.paths import MAX_FILE_BYTES
from memory_engine.errors import TooLargeError

MAX_ARCHIVE_BYTES = 100_000_000
"""Both as it is sent, and for the wanted files once unpacked."""


def unpacked(packed: bytes, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """Paths are given without the archive's one top folder."""
    total = 0
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r|*", errors="replace") as archive:
        for member in archive:
            path = member.name.partition("/")[2]
            if not (member.isfile() and member.size <= MAX_FILE_BYTES and wanted(path)):
                continue
            if (total := total + member.size) > MAX_ARCHIVE_BYTES:
                raise TooLargeError(f"The project's code is over {MAX_ARCHIVE_BYTES:,} bytes.")
            if content := archive.extractfile(member):
                yield path, content.read()
