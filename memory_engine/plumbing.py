"""What Precedent's own parts need of a store, and the public API doesn't promise."""

from collections.abc import Iterable, Mapping, Sequence

import sqlalchemy as sa

from memory_engine import writes
from memory_engine.glyph import Glyph, Kind
from memory_engine.memory import Memory
from memory_engine.space import Space
from memory_engine.store import schema
from memory_engine.store.merge import after, merge
from memory_engine.store.records import Contents, Merged, Record, ScannedFile
from memory_engine.store.validation import key

_DAY = 86_400


def engine_of(memory: Memory) -> sa.Engine:
    return memory._engine


def learn_records(space: Space, landed: Iterable[Record]) -> Merged:
    """`Space.learn_changes`, for what `landing.records_of` has made of the changes."""
    return space._land(landed)


def scanned(space: Space) -> dict[str, str]:
    """The content hash of each scanned file."""
    with space._reading() as rows:
        return {file.path: file.digest for file in rows.files.since() if file.digest}


def replace_files(space: Space, files: Mapping[str, tuple[str, Sequence[Glyph]]]) -> Merged:
    """For each path, its content hash and glyphs. A deleted file has neither."""
    space._refuse_if_shared()
    with space._writing() as rows:
        old = rows.scanned_in(files)
        # A moment later, to leave room for the tombstones that go just before it.
        at = after(space.clock(), *old.values(), *rows.files.get(files).values()) + 1e-3
        records = [
            r for p, (_, glyphs) in files.items() for r in writes.scanned(p, glyphs, old, at)
        ]
        scans = [ScannedFile(key(p, "path"), digest, at) for p, (digest, _) in files.items()]
        return merge(rows, Contents(records=tuple(records), files=tuple(scans)))


def created_by_day(space: Space, kind: Kind) -> dict[int, int]:
    """How many glyphs date from each day, by the Unix time at which it began."""
    # SQLite may lack floor(), and PostgreSQL can't group by an expression that has parameters.
    day = sa.literal_column(f"round(created / {_DAY} - 0.499999)", sa.Double)
    with space._reading() as rows:
        select = rows.select(schema.glyphs, [day, sa.func.count()], schema.KEPT)
        found = rows.connection.execute(select.where(schema.glyphs.c.kind == kind).group_by(day))
        return {int(number) * _DAY: count for number, count in found}
