"""Merges a staged store in one short transaction, by optimistic concurrency.

Joining and packing items takes nearly all the time, so it is done first, with no lock, against the
store as it is then. The transaction writes those rows, and joins again only the ones that someone
has written meanwhile.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import sqlalchemy as sa

from memory_engine.store import schema
from memory_engine.store.checkpoints import commit
from memory_engine.store.guard import OPEN, Guard
from memory_engine.store.merge import merge, merge_records, replacing_parts
from memory_engine.store.quotes import erase_stored_quotes
from memory_engine.store.records import Contents, Merged, Record
from memory_engine.store.rows import Rows
from memory_engine.store.spool import Span, Spool, spooling
from memory_engine.store.staging import Staged, StagedSpace, pack_part, unpack_part

Row = dict[str, Any]


@dataclass
class _Plan:
    space: str
    revision: int
    """Of the space when the planning began."""
    merged: Merged = field(default_factory=Merged)
    forgets_quoted: bool = False
    glyph_rows: list[Span] = field(default_factory=list)
    rest: list[Span] = field(default_factory=list)
    """Parts with all but glyphs. They go last, as a scan judges the glyphs that are there."""


class _DryRun(Rows):
    """Reads the store, and keeps what it is told to write."""

    def __init__(self, connection: sa.Connection, space: str, guard: Guard) -> None:
        super().__init__(connection, space, guard)
        self.batches: list[list[Row]] = []

    def upsert(self, table: sa.Table, values: list[Row]) -> None:
        if table is schema.glyphs:
            self.batches.append(values)


def merge_staged(
    engine: sa.Engine,
    staged: Staged,
    targets: Mapping[str, Sequence[StagedSpace]],
    allowed: Callable[[str, Contents], Contents],
    replace_after: float | None = None,
    *,
    dry_run: bool = False,
    guard: Guard = OPEN,
) -> dict[str, Merged]:
    """Join what is `allowed` of each part into its target space, all or nothing.

    With `replace_after`, the present time, the targets forget all else. `staged` is used up.
    """
    with spooling() as spool, engine.connect() as connection:
        plans = []
        for name in sorted(targets):  # One order for all, so that two can't deadlock.
            guard.check_write(name)
            rows, sources = _DryRun(connection, name, guard), targets[name]
            parts = (allowed(name, part) for each in sources for part in staged.parts(each))
            if replace_after is None:
                plans.append(_plan(rows, parts, spool, staged.check))
            else:
                latest = max([replace_after, *(each.latest for each in sources)])
                plans.append(_plan(rows, replacing_parts(rows, parts, latest), spool, staged.check))
        staged.clear()
        done = {}
        for plan in plans:
            done[plan.space] = _apply(
                Rows(connection, plan.space, guard), plan, spool, staged.check
            )
        spool.clear()  # For a moment the new rows are in both the log and the store.
        staged.check()
        if not dry_run:
            commit(connection)
    return done


def _plan(
    rows: _DryRun, parts: Iterable[Contents], spool: Spool, check: Callable[[], None]
) -> _Plan:
    plan = _Plan(rows.space, rows.revision())
    for part in parts:
        check()
        merged, forgets_quoted = merge_records(rows, part.records, encoded=False)
        plan.merged += merged
        plan.forgets_quoted |= forgets_quoted
        plan.glyph_rows += [spool.add(msgspec.msgpack.encode(batch)) for batch in rows.batches]
        rows.batches.clear()
        if part.files or part.outcomes or part.marks:
            plan.rest.append(spool.add(pack_part(replace(part, records=()))))
    return plan


def _apply(rows: Rows, plan: _Plan, spool: Spool, check: Callable[[], None]) -> Merged:
    rows.raise_revision()
    rescanned = set(rows.keys(schema.files, plan.revision))
    for span in plan.glyph_rows:
        check()
        batch = msgspec.msgpack.decode(spool.read(span), type=list[Row])
        written = rows.known((row["id"] for row in batch), since=plan.revision)
        current, outdated = [], []
        for row in batch:
            if row["id"] in written or row["path"] in rescanned:
                outdated.append(Record.unpack(row["record"]))
            else:
                current.append(row)
        rows.upsert(schema.glyphs, current)
        merge(rows, Contents(records=tuple(outdated)), encoded=False)
    merged = plan.merged
    for span in plan.rest:
        check()
        merged += merge(rows, unpack_part(spool.read(span)), encoded=False)
    if plan.forgets_quoted:
        erase_stored_quotes(rows)
    if not rows.changed:
        rows.restore_revision()
    return merged
