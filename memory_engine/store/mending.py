"""Mends what git or an earlier release left in a record, on its way into a store.

Mending is idempotent and adds no later stamp, so it can't undo anyone's edit.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from memory_engine.code.local_paths import file_name, without_local_paths
from memory_engine.code.message import Origin, read_trailer
from memory_engine.code.reasons import quotable, reason_of, says_nothing
from memory_engine.code.secrets import redact
from memory_engine.store.records import PROJECT_MARK, URL_MARK, Mark, Record
from memory_engine.store.validation import is_web_address

_TRAILER = "See merge request "


def mended(record: Record, origin: Origin | None) -> Record:
    glyph = record.glyph
    if glyph.kind == "change":
        record = _with_clean_message(_with_merge_request(record, origin))
    elif glyph.kind == "lesson":
        record = Record(replace(glyph, reason=quotable(glyph.reason)), record.stamps)
    else:
        return record
    source = without_local_paths(file_name(record.glyph.source))
    retired = without_local_paths(glyph.retired)
    return Record(replace(record.glyph, source=source, retired=retired), record.stamps)


def origin_in(marks: Iterable[Mark]) -> Origin | None:
    values = {mark.key: mark.value for mark in marks}
    project, url = values.get(PROJECT_MARK), values.get(URL_MARK)
    if isinstance(project, str) and isinstance(url, str):
        return Origin(project, redact(url))
    return None


def has_trailer(record: Record) -> bool:
    """Whether a change names its merge request in its text, as release 0.1.0 left many."""
    glyph = record.glyph
    return glyph.kind == "change" and (_TRAILER in glyph.reason or _TRAILER in glyph.text)


def _with_merge_request(record: Record, origin: Origin | None) -> Record:
    if not has_trailer(record):
        return record
    glyph, stamps = record.glyph, dict(record.stamps)
    named = read_trailer(f"{glyph.text}\n{glyph.reason}", origin)
    if not named.source:
        return record
    # A merge with no title had its trailer taken for one.
    text = read_trailer(glyph.text).rest or f"Merge {named.source}"
    glyph = replace(glyph, text=text, reason=read_trailer(glyph.reason).rest)
    at = stamps.get("commit", 0.0)
    if glyph.source in ("", glyph.id[:10]):
        glyph = replace(glyph, source=named.source)
        stamps.setdefault("source", at)
    if glyph.source == named.source and not glyph.url and is_web_address(named.url or ""):
        glyph = replace(glyph, url=named.url)
        stamps.setdefault("url", at)
    return Record(glyph, stamps)


def _with_clean_message(record: Record) -> Record:
    glyph, stamps = record.glyph, dict(record.stamps)
    glyph = replace(glyph, text=without_local_paths(glyph.text), reason=reason_of(glyph.reason))
    is_as_learned = stamps.get("reason", 0.0) <= glyph.created
    if is_as_learned and says_nothing(glyph.reason):
        stamps.pop("reason", None)  # Any real reason wins over it.
    return Record(glyph, stamps)
