"""Questions about a whole space that only these pages ask."""

from collections.abc import Collection

import sqlalchemy as sa

from memory_engine import Memory, Space
from memory_engine.glyph import Kind
from memory_engine.plumbing import engine_of
from memory_engine.store.schema import KEPT, RETIRED, glyphs

_DAY = 86_400
_glyph = glyphs.c


def created_by_day(memory: Memory, space: Space, kind: Kind) -> dict[int, int]:
    """How many glyphs date from each day, by the Unix time at which it began."""
    # SQLite may lack floor(), and PostgreSQL can't group by an expression that has parameters.
    day = sa.func.round(_glyph.created / _inline(_DAY) - _inline(0.499999))
    query = sa.select(day, sa.func.count()).group_by(day)
    with engine_of(memory).connect() as connection:
        rows = connection.execute(query.where(_within(space, [kind]), KEPT))
        return {int(number) * _DAY: count for number, count in rows}


def marked(
    memory: Memory,
    space: Space,
    mark: str,
    kinds: Collection[Kind],
    offset: int,
    limit: int,
) -> list[str]:
    """A page of the ids that are `pinned` or `retired`, newest first."""
    condition = KEPT & _glyph.pinned if mark == "pinned" else _glyph.state == RETIRED
    query = sa.select(_glyph.id).where(_within(space, kinds), condition)
    page = query.order_by(_glyph.created.desc(), _glyph.id).offset(offset).limit(limit)
    with engine_of(memory).connect() as connection:
        return list(connection.scalars(page))


def _within(space: Space, kinds: Collection[Kind]) -> sa.ColumnElement[bool]:
    return (_glyph.space == space.name) & _glyph.kind.in_(kinds)


def _inline(number: float) -> sa.ColumnElement[float]:
    return sa.literal_column(str(number), sa.Double)
