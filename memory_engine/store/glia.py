"""GLIA's `memory.db` (0.3 to 0.6) as a space. Its vectors and relationships can't be recovered."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from memory_engine.code.paths import is_prose, may_hold_secrets
from memory_engine.code.text import storable
from memory_engine.errors import PrecedentError
from memory_engine.glyph import Glyph, Kind, Time
from memory_engine.store import writes
from memory_engine.store.merge import SCAN_FIELDS
from memory_engine.store.records import Record, ScannedFile, Value
from memory_engine.store.validation import key

QUERY = "SELECT id, source, content, magnitude, created_at FROM glyphs ORDER BY created_at, id"

_BEFORE_ANY_SCAN = 1.0  # So that a scan of our own replaces GLIA's.


class _Row(NamedTuple):
    id: str
    source: str | None
    content: str | None
    magnitude: float
    created: Time


def read_glia(rows: Iterable[tuple[object, ...]], space: str) -> Iterator[Value]:
    lessons, paths = set(), set()
    yield Value(space)
    for raw in rows:
        try:
            row = msgspec.convert(raw, _Row)
        except msgspec.ValidationError as error:
            raise PrecedentError(f"GLIA's row {raw[0]!r:.80} is damaged: {error}") from None
        if row.magnitude <= 0 or not (row.content or "").strip():
            continue
        path = storable(row.source or "").replace("\\", "/")
        if not _was_scanned(row.id, path):
            # One lesson can fill twelve rows, and each gives the same id.
            draft = Glyph("draft", "lesson", row.content or "", source=row.source or "")
            glyph = writes.lesson(msgspec.structs.replace(draft, created=row.created))
            if glyph.id not in lessons:
                lessons.add(glyph.id)
                yield Value(space, "records", Record.written(glyph, row.created), len(glyph.text))
        elif not may_hold_secrets(path):  # GLIA stored the first line of env files.
            paths.add(key(path, "path"))
            record = Record.written(_scanned(row, path), _BEFORE_ANY_SCAN, SCAN_FIELDS)
            yield Value(space, "records", record, len(record.glyph.id) + len(record.glyph.text))
    for path in sorted(paths):
        yield Value(space, "files", ScannedFile(path, "glia", _BEFORE_ANY_SCAN))


def _was_scanned(glyph_id: str, path: str) -> bool:
    """No column says so, and a lesson's source may be a file too. Only the id tells."""
    file = PurePosixPath(path)
    if f"_{hashlib.sha256(path.encode()).hexdigest()[:10]}:" in glyph_id:
        return True
    whole_file = glyph_id in (f"{context}_{file.stem}" for context in ("module", "doc", "file"))
    looks_like_file = bool(re.fullmatch(r"\.[A-Za-z]\w{0,9}", file.suffix)) or file.name == ".env"
    return looks_like_file and (whole_file or glyph_id.startswith(f"{file.stem}_"))


def _scanned(row: _Row, path: str) -> Glyph:
    kind: Kind = "doc" if is_prose(path) else "symbol"
    name = row.id.rpartition(":")[2].removeprefix(f"{PurePosixPath(path).stem}_")
    text = row.content or ""
    return Glyph(f"{path}::{row.id}", kind, text, name, source=path, path=path, created=row.created)
