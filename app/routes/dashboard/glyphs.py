"""Look through a space, and at one glyph."""

from contextlib import suppress
from dataclasses import dataclass
from typing import get_args
from urllib.parse import quote

from fastapi import Response

from app.actions.recall import recall
from app.routes.dashboard.guard import get
from app.routes.dashboard.neighbours import neighbourhood
from app.routes.dashboard.visit import PAGE_SIZE, Visit
from app.service import NotFoundError
from memory_engine import Glyph, PrecedentError, Space
from memory_engine.glyph import SCANNED, Kind
from memory_engine.holographic.standing import STRONGEST, Standing
from memory_engine.space import SHARED

MAX_RESULTS = 100
LATEST_FINDINGS = 10
_SHORTEST_ID = 7

FILTERS: dict[str, tuple[Kind, ...]] = {
    "learned": ("lesson", "change"),
    "lessons": ("lesson",),
    "changes": ("change",),
    "symbols": ("symbol",),
    "docs": ("doc",),
    "all": get_args(Kind),
}


@dataclass(frozen=True)
class Entry:
    """A glyph as one project sees it."""

    glyph: Glyph
    owner: str
    """The space that holds it: the project's or the shared one."""
    standing: Standing
    url: str | None

    @property
    def share(self) -> float:
        return self.standing.strength / STRONGEST


def memory(visit: Visit) -> Response:
    space, query, start = visit.space, visit.text("q").strip(), visit.offset
    counts = space.counts()
    sizes = {name: sum(counts.get(kind, 0) for kind in kinds) for name, kinds in FILTERS.items()}
    show = visit.text("show") or ("learned" if sizes["learned"] and not query else "all")
    if show not in FILTERS:
        raise PrecedentError(f"`show` must be one of {', '.join(FILTERS)}.")
    strongest, note = visit.text("order") == "strongest", ""
    if query:
        ids, note = _search(visit, query, FILTERS[show])
        found = [glyph for i in ids[start : start + PAGE_SIZE + 1] if (glyph := space.get(i))]
    else:
        found = space.glyphs(
            kinds=FILTERS[show],
            order="strongest" if strongest else "recent",
            offset=start,
            limit=PAGE_SIZE + 1,
        )
    return visit.show(
        "memory.html",
        entries=[_entry(visit, glyph) for glyph in found[:PAGE_SIZE]],
        more=len(found) > PAGE_SIZE,
        sizes=sizes,
        show=show,
        query=query,
        order="strongest" if strongest else "",
        note=note,
    )


def glyph_page(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    cited = (outcome for outcome in visit.space.outcomes() if glyph.id in outcome.glyphs)
    return visit.show(
        "glyph.html",
        entry=_entry(visit, glyph),
        around=neighbourhood(visit.space, glyph),
        outcomes=sorted(cited, key=lambda outcome: -outcome.at)[:LATEST_FINDINGS],
    )


def wanted_glyph(visit: Visit) -> Glyph:
    if glyph := visit.space.get(visit.text("id")):
        return glyph
    raise NotFoundError("This project has no such glyph. It may have been forgotten.")


def _search(visit: Visit, query: str, kinds: tuple[Kind, ...]) -> tuple[list[str], str]:
    """A glyph that the query names by its id comes first, even a retired one."""
    recalled = recall([visit.space], query, MAX_RESULTS, kinds=kinds, settings=visit.site.settings)
    ids = [precedent.id for precedent in recalled.results]
    if len(query) >= _SHORTEST_ID and len(query.split()) == 1:
        with suppress(PrecedentError):
            if (named := visit.space.find(query)).kind in kinds:
                ids.insert(0, named.id)
    return list(dict.fromkeys(ids)), recalled.note


def _entry(visit: Visit, glyph: Glyph) -> Entry:
    space = visit.space
    shared = glyph.kind == "lesson" and visit.site.memory.space(SHARED).get(glyph.id) == glyph
    owner = SHARED if shared else space.name
    return Entry(glyph, owner, space.standing(glyph.id), glyph.url or _in_repository(space, glyph))


def _in_repository(space: Space, glyph: Glyph) -> str | None:
    if not (glyph.commit or glyph.kind in SCANNED) or not (project := space.url):
        return None
    if glyph.commit:
        return f"{project}/-/commit/{glyph.commit}"
    return f"{project}/-/blob/HEAD/{quote(glyph.path or '')}#L{glyph.line or 1}"


routes = [get("/memory", memory), get("/glyph", glyph_page)]
