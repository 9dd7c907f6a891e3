"""Blocks of bytes that wait in a temporary file, and not in RAM."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from memory_engine.errors import StoreError

Span = tuple[int, int]
"""A block's offset and length."""


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, block: bytes) -> Span:
        try:
            span = self._file.seek(0, os.SEEK_END), self._file.write(block)
            self._file.flush()
        except OSError as error:
            raise StoreError(f"Can't write a temporary file to disk: {error.strerror}.") from None
        return span

    def read(self, span: Span) -> bytes:
        self._file.seek(span[0])
        return self._file.read(span[1])

    def clear(self) -> None:
        self._file.truncate(0)


@contextmanager
def spooling() -> Iterator[Spool]:
    with tempfile.TemporaryFile(prefix="precedent-") as file:
        yield Spool(file)
