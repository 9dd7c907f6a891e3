"""Answer a question from one space or several."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.memory.markdown import render
from memory_engine import Precedent, PrecedentError, Space, StoreError
from memory_engine.glyph import Kind
from memory_engine.store.records import SHARED

if TYPE_CHECKING:
    from app.settings import Settings

PROSE_WORDS = 3
"""A shorter query is a name, which its spelling finds better than its meaning."""
SHORTLIST = 100


@dataclass(frozen=True, slots=True)
class Recalled:
    results: list[Precedent]
    context: str
    """The results as Markdown for a prompt."""
    note: str = ""
    """Why embeddings took no part, or not all of it, although they are set."""


def recall(
    spaces: Sequence[Space],
    query: str,
    top_k: int = 10,
    *,
    kinds: Collection[Kind] = (),
    settings: "Settings | None" = None,
) -> Recalled:
    """The best `top_k` over all `spaces`."""
    note = ""
    if settings and settings.embedding_model and len(query.split()) >= PROSE_WORDS:
        from app.memory.embeddings import fuse

        results = _by_words(spaces, query, max(top_k, SHORTLIST), kinds)
        try:
            results, note = fuse(results, spaces, query, kinds, settings)
        except PrecedentError as error:
            note = f"Ranked without embeddings. {error}"
    else:
        results = _by_words(spaces, query, top_k, kinds)
    # A sync can leave a project's lesson in the shared space too.
    own = {p.id for p in results if p.space != SHARED}
    results = [p for p in results if p.space != SHARED or p.id not in own][:top_k]
    return Recalled(results, "\n\n".join(render(p, query) for p in results), note)


def reinforce(space: Space, results: Sequence[Precedent]) -> None:
    """Count the best lessons and changes of an answer as used, which keeps them from fading."""
    taught = (p for p in results[:3] if p.kind in ("lesson", "change") and p.space == space.name)
    if used := [precedent.id for precedent in taught]:
        with suppress(StoreError):  # A store that can only be read still answers.
            space.use(used)


def _by_words(
    spaces: Sequence[Space], query: str, top_k: int, kinds: Collection[Kind]
) -> list[Precedent]:
    # Each space also answers from the shared one, so a lesson may come several times.
    found = [p for space in spaces for p in space.recall(query, top_k, kinds)]
    best: dict[tuple[str, str], Precedent] = {}
    for precedent in sorted(found, key=lambda precedent: -precedent.score):
        best.setdefault((precedent.space, precedent.id), precedent)
    return list(best.values())
