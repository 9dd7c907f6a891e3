"""Answer a question from one space or several."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from app.memory.markdown import render
from memory_engine import Precedent, PrecedentError, Space, StoreError
from memory_engine.code.text import one_line
from memory_engine.glyph import Kind
from memory_engine.search.references import as_reference
from memory_engine.space import changes_named
from memory_engine.store.records import holds_only_lessons

if TYPE_CHECKING:
    from app.settings import Settings

PROSE_WORDS = 3
"""A shorter query is a name, which its spelling finds better than its meaning."""
SHORTLIST = 100
WEAK = "Only weak matches: these have few of the query's words."
_LEADERS = 3


@dataclass(frozen=True, slots=True)
class Recalled:
    results: list[Precedent]
    context: str
    """The results as Markdown for a prompt."""
    note: str = ""
    """Why embeddings took no part, or not all of it, although they are set."""
    caveat: str = ""
    """Why the results may not be what was asked for, as when they match only weakly."""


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
            fused, note = fuse(results, spaces, query, kinds, settings)
            results = _exact_first(results, fused)
        except PrecedentError as error:
            note = f"Ranked without embeddings. {error}"
    else:
        results = _by_words(spaces, query, top_k, kinds)
    # A sync can leave a project's lesson in the shared space too.
    own = {p.id for p in results if not holds_only_lessons(p.space)}
    results = [p for p in results if not (holds_only_lessons(p.space) and p.id in own)][:top_k]
    caveat = _caveat(spaces, query, results)
    blocks = filter(None, (caveat, *(render(p, query) for p in results)))
    return Recalled(results, "\n\n".join(blocks), note, caveat)


def reinforce(space: Space, results: Sequence[Precedent]) -> None:
    """Count the best lessons and changes of an answer as used, which keeps them from fading."""
    taught = (
        p for p in results[:_LEADERS] if p.kind in ("lesson", "change") and p.space == space.name
    )
    if used := [precedent.id for precedent in taught]:
        with suppress(StoreError):  # A store that can only be read still answers.
            space.use(used)


def _by_words(
    spaces: Sequence[Space], query: str, top_k: int, kinds: Collection[Kind]
) -> list[Precedent]:
    # Each space also answers from the shared one, so a lesson may come several times.
    found = [p for space in spaces for p in space.recall(query, top_k, kinds, thorough=True)]
    best: dict[tuple[str, str], Precedent] = {}
    for precedent in sorted(found, key=lambda p: (p.match != "exact", -p.score)):
        best.setdefault((precedent.space, precedent.id), precedent)
    return list(best.values())


def _exact_first(by_words: list[Precedent], fused: list[Precedent]) -> list[Precedent]:
    """Meaning can't outrank the very id or string. Any other result keeps its mark as weak."""
    matches = {(p.space, p.id): p.match for p in by_words}
    top = fused[0].score if fused else 0.0
    exact = [replace(p, score=top) for p in by_words if p.match == "exact"]
    rest = (replace(p, match=matches.get((p.space, p.id))) for p in fused)
    return exact + [p for p in rest if p.match != "exact"]


def _caveat(spaces: Sequence[Space], query: str, results: list[Precedent]) -> str:
    if results and results[0].match == "exact":
        return ""
    reference = as_reference(query)
    named = [change for space in spaces for change in changes_named(space, query)]
    if reference and named and named[-1].retired:
        return f"{reference.name} is retired ({one_line(named[-1].retired)}). `show` gives it."
    if reference and not named and reference.name.startswith("!"):
        return f"Memory has no {reference.name}." + " These are weak matches." * bool(results)
    if results and all(precedent.match == "weak" for precedent in results[:_LEADERS]):
        return WEAK
    return ""
