"""A glyph's neighbourhood, as edges and as a Mermaid diagram."""

import re
from dataclasses import dataclass
from typing import Literal

from app.memory.markdown import headline
from memory_engine import Space
from memory_engine.code.text import clip
from memory_engine.glyph import SCANNED
from memory_engine.holographic.associations import Neighbour

Direction = Literal["out", "in", "both"]

DEFINES = "defines"
MAX_EDGES = 200
"""Mermaid refuses to draw more than 500, and nobody can read half of that."""


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    label: str
    target: str


@dataclass(frozen=True, slots=True)
class Graph:
    edges: list[Edge]
    mermaid: str
    truncated: bool


def graph(
    space: Space,
    glyph_id: str,
    label: str | None = None,
    direction: Direction = "both",
    depth: int = 1,
) -> Graph:
    start = space.find(glyph_id).id
    edges: dict[Edge, None] = {}
    distances = {start: 0}
    waiting = [start]
    while waiting and len(edges) <= MAX_EDGES:
        here = waiting.pop(0)
        for near in _neighbours(space, here, label, direction):
            ends = (here, near.id) if near.direction == "out" else (near.id, here)
            edges[Edge(ends[0], near.label, ends[1])] = None
            if near.id not in distances and distances[here] + 1 < depth:
                distances[near.id] = distances[here] + 1
                waiting.append(near.id)
    shown = list(edges)[:MAX_EDGES]
    return Graph(shown, _mermaid(space, start, shown), len(edges) > MAX_EDGES)


def _neighbours(
    space: Space, glyph_id: str, label: str | None, direction: Direction
) -> list[Neighbour]:
    """With the `defines` links that ids imply. Those of a whole file come only when asked for."""
    found = space.neighbours(glyph_id, label, direction)
    glyph = space.get(glyph_id)
    if not glyph or glyph.kind not in SCANNED or label not in (None, DEFINES):
        return found
    names = {own.id: own.name for own in space.glyphs(kinds=SCANNED, path=glyph.path)}

    def parent(own: str) -> str:
        outer = f"{glyph.path}::{names[own].rpartition('.')[0]}"
        return outer if outer in names else glyph.path or ""

    if glyph.name and direction != "out":
        found.append(Neighbour(DEFINES, "in", parent(glyph.id)))
    if (glyph.name or label) and direction != "in":
        inner = sorted(own for own, name in names.items() if name and parent(own) == glyph.id)
        found += [Neighbour(DEFINES, "out", own) for own in inner]
    return found


def _mermaid(space: Space, start: str, edges: list[Edge]) -> str:
    ids = dict.fromkeys([start, *(end for edge in edges for end in (edge.source, edge.target))])
    nodes = {glyph_id: f"n{number}" for number, glyph_id in enumerate(ids)}
    lines = ["graph LR"]
    lines += [f"  {node}[{_quoted(_caption(space, i))}]" for i, node in nodes.items()]
    lines += [f"  {nodes[e.source]} -->|{_quoted(e.label)}| {nodes[e.target]}" for e in edges]
    return "\n".join(lines)


def _caption(space: Space, glyph_id: str) -> str:
    glyph = space.get(glyph_id)
    if glyph and glyph.kind not in SCANNED:
        return clip(headline(glyph), 60)
    return glyph.name if glyph and glyph.name else glyph_id


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["#%&<>`|\\\x00-\x1f]', lambda found: f"#{ord(found[0])};", text) + '"'
