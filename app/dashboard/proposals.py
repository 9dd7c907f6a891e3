"""The queue of lessons that Precedent wrote by itself, for a person to confirm or drop."""

from dataclasses import dataclass

from fastapi import Response

from app.dashboard.corrections import forget
from app.dashboard.glyphs import Entry, entries, wanted_glyph
from app.dashboard.guard import get, post
from app.dashboard.visit import PAGE_SIZE, Visit
from app.learner.lessons import REVERSES
from app.memory import rules
from memory_engine import Glyph, PrecedentError
from memory_engine.layers import layers_of
from memory_engine.rules.lessons import is_advice
from memory_engine.rules.sweeping import SWEEP_SECONDS, Standing, Sweep, sweep


@dataclass(frozen=True)
class Proposal:
    entry: Entry
    changes: list[Entry]
    """The one that it was drawn from, and those that bore it out."""
    reverses: list[Glyph]
    matches: list[Standing] | None
    """In today's code. None if it has no rule, or the code was not read."""
    note: str
    """Why the matches are missing or incomplete."""


def queue(visit: Visit) -> Response:
    found = rules.proposals(layers_of(visit.space))
    shown = found[visit.offset :][:PAGE_SIZE]
    swept, unread = _swept(visit, [lesson for lesson in shown if not is_advice(lesson)])
    return visit.show(
        "proposals.html",
        proposals=[_proposal(visit, entry, swept, unread) for entry in entries(visit, shown)],
        count=len(found),
        more=len(found) > visit.offset + PAGE_SIZE,
    )


def drop(visit: Visit) -> Response:
    lesson = wanted_glyph(visit)
    if lesson.kind != "lesson" or rules.state_in(visit.space, lesson) != "proposed":
        return visit.go("glyph", id=lesson.id, done="not-dropped")
    return forget(visit, "proposals", "dropped")


def _swept(visit: Visit, lessons: list[Glyph]) -> tuple[Sweep | None, str]:
    """One pass over the code for the whole page, or else why there was none."""
    tree = visit.site.tree(visit.space)
    if not (tree and lessons):
        return None, "There is no code here to run its rule on."
    try:
        return sweep(lessons, tree, SWEEP_SECONDS), ""
    except PrecedentError as error:
        return None, f"Today's code was not read. {visit.explain(error)[1]}"


def _proposal(visit: Visit, entry: Entry, swept: Sweep | None, unread: str) -> Proposal:
    lesson, space = entry.glyph, visit.space
    commits = [lesson.commit, *(x.target for x in lesson.links if x.label == "confirmed-by")]
    changes = [change for commit in commits if commit and (change := space.get(commit))]
    contrary = (space.get(link.target) for link in lesson.links if link.label == REVERSES)
    matches, note = None, unread
    if is_advice(lesson):
        note = "It has no rule, so only a model can apply it."
    elif swept:
        matches = swept.of(lesson)
        if failure := swept.failures.get(lesson.id):
            matches, note = matches or None, f"Not all of today's code was checked: {failure}."
    reverses = [old for old in contrary if old and not old.retired]
    return Proposal(entry, entries(visit, changes), reverses, matches, note)


routes = [get("/proposals", queue), post("/drop", drop)]
