"""Teach lessons."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from memory_engine import Precedent, Space

if TYPE_CHECKING:
    from app.settings import Settings


@dataclass(frozen=True, slots=True)
class Learned:
    space: str
    lessons: list[Precedent]
    """The text as it was given, then what a model distilled from it."""
    note: str = ""
    """Why nothing was distilled although a provider is set."""


def learn(
    space: Space,
    content: str,
    *,
    source: str = "",
    path: str | None = None,
    bad: str = "",
    good: str = "",
    settings: "Settings | None" = None,
) -> Learned:
    original = space.learn(content, source=source, path=path, bad=bad, good=good)
    return Learned(space.name, [Precedent.of(original, space=space.name)])
