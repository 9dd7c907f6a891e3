"""Look through a space, and at one glyph."""

import heapq
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import quote

from fastapi import Response

from app.dashboard.guard import get
from app.dashboard.neighbours import neighbourhood
from app.dashboard.reach import groups_to_offer
from app.dashboard.spaces import readers_of
from app.dashboard.visit import PAGE_SIZE, Visit
from app.learner.copies import copies_of
from app.learner.silences import Silenced, silences
from app.memory import rules
from app.memory.glyphs import Order
from app.memory.recall import recall
from app.service import NotFoundError
from memory_engine import Glyph, PrecedentError, Space
from memory_engine.code.footprint import MAX_TRACE_LINES, untraced_lines
from memory_engine.glyph import SCANNED, Kind, State, state_of
from memory_engine.holographic.plasticity import STRONGEST, Standing
from memory_engine.layers import held, holds, layers_of
from memory_engine.rules.sweeping import SWEEP_SECONDS
from memory_engine.store.records import SHARED, holds_only_lessons

MAX_RESULTS = 100
LATEST_FINDINGS = 10
_SHORTEST_ID = 7

VIEWS = ("newest", "strongest", "pinned", "retired")
_SELECTIONS: dict[str, Literal["pinned", "retired"]] = {"pinned": "pinned", "retired": "retired"}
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
    """The space that holds it: the project's, a group's or the shared one."""
    readers: str
    """Which projects read that space. Empty if it is a project's."""
    standing: Standing
    url: str | None

    @property
    def state(self) -> State | None:
        """Only a lesson has one."""
        if self.glyph.kind != "lesson":
            return None
        return state_of(self.glyph, self.standing.accepted, self.standing.muted)

    @property
    def is_in_force(self) -> bool:
        return not (self.glyph.retired or self.standing.muted)

    @property
    def share(self) -> float:
        return self.standing.strength / STRONGEST


@dataclass(frozen=True)
class SilenceRow:
    silence: Silenced
    cited: list[Glyph]
    owner: str
    """The space in which it is lifted."""
    readers: str
    """The projects in which it holds. Empty if it is one project's."""


def memory(visit: Visit) -> Response:
    query, counts = visit.text("q").strip(), visit.space.counts()
    above = _lessons_above(visit.space)
    shared = [lesson for lessons in above.values() for lesson in lessons]
    counts["lesson"] = counts.get("lesson", 0) + len(shared)
    sizes = {name: sum(counts.get(kind, 0) for kind in kinds) for name, kinds in FILTERS.items()}
    view = visit.text("view") or VIEWS[0]
    is_narrowed = query or view in _SELECTIONS
    show = visit.text("show") or ("learned" if sizes["learned"] and not is_narrowed else "all")
    for chosen, choices in ((show, FILTERS), (view, VIEWS)):
        if chosen not in choices:
            known = ", ".join(choices)
            raise PrecedentError(f"This address is damaged: its filter must be one of {known}.")
    if query:
        found, note = _search(visit, query, FILTERS[show])
    else:
        found, note = _browse(visit, view, FILTERS[show], shared), ""
    return visit.show(
        "memory.html",
        entries=entries(visit, found[:PAGE_SIZE]),
        more=len(found) > PAGE_SIZE,
        sizes=sizes,
        shared=len(above.get(SHARED, ())),
        of_groups=len(shared) - len(above.get(SHARED, ())),
        is_narrowed=is_narrowed,
        show=show,
        query=query,
        view=view,
        views=VIEWS,
        note=note,
    )


