"""A glyph's neighbours, and their places in a picture that has the glyph at (0, 0)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from memory_engine import Glyph, Space

MAX_LINKED = 10
MAX_ALIKE = 5
_PROBE_CHARACTERS = 400
_LINKED_RADIUS, _ALIKE_RADIUS = 84, 112

Tie = Literal["out", "in", "alike"]


@dataclass(frozen=True)
class Node:
    glyph: Glyph
    label: str
    tie: Tie
    degrees: float

    @property
    def radius(self) -> int:
        return _ALIKE_RADIUS if self.tie == "alike" else _LINKED_RADIUS

    @property
    def x(self) -> float:
        return round(self.radius * math.cos(math.radians(self.degrees)), 1)

    @property
    def y(self) -> float:
        return round(self.radius * math.sin(math.radians(self.degrees)), 1)


@dataclass(frozen=True)
class Neighbourhood:
    nodes: list[Node]
    more: int
    """Links that are not drawn."""


def neighbourhood(space: Space, glyph: Glyph) -> Neighbourhood:
    """What it is linked with, then what is similar to it."""
    links: dict[str, tuple[str, Tie]] = {}
    if glyph.kind == "lesson" and glyph.commit:
        links[glyph.commit] = ("learned-from", "out")
    for link in space.neighbours(glyph.id):
        links.setdefault(link.id, (link.label, link.direction))
    rest = iter(links)
    found = list(islice(((near, *links[i]) for i in rest if (near := space.get(i))), MAX_LINKED))
    alike = islice(_alike(space, glyph, {glyph.id, *(near.id for near, _, _ in found)}), MAX_ALIKE)
    found += [(near, "similar", "alike") for near in alike]
    nodes = [Node(*near, round(360 * at / len(found) - 90, 1)) for at, near in enumerate(found)]
    return Neighbourhood(nodes, more=len(list(rest)))


def _alike(space: Space, glyph: Glyph, but: set[str]) -> Iterator[Glyph]:
    probe = f"{glyph.name} {glyph.text} {glyph.bad}"[:_PROBE_CHARACTERS]
    for precedent in space.recall(probe, MAX_ALIKE + len(but)):
        if precedent.id not in but and (near := space.get(precedent.id)):
            yield near
