"""The record that each kind of teaching writes."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from memory_engine.code.change import Change
from memory_engine.code.footprint import footprint
from memory_engine.code.secrets import redact_change
from memory_engine.errors import PrecedentError
from memory_engine.glyph import SCANNED, Glyph
from memory_engine.store.merge import SCAN_FIELDS
from memory_engine.store.records import RULE_FIELDS, Record
from memory_engine.store.reverts import reverted, signatures
from memory_engine.store.rows import Rows
from memory_engine.store.validation import checked

MAX_TITLE_CHARACTERS = 500
MAX_REASON_CHARACTERS = 4_000

_SCANNED_LINKS = ("imports", "mentions")
_MOMENT = 2**-16
_STATE = {"pinned", "retired", "links", "used"}
_MEANING = ("bad", "good", "more_bad", "more_good", "language")
_EDITABLE = {
    "lesson": _STATE
    | {"text", "reason", "source", "url", "commit", "path", "bad", "good"}
    | RULE_FIELDS,
    "change": _STATE | {"text", "reason", "source", "url"},
    **dict.fromkeys(SCANNED, _STATE | {"text", "reason"}),
}


def lesson(draft: Glyph) -> Glyph:
    """The draft with an id from what it says, so that every store gives it the same one."""
    draft = checked(replace(draft, text=draft.text.strip()))
    parts: tuple[str, ...] = (draft.text, draft.path or "", draft.bad, draft.good)
    if draft.more_bad or draft.more_good or draft.language:
        parts += (*draft.more_bad, "", *draft.more_good, draft.language)
    said = "\0".join(" ".join(part.split()) for part in parts)
    return replace(draft, id=f"lesson-{hashlib.sha256(said.encode()).hexdigest()[:12]}")


def was_reworded(stored: Glyph) -> bool:
    """Whether a lesson no longer says what its id was made from."""
    return not stored.forgotten and lesson(stored).id != stored.id


def change_record(change: Change) -> Record:
    """Stamped with the commit's time, so that learning it again changes nothing."""
    if not (commit := change.commit):
        raise PrecedentError("Only a change that has landed as a commit can be learned.")
    change = redact_change(change)
    at = min(max(change.time, 1.0), 1e10)
    glyph = Glyph(
        commit,
        "change",
        text=change.title[:MAX_TITLE_CHARACTERS],
        reason=change.description[:MAX_REASON_CHARACTERS],
        source=change.source or commit[:10],
        url=change.url,
        commit=commit,
        footprint=footprint(change),
        created=at,
    )
    record = Record.written(checked(glyph), at)
    if not change.source:
        del record.stamps["source"]  # Any real name wins over the commit id.
    if change.from_branch:  # The merge request's own description wins, however short.
        record.stamps["reason"] = math.nextafter(at, 0)
    return record


def in_order(records: Sequence[Record], known: dict[str, float]) -> tuple[Record, ...]:
    """Git's times are whole seconds, so a change that shares one goes just after the others."""
    times = dict(known)
    latest = {int(time): time for time in sorted(times.values())}
    for glyph in (record.glyph for record in records):
        if glyph.id not in times:
            second = int(glyph.created)
            time = max(glyph.created, latest.get(second, 0.0) + _MOMENT)
            times[glyph.id] = latest[second] = time
    return tuple(Record(replace(r.glyph, created=times[r.glyph.id]), r.stamps) for r in records)


def retirements(rows: Rows, merged: Sequence[Glyph]) -> tuple[Record, ...]:
    """For the stored changes that new ones take back, and the unpinned lessons drawn from those."""
    reverses = (pair[1] for pair in map(signatures, merged) if pair)
    if not (reverts := reverted(merged, rows.signed(reverses))):
        return ()
    found = (r.glyph for r in rows.records([*reverts, *rows.ids(["lesson"])]).values())
    return tuple(
        Record.written(Glyph(glyph.id, glyph.kind, retired=f"Reverted by {by.source}"), by.created)
        for glyph in found
        if (by := reverts.get(glyph.commit or ""))
        and not glyph.retired
        and not (glyph.pinned and glyph.kind == "lesson")
    )


def scanned(path: str, glyphs: Sequence[Glyph], old: dict[str, Record], at: float) -> list[Record]:
    """A file's glyphs. Links that people added to them stay."""
    records, stamps = [], dict.fromkeys(sorted(SCAN_FIELDS), at)
    for glyph in glyphs:
        earlier = old[glyph.id].glyph.links if glyph.id in old else ()
        links = (*glyph.links, *(link for link in earlier if link.label not in _SCANNED_LINKS))
        fresh = replace(glyph, path=path, created=at, links=tuple(dict.fromkeys(links)))
        records.append(Record(checked(fresh), dict(stamps)))
    return records


def edited(record: Record, fields: dict[str, Any], at: float) -> Record:
    glyph = record.glyph
    if fixed := fields.keys() - _EDITABLE[glyph.kind]:
        raise PrecedentError(f"The {' and '.join(sorted(fixed))} of a {glyph.kind} can't change.")
    try:
        changed = msgspec.convert(msgspec.to_builtins(replace(glyph, **fields)), Glyph)
    except msgspec.ValidationError as error:
        raise PrecedentError(f"That edit doesn't fit: {error}") from None
    changed = checked(changed)
    if "no_rule" not in fields and any(getattr(changed, n) != getattr(glyph, n) for n in _MEANING):
        # What was written or found for the old examples says nothing of the new ones.
        fields = {"rule": None, "no_rule": "", **fields}
        changed = replace(changed, rule=changed.rule if fields["rule"] else None, no_rule="")
    differing = [name for name in fields if getattr(changed, name) != getattr(glyph, name)]
    return Record(changed, record.stamps | dict.fromkeys(differing, at))
