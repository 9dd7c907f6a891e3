"""The one merge operation. Every write goes through it.

Each `join` is commutative, associative and idempotent, so stores that have seen the same writes
agree, in whatever order and however often they saw them.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from memory_engine.code.message import Origin
from memory_engine.glyph import ERASED, LAST_TIME, SCANNED, Glyph, Outcome
from memory_engine.store import schema
from memory_engine.store.mending import has_trailer, mended, origin_in
from memory_engine.store.quotes import (
    QUOTED,
    erase_stored_quotes,
    marks_without_quotes,
    outcomes_without_quotes,
)
from memory_engine.store.records import (
    BLANK,
    PROJECT_MARK,
    RULE_FIELDS,
    URL_MARK,
    Contents,
    Mark,
    Merged,
    Record,
    ScannedFile,
)
from memory_engine.store.rows import BATCH, Rows, T, Values

SCAN_FIELDS = frozenset(BLANK) - {"used", "pinned", "retired"} - RULE_FIELDS
"""What a scan decides. The rest is the team's, and outlives a rescan."""


def merge(rows: Rows, contents: Contents, *, encoded: bool = True) -> Merged:
    """Join the contents into the space."""
    if contents.marks:
        rows.guard.check_marks(rows.space)
    rescanned = _merge_values(rows.files, contents.files)
    # The records need the project's address, and decide what the rest may quote.
    naming = [mark for mark in contents.marks if mark.key in (PROJECT_MARK, URL_MARK)]
    _merge_values(rows.marks, naming)
    merged, forgot_quoted = merge_records(rows, contents.records, rescanned, encoded=encoded)
    _merge_values(rows.marks, marks_without_quotes(rows, contents.marks))
    stored, newer = _newer(rows.outcomes, outcomes_without_quotes(rows, contents.outcomes))
    rows.outcomes.put(rows.guard.outcomes(rows, stored, list(newer.values())))
    if forgot_quoted:
        erase_stored_quotes(rows)
    return merged


def merge_records(
    rows: Rows, records: Sequence[Record], rescanned: Sequence[str] = (), *, encoded: bool
) -> tuple[Merged, bool]:
    """Also says whether a glyph that may be quoted was forgotten."""
    before = rows.scanned_in(rescanned) | rows.records({r.glyph.id for r in records})
    after = dict(before)
    origin = _origin(rows) if any(map(has_trailer, records)) else None
    for given in records:
        record = mended(given, origin)
        after[record.glyph.id] = join(after.get(record.glyph.id, record), record)
    scanned = [r.glyph for r in after.values() if r.glyph.kind in SCANNED]
    scans = rows.files.get({glyph.path for glyph in scanned if glyph.path})
    for glyph in scanned:
        if (scan := scans.get(glyph.path or "")) and not _is_from(after[glyph.id], scan):
            after[glyph.id] = join(after[glyph.id], _left_behind(glyph, scan))

    changed = [record for key, record in after.items() if record != before.get(key)]
    changed = rows.guard.records(rows, before, changed)
    rows.put(changed, encoded=encoded)
    shown = [r.glyph for r in changed if _seen(r) != _seen(before.get(r.glyph.id))]
    added = sum(_seen(before.get(glyph.id)) is None for glyph in shown)
    erased = sum(glyph.forgotten for glyph in shown)
    skipped = len({record.glyph.id for record in records} - {glyph.id for glyph in shown})
    forgot_quoted = any(r.glyph.forgotten and r.glyph.kind in QUOTED for r in changed)
    return Merged(added, len(shown) - added - erased, skipped, erased), forgot_quoted


def mend_stored(rows: Rows) -> None:
    """For a space that an earlier release wrote. No merge could do it: the fuller text wins."""
    origin = _origin(rows)
    for stored in _pages(rows, rows.ids(["change", "lesson"])):
        rows.put([new for old in stored if (new := mended(old, origin)) != old], encoded=False)
    erase_stored_quotes(rows)


def replacing(current: Contents, wanted: Contents, now: float) -> Contents:
    """The writes that make a space hold just the wanted glyphs and outcomes, whatever it saw."""
    both = current.records + wanted.records
    at = after(now, *both, *current.files, *wanted.files)
    records = {r.glyph.id: tombstone(r.glyph, at) for r in current.records}
    records |= {r.glyph.id: Record.written(r.glyph, at, BLANK) for r in wanted.records}
    digests = {f.path: "" for f in current.files} | {f.path: f.digest for f in wanted.files}
    files = tuple(ScannedFile(path, digest, at) for path, digest in digests.items())
    outcomes = _replacing_outcomes(current.outcomes, wanted.outcomes, at)
    return replace(wanted, records=tuple(records.values()), files=files, outcomes=outcomes)


def _replacing_outcomes(
    current: Sequence[Outcome], wanted: Sequence[Outcome], at: float
) -> tuple[Outcome, ...]:
    """Each keeps the date of its verdict."""
    outcomes = {old.finding: Outcome(old.finding, "raised", 0, removed=True) for old in current}
    outcomes |= {outcome.finding: outcome for outcome in wanted}
    latest = {old.finding: math.nextafter(_decided_at(old), LAST_TIME) for old in current}
    return tuple(
        msgspec.structs.replace(outcome, replaced=max(at, latest.get(finding, 0.0)))
        for finding, outcome in outcomes.items()
    )


