"""Count what spaces hold."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from memory_engine import Space


def spaces(held: Sequence[Space]) -> list[dict[str, Any]]:
    counted = ((space, space.counts()) for space in held)
    return [
        {"name": s.name, "project": s.project, "glyphs": sum(kinds.values()), "kinds": kinds}
        for s, kinds in counted
    ]


def stats(held: Sequence[Space]) -> dict[str, Any]:
    kinds = sum((Counter(space.counts()) for space in held), Counter[str]())
    return {"glyphs": kinds.total(), "spaces": len(held), "kinds": dict(kinds)}