def glyph_page(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    cited = (outcome for outcome in visit.space.outcomes() if glyph.id in outcome.glyphs)
    entry = entries(visit, [glyph])[0]
    silenced = [each for each in silences(visit.space) if glyph.id in each.cited]
    return visit.show(
        "glyph.html",
        entry=entry,
        copies=copies_of(visit.site.memory.space(entry.owner), glyph),
        silences=silence_rows(visit, silenced),
        may_promote=_may_promote(visit, entry),
        untraced=untraced_lines(glyph.footprint) if glyph.footprint else {},
        max_trace_lines=MAX_TRACE_LINES,
        around=neighbourhood(visit.space, glyph),
        outcomes=sorted(cited, key=lambda outcome: -outcome.at)[:LATEST_FINDINGS],
        **(_about_rule(visit, glyph) if glyph.kind == "lesson" else {}),
    )


def _may_promote(visit: Visit, entry: Entry) -> bool:
    is_own_lesson = entry.glyph.kind == "lesson" and not entry.readers
    return is_own_lesson and entry.is_in_force and bool(groups_to_offer(visit))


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


def _lessons_above(space: Space) -> dict[str, list[Glyph]]:
    """Those that it reads from each other space. Of a lesson's copies, the nearest counts."""
    found: dict[str, list[Glyph]] = {}
    seen: set[str] = set()
    for layer in layers_of(space)[1:]:
        lessons = layer.glyphs(kinds=["lesson"])
        seen |= held(space, (lesson.id for lesson in lessons))
        found[layer.name] = [lesson for lesson in lessons if lesson.id not in seen]
        seen.update(lesson.id for lesson in lessons)
    return found


def _browse(visit: Visit, view: str, kinds: tuple[Kind, ...], shared: list[Glyph]) -> list[Glyph]:
    """One glyph more than a page holds, to tell whether another follows."""
    space, only = visit.space, _SELECTIONS.get(view)
    order: Order = "strongest" if view == "strongest" else "recent"

    def rank(glyph: Glyph) -> float:
        return -space.standing(glyph.id).strength if order == "strongest" else -glyph.created

    shared = [lesson for lesson in shared if "lesson" in kinds and _is_in_view(lesson, view)]
    # The shared lessons push the project's own glyphs down by at most their number.
    lead = min(len(shared), visit.offset)
    size = lead + PAGE_SIZE + 1
    own = space.glyphs(kinds=kinds, only=only, order=order, offset=visit.offset - lead, limit=size)
    return list(heapq.merge(own, sorted(shared, key=rank), key=rank))[lead:size]


def _is_in_view(lesson: Glyph, view: str) -> bool:
    is_retired = bool(lesson.retired)
    views = {"pinned": lesson.pinned, "retired": is_retired, "strongest": not is_retired}
    return views.get(view, True)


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


def silence_rows(visit: Visit, found: list[Silenced]) -> list[SilenceRow]:
    rows = []
    for silence in found:
        owner = _muted_in(visit.space, silence.id) if silence.cause == "muted" else visit.space
        cited = list(filter(None, map(visit.space.get, silence.cited)))
        rows.append(SilenceRow(silence, cited, owner.name, _readers(owner)))
    return rows


def _muted_in(space: Space, lesson_id: str) -> Space:
    for layer in layers_of(space):
        lesson = layer.get(lesson_id) if holds(layer, lesson_id) else None
        if lesson and lesson.state == "muted":
            return layer
    return space


def _readers(space: Space) -> str:
    return readers_of(space.name, space.project) if holds_only_lessons(space.name) else ""


def entries(visit: Visit, glyphs: list[Glyph]) -> list[Entry]:
    space, project = visit.space, visit.space.url
    owners: dict[str, Space] = {}
    for layer in reversed(layers_of(space)):
        owners |= dict.fromkeys(held(layer, (glyph.id for glyph in glyphs)), layer)
    found = []
    for glyph in glyphs:
        owner = owners.get(glyph.id, space)
        readers = _readers(owner)
        # The commit of a lesson that several projects read may be any one's.
        url = glyph.url or (None if readers else _in_repository(project, glyph))
        found.append(Entry(glyph, owner.name, readers, space.standing(glyph.id), url))
    return found


def _in_repository(project: str | None, glyph: Glyph) -> str | None:
    if not project or not (glyph.commit or glyph.kind in SCANNED):
        return None
    if glyph.commit:
        return f"{project}/-/commit/{glyph.commit}"
    return f"{project}/-/blob/HEAD/{quote(glyph.path or '')}#L{glyph.line or 1}"


routes = [get("/memory", memory), get("/glyph", glyph_page)]
