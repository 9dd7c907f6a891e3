"""Look through a space, and at one glyph."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import quote

from fastapi import Response

from app.dashboard.guard import get
from app.dashboard.neighbours import neighbourhood
from app.dashboard.visit import PAGE_SIZE, Visit
from app.memory import rules
from app.memory.glyphs import Order
from app.memory.recall import recall
from app.service import NotFoundError
from memory_engine import Glyph, PrecedentError
from memory_engine.glyph import SCANNED, Kind
from memory_engine.holographic.plasticity import STRONGEST, Standing
from memory_engine.rules.sweeping import SWEEP_SECONDS
from memory_engine.store.records import SHARED

MAX_RESULTS = 100
LATEST_FINDINGS = 10
_SHORTEST_ID = 7

VIEWS = ("newest", "strongest", "pinned", "retired")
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
    query, counts = visit.text("q").strip(), visit.space.counts()
    sizes = {name: sum(counts.get(kind, 0) for kind in kinds) for name, kinds in FILTERS.items()}
    show = visit.text("show") or ("learned" if sizes["learned"] and not query else "all")
    view = visit.text("view") or VIEWS[0]
    for name, chosen, choices in (("show", show, FILTERS), ("view", view, VIEWS)):
        if chosen not in choices:
            raise PrecedentError(f"`{name}` must be one of {', '.join(choices)}.")
    if query:
        found, note = _search(visit, query, FILTERS[show])
    else:
        found, note = _browse(visit, view, FILTERS[show]), ""
    return visit.show(
        "memory.html",
        entries=_entries(visit, found[:PAGE_SIZE]),
        more=len(found) > PAGE_SIZE,
        sizes=sizes,
        show=show,
        query=query,
        view=view,
        views=VIEWS,
        note=note,
    )


def glyph_page(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    cited = (outcome for outcome in visit.space.outcomes() if glyph.id in outcome.glyphs)
    return visit.show(
        "glyph.html",
        entry=_entries(visit, [glyph])[0],
        around=neighbourhood(visit.space, glyph),
        outcomes=sorted(cited, key=lambda outcome: -outcome.at)[:LATEST_FINDINGS],
        **(_about_rule(visit, glyph) if glyph.kind == "lesson" else {}),
    )


def _about_rule(visit: Visit, lesson: Glyph) -> dict[str, object]:
    rule, tree = rules.describe(visit.space, lesson), visit.site.tree(visit.space)
    can_sweep = tree is not None and rule.matching != "advice"
    swept, error = None, ""
    if tree and can_sweep and visit.text("sweep"):
        try:
            swept = rules.sweep([visit.space], tree, lesson.id, seconds=SWEEP_SECONDS)
        except PrecedentError as failure:
            _, error = visit.explain(failure)
    return {"rule": rule, "can_sweep": can_sweep, "swept": swept, "sweep_error": error}


def wanted_glyph(visit: Visit) -> Glyph:
    if glyph := visit.space.get(visit.text("id")):
        return glyph
    raise NotFoundError("This project has no such item. It may have been forgotten.")


def _browse(visit: Visit, view: str, kinds: tuple[Kind, ...]) -> list[Glyph]:
    """One glyph more than a page holds, to tell whether another follows."""
    space, start, size = visit.space, visit.offset, PAGE_SIZE + 1
    if view in ("pinned", "retired"):
        only: Literal["pinned", "retired"] = "pinned" if view == "pinned" else "retired"
        return space.glyphs(kinds=kinds, only=only, offset=start, limit=size)
    order: Order = "strongest" if view == "strongest" else "recent"
    return space.glyphs(kinds=kinds, order=order, offset=start, limit=size)


def _search(visit: Visit, query: str, kinds: tuple[Kind, ...]) -> tuple[list[Glyph], str]:
    """A glyph that the query names by its id comes first, even a retired one."""
    recalled = recall([visit.space], query, MAX_RESULTS, kinds=kinds, settings=visit.site.settings)
    ids = [precedent.id for precedent in recalled.results]
    caveat = recalled.caveat
    if len(query.split()) == 1 and (len(query) >= _SHORTEST_ID or query.startswith("!")):
        with suppress(PrecedentError):
            if (named := visit.space.find(query)).kind in kinds:
                ids.insert(0, named.id)
                caveat = ""
    page = list(dict.fromkeys(ids))[visit.offset :][: PAGE_SIZE + 1]
    note = f"{caveat} {recalled.note}".strip()
    return [glyph for glyph in map(visit.space.get, page) if glyph], note


def _entries(visit: Visit, glyphs: list[Glyph]) -> list[Entry]:
    space, shared, project = visit.space, visit.site.memory.space(SHARED), visit.space.url
    return [
        Entry(
            glyph,
            SHARED if glyph.kind == "lesson" and shared.get(glyph.id) == glyph else space.name,
            space.standing(glyph.id),
            glyph.url or _in_repository(project, glyph),
        )
        for glyph in glyphs
    ]


def _in_repository(project: str | None, glyph: Glyph) -> str | None:
    if not project or not (glyph.commit or glyph.kind in SCANNED):
        return None
    if glyph.commit:
        return f"{project}/-/commit/{glyph.commit}"
    return f"{project}/-/blob/HEAD/{quote(glyph.path or '')}#L{glyph.line or 1}"


routes = [get("/memory", memory), get("/glyph", glyph_page)]
