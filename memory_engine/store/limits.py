"""How large a store from elsewhere may be, and each value in it.

Decoded, JSON can take thirty times its size, so a value is measured before it is decoded.
"""

import msgspec
from msgspec import Raw, Struct

from memory_engine.errors import TooLargeError

MAX_BYTES = 256 * 2**20
"""Of the text that an upload holds."""
MAX_FILE_BYTES = 400 * 2**20
"""Of an uploaded file, and of the database that it gunzips to, which holds patterns too."""
MAX_VALUES = 500_000
"""Rows or lines of an upload. Other writers wait while they are merged."""
MAX_SPACES = 10_000

MAX_VALUE_BYTES = 2 * 2**20
"""Of a mark, an outcome or a scanned file's entry."""
MAX_ITEM_BYTES = 8 * 2**20
MAX_RECORD_BYTES = 32 * 2**20
"""Of an item with its line hashes, of which a project's first commit can have millions."""
MAX_ELEMENTS = 500_000
"""Of the lists and objects in one value, counted by their commas and opening brackets."""

_NOTHING = Raw(b"")


class _Hashes(Struct):
    added: Raw = _NOTHING
    removed: Raw = _NOTHING


class _Glyph(Struct):
    footprint: _Hashes | None = None


class _Record(Struct, array_like=True):
    glyph: _Glyph


class _Line(Struct):
    glyph: Raw = _NOTHING


class Allowance:
    """Counts what a store has given so far. With no limit, it may be of any size."""

    def __init__(self, limit: int | None, when: str = "") -> None:
        self._limit, self._when = limit, when
        self._bytes = self._values = 0

    def spend(self, size: int, values: int = 0) -> None:
        if self._limit is None:
            return
        self._bytes += size
        self._values += values
        if self._bytes > self._limit:
            raise _store_too_large(f"{self._limit:,} bytes{self._when}")
        if self._values > MAX_VALUES:
            raise _store_too_large(f"{MAX_VALUES:,} rows or lines")


def check_line(line: bytes, name: str) -> None:
    """A line of an export. One that is not JSON is left for its decoder to name."""
    if len(line) > MAX_VALUE_BYTES:
        try:
            record = msgspec.json.decode(line, type=_Line).glyph
        except (msgspec.DecodeError, RecursionError):
            record = _NOTHING
        check_value(len(line) - len(record), name)
        check_record(record, name)
    check_elements(line, name)


def check_elements(value: bytes, name: str) -> None:
    """Three bytes of JSON can decode to a list of sixty."""
    if len(value) > MAX_ELEMENTS and sum(map(value.count, b",[{")) > MAX_ELEMENTS:
        raise TooLargeError(f"{name} is over the limit of {MAX_ELEMENTS:,} elements.")


def check_value(size: int, name: str) -> None:
    if size > MAX_VALUE_BYTES:
        raise too_large(name, MAX_VALUE_BYTES, " for anything but an item")


def check_record(record: bytes | Raw, name: str) -> None:
    if len(record) <= MAX_ITEM_BYTES:
        return
    if len(record) > MAX_RECORD_BYTES:
        raise too_large(name, MAX_RECORD_BYTES)
    try:
        hashes = msgspec.json.decode(record, type=_Record).glyph.footprint or _Hashes()
    except (msgspec.DecodeError, RecursionError):
        hashes = _Hashes()
    if len(record) - len(hashes.added) - len(hashes.removed) > MAX_ITEM_BYTES:
        raise too_large(name, MAX_ITEM_BYTES, " for an item")


def too_large(name: str, limit: int, scope: str = "") -> TooLargeError:
    return TooLargeError(f"{name} is over the limit of {limit:,} bytes{scope}.")


def _store_too_large(limit: str) -> TooLargeError:
    return TooLargeError(
        f"The store is over the limit of {limit}. `precedent sync` sends one of any size in parts."
    )
