"""Erases a forgotten lesson or change from the outcomes and marks that quote it.

A mark quotes one as a `Precedent`, and in the `message` and `suggestion` of whatever lists it under
`precedents`. Ids stay, so that a reader can tell what has been forgotten.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from memory_engine.glyph import ERASED, Kind, Outcome
from memory_engine.store import schema
from memory_engine.store.records import SHARED, Mark, holds_only_lessons
from memory_engine.store.rows import Rows

QUOTED: tuple[Kind, ...] = ("lesson", "change")

Forgotten = Mapping[str, Kind]

_BLANK_PRECEDENT = {"text": ERASED, "reason": "", "before": "", "after": "", "source": ""}


def outcomes_without_quotes(rows: Rows, outcomes: Sequence[Outcome]) -> list[Outcome]:
    forgotten = _forgotten(rows, {glyph_id for each in outcomes for glyph_id in each.glyphs})
    return [
        replace(each, message=ERASED) if _is_quoting(each.glyphs, forgotten) else each
        for each in outcomes
    ]


def marks_without_quotes(rows: Rows, marks: Sequence[Mark]) -> list[Mark]:
    forgotten = _forgotten(rows, set(_cited_in([mark.value for mark in marks])))
    if not forgotten:
        return list(marks)
    return [replace(mark, value=_erased(mark.value, forgotten)) for mark in marks]


def erase_stored_quotes(rows: Rows) -> None:
    """After something was forgotten. Any space may have quoted a group's or a shared lesson."""
    _erase_in(rows)
    if holds_only_lessons(rows.space):
        names = rows.connection.scalars(sa.select(schema.spaces.c.name)).all()
        for name in sorted(set(names) - {SHARED, rows.space}):
            other = Rows(rows.connection, name)
            if any(_with_quotes_erased(other)):
                other.raise_revision()  # This locks the space, so its rows are read again.
                _erase_in(other)


def _erase_in(rows: Rows) -> None:
    outcomes, marks = _with_quotes_erased(rows)
    rows.outcomes.put(outcomes)
    rows.marks.put(marks)


def _with_quotes_erased(rows: Rows) -> tuple[list[Outcome], list[Mark]]:
    """The stored values that this changes."""
    outcomes, marks = rows.outcomes.since(), rows.marks.since()
    outcome_pairs = zip(outcomes, outcomes_without_quotes(rows, outcomes), strict=True)
    mark_pairs = zip(marks, marks_without_quotes(rows, marks), strict=True)
    return (
        [new for old, new in outcome_pairs if new != old],
        [new for old, new in mark_pairs if new != old],
    )


def _forgotten(rows: Rows, ids: Collection[str]) -> Forgotten:
    """Those of which neither this space nor one above it still holds a copy."""
    if not ids:
        return {}
    spaces = (rows.space, *rows.groups(), SHARED)
    stored = [state for space in spaces for state in Rows(rows.connection, space).states(ids)]
    held = {glyph_id for glyph_id, _, state in stored if state != schema.FORGOTTEN}
    return {
        glyph_id: kind for glyph_id, kind, _ in stored if kind in QUOTED and glyph_id not in held
    }


def _is_quoting(cited: Sequence[str], forgotten: Forgotten) -> bool:
    """A message is about the first glyph that it cites, and a model may repeat any lesson."""
    if cited and cited[0] in forgotten:
        return True
    return any(forgotten.get(glyph_id) == "lesson" for glyph_id in cited)


def _is_precedent(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("id"), str) and "text" in value


def _cited_in(value: Any) -> Iterator[str]:
    if _is_precedent(value):
        yield value["id"]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _cited_in(item)


def _erased(value: Any, forgotten: Forgotten) -> Any:
    if isinstance(value, list):
        return [_erased(item, forgotten) for item in value]
    if not isinstance(value, dict):
        return value
    if _is_precedent(value):
        return value | _BLANK_PRECEDENT if value["id"] in forgotten else value
    fields = {name: _erased(item, forgotten) for name, item in value.items()}
    if _is_quoting(list(_cited_in(value.get("precedents"))), forgotten):
        fields |= {"message": ERASED, "suggestion": None}
    return fields
