"""Answer a question from one space or several."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.actions.markdown import render
from memory_engine import Precedent, Space
from memory_engine.glyph import Kind

if TYPE_CHECKING:
    from app.settings import Settings


@dataclass(frozen=True, slots=True)
class Recalled:
    results: list[Precedent]
    context: str
    """The results as Markdown for a prompt."""


def recall(
    spaces: Sequence[Space],
    query: str,
    top_k: int = 10,
    *,
    kinds: Collection[Kind] = (),
    settings: "Settings | None" = None,
) -> Recalled:
    """The best `top_k` over all `spaces`."""
    # Each space also answers from the shared one, so a lesson may come several times.
    found = {(p.space, p.id): p for space in spaces for p in space.recall(query, top_k, kinds)}
    results = sorted(found.values(), key=lambda precedent: -precedent.score)[:top_k]
    return Recalled(results, "\n\n".join(map(render, results)))