def replacing_parts(rows: Rows, wanted: Iterable[Contents], latest: float) -> Iterator[Contents]:
    """`replacing`, a part at a time. Every write in `wanted` is before `latest`."""
    old_ids, old_files = rows.keys(schema.glyphs), rows.files.since()
    at = after(latest, *old_files)
    for page in _pages(rows, old_ids):
        at = after(at, *page)
    # Now `at` is after every write on both sides, so each part gets that same time.
    lacking, lacking_files = set(old_ids), {file.path: file for file in old_files}
    lacking_outcomes = set(rows.keys(schema.outcomes))
    for part in wanted:
        lacking -= {record.glyph.id for record in part.records}
        for file in part.files:
            lacking_files.pop(file.path, None)
        findings = {outcome.finding for outcome in part.outcomes}
        lacking_outcomes -= findings
        yield replacing(_with_outcomes(rows, findings), part, at)
    for page in _pages(rows, sorted(lacking)):
        yield replacing(Contents(records=page), Contents(), at)
    yield replacing(Contents(files=tuple(lacking_files.values())), Contents(), at)
    yield replacing(_with_outcomes(rows, lacking_outcomes), Contents(), at)


def _with_outcomes(rows: Rows, findings: Iterable[str]) -> Contents:
    return Contents(outcomes=tuple(rows.outcomes.get(findings).values()))


def _pages(rows: Rows, ids: list[str]) -> Iterator[tuple[Record, ...]]:
    for start in range(0, len(ids), BATCH):
        yield tuple(rows.records(ids[start : start + BATCH]).values())


def tombstone(glyph: Glyph, at: float, fields: Iterable[str] = BLANK) -> Record:
    """A write that forgets a glyph and erases what it said."""
    path = glyph.path if glyph.kind in SCANNED else None
    return Record.written(Glyph(glyph.id, glyph.kind, path=path, forgotten=True), at, fields)


def after(now: float, *earlier: Any) -> float:
    """A time for a write that must win over these values, even if their clock ran ahead."""
    times = (
        max(value.stamps.values(), default=0.0) if isinstance(value, Record) else value.at
        for value in earlier
        if value is not None
    )
    return max(now, math.nextafter(max(times, default=0.0), math.inf))


def join(one: Record, other: Record) -> Record:
    """For each field, the later write."""
    if one is other:
        return one
    fields, stamps = {}, {}
    for name in BLANK:
        mine, theirs = getattr(one.glyph, name), getattr(other.glyph, name)
        my_time, their_time = one.stamps.get(name, 0.0), other.stamps.get(name, 0.0)
        if my_time != their_time or mine == theirs:
            fields[name] = mine if my_time > their_time else theirs
        else:
            fields[name] = max(mine, theirs, key=_fullness)
        if my_time or their_time:
            stamps[name] = max(my_time, their_time)
    kind = max(one.glyph.kind, other.glyph.kind)
    return Record(Glyph(one.glyph.id, kind, **fields), stamps)


def _origin(rows: Rows) -> Origin | None:
    return origin_in(rows.marks.get([PROJECT_MARK, URL_MARK]).values())


def _fullness(value: object) -> tuple[int, bytes]:
    """Breaks a tie between two writes of one instant, such as one commit from git and GitLab."""
    encoded = msgspec.json.encode(value)
    return len(encoded), encoded


def _is_from(record: Record, scan: ScannedFile) -> bool:
    return all(record.stamps.get(name, 0.0) >= scan.at for name in SCAN_FIELDS)


def _left_behind(glyph: Glyph, scan: ScannedFile) -> Record:
    """Just before the file's latest scan, so it forgets only the glyphs which that scan lacks."""
    return tombstone(glyph, math.nextafter(scan.at, 0), SCAN_FIELDS)


def _seen(record: Record | None) -> Glyph | None:
    return record.glyph if record and not record.glyph.forgotten else None


def _merge_values(table: Values[T], values: Sequence[T]) -> list[str]:
    """Keep the later value for each key, and return the keys that changed."""
    _, newer = _newer(table, values)
    table.put(newer.values())
    return list(newer)


def _newer(table: Values[T], values: Sequence[T]) -> tuple[dict[str, T], dict[str, T]]:
    """By key: what is stored, and the values that win over it."""
    latest = {getattr(value, table.key.name): value for value in sorted(values, key=_rank)}
    stored = table.get(latest)
    newer = {k: v for k, v in latest.items() if k not in stored or _rank(v) > _rank(stored[k])}
    return stored, newer


def _rank(value: ScannedFile | Outcome | Mark) -> tuple[Any, ...]:
    if not isinstance(value, Outcome):
        return value.at, _fullness(value)
    # Raising a finding again doesn't undo what the team made of it.
    settled = value.verdict != "raised"
    return _decided_at(value), settled, value.at, value.message == ERASED, _fullness(value)


def _decided_at(outcome: Outcome) -> float:
    return max(outcome.replaced, 0.0 if outcome.verdict == "raised" else outcome.at)
