"""A space's scanned files: which it has, and replacing their glyphs."""

from collections.abc import Mapping, Sequence

from memory_engine.glyph import Glyph
from memory_engine.marks import read_rows, write_rows
from memory_engine.space import Space, refuse_if_shared
from memory_engine.store import writes
from memory_engine.store.merge import after, merge
from memory_engine.store.records import Contents, Merged, ScannedFile
from memory_engine.store.validation import key


def scanned(space: Space) -> dict[str, str]:
    """The content hash of each scanned file."""
    with read_rows(space) as rows:
        return {file.path: file.digest for file in rows.files.since() if file.digest}


def replace_files(space: Space, files: Mapping[str, tuple[str, Sequence[Glyph]]]) -> Merged:
    """For each path, its content hash and glyphs. A deleted file has neither."""
    refuse_if_shared(space)
    with write_rows(space) as rows:
        old = rows.scanned_in(files)
        # A moment later, to leave room for the tombstones that go just before it.
        at = after(space.clock(), *old.values(), *rows.files.get(files).values()) + 1e-3
        records, scans = [], []
        for path, (digest, glyphs) in files.items():
            records += writes.scanned(path, glyphs, old, at)
            scans.append(ScannedFile(key(path, "path"), digest, at))
        return merge(rows, Contents(records=tuple(records), files=tuple(scans)))
