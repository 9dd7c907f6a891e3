"""A space among the others: what is its own, what it reads from above, and what is muted in it."""

from collections.abc import Iterable, Sequence
from copy import copy

import sqlalchemy as sa

from memory_engine.glyph import (
    Glyph,
    Outcome,
)
from memory_engine.holographic.muting import muted_by_dismissals
from memory_engine.marks import read_rows, write_rows
from memory_engine.sharing.siblings import Sibling
from memory_engine.space import Space, layer_names, with_guard
from memory_engine.store import schema
from memory_engine.store.merge import after, merge
from memory_engine.store.records import (
    BLANK,
    Contents,
    Record,
    holds_only_lessons,
)
from memory_engine.store.rows import reading


def with_siblings(space: Space, siblings: Sequence[Sibling]) -> Space:
    """The same space, whose `examine` and `get` also know these projects' fixes and rules."""
    wider = copy(space)
    wider._siblings = siblings
    return wider


def layers_of(space: Space) -> list[Space]:
    """It, and then the spaces whose lessons it reads: its groups' and the shared one."""
    return [_other(space, name) for name in dict.fromkeys(layer_names(space))]


def _other(space: Space, name: str) -> Space:
    return with_guard(Space(name, space._engine, space._substrates, space.clock), space._guard)


def held(space: Space, glyph_ids: Iterable[str]) -> set[str]:
    """Those that are the space's own, and neither forgotten nor only shared."""
    with read_rows(space) as rows:
        return {name for name, _, state in rows.states(glyph_ids) if state != schema.FORGOTTEN}


def holds(space: Space, glyph_id: str) -> bool:
    return bool(held(space, [glyph_id]))


def counterparts(space: Space) -> list[Space]:
    """The spaces whose lessons it reads, and those that read its own."""
    readers = []
    if holds_only_lessons(space.name):
        with read_rows(space) as rows:
            names = sorted(rows.connection.scalars(sa.select(schema.spaces.c.name)))
        seen = filter(space._guard.sees, names)
        others = (_other(space, name) for name in seen if name != space.name)
        readers = [other for other in others if space.name in layer_names(other)]
    return [*layers_of(space)[1:], *readers]


def move_lesson(lesson: Glyph, source: Space, target: Space) -> Glyph:
    """It keeps its id, and so the outcomes of its findings."""
    with write_rows(target) as rows:
        at = after(target.clock(), rows.records([lesson.id]).get(lesson.id))
        merge(rows, Contents(records=(Record.written(lesson, at, BLANK),)))
    source.forget([lesson.id])
    return lesson


def rejected(space: Space) -> tuple[set[str], list[Outcome]]:
    """The glyphs that dismissals have muted, and every dismissal, latest first."""
    with space._substrates.layers(space.name) as substrates:
        return muted_by_dismissals(substrates), substrates[0].tally.dismissals()


def muted_lessons(space: Space) -> list[tuple[Glyph, float]]:
    """Those that someone muted, here or in a space above, each with when."""
    with space._substrates.layers(space.name) as substrates:
        lessons = {each.name: list(each.lessons().values()) for each in substrates}
    found = []
    for name, glyphs in lessons.items():
        with reading(space._engine, name) as rows:
            records = rows.records(glyph.id for glyph in glyphs if glyph.state == "muted")
        found += [(record.glyph, record.stamps.get("state", 0.0)) for record in records.values()]
    return found
