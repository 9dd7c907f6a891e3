"""A lesson may be in a project and in a space above it. Changing one copy leaves the other."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory_engine import Glyph, Space
from memory_engine.code.text import one_line
from memory_engine.layers import counterparts


@dataclass(frozen=True, slots=True)
class Copy:
    space: Space
    lesson: Glyph

    @property
    def is_in_force(self) -> bool:
        return not self.lesson.retired and self.lesson.state != "muted"


def copies_of(space: Space, glyph: Glyph) -> list[Copy]:
    """Those with its id or its words. They are in the spaces above, or below."""
    if glyph.kind != "lesson":
        return []
    return [
        Copy(other, lesson)
        for other in counterparts(space)
        for lesson in other.glyphs(kinds=["lesson"])
        if lesson.id == glyph.id or _words(lesson) == _words(glyph)
    ]


def name_copies(copies: Iterable[Copy]) -> str:
    """For whoever has just retired, muted or forgotten the lesson."""
    return " ".join(
        f"The space `{copy.space.project or copy.space.name}` has a copy, {copy.lesson.id}"
        + (", which reviews still cite." if copy.is_in_force else ".")
        for copy in copies
    )


def _words(lesson: Glyph) -> str:
    return one_line(lesson.text).casefold().rstrip(".")
