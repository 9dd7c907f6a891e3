"""Teach a lesson, and say what that did to the others."""

import re
from dataclasses import dataclass

from fastapi import Response

from app.dashboard.glyphs import Entry, entries
from app.dashboard.guard import get, post
from app.dashboard.reach import chosen_space, groups_to_offer
from app.dashboard.visit import Visit
from app.learner.teaching import Check
from app.memory.learn import Draft, Effect, Learned, learn
from memory_engine import PrecedentError, Space
from memory_engine.layers import layers_of

TAUGHT = ("text", "bad", "good", "path", "source", "language")
_BETWEEN_EXAMPLES = re.compile(r"\n---+[ \t]*\n")


@dataclass(frozen=True)
class Result:
    entry: Entry
    effect: Effect
    check: Check


def teach_form(visit: Visit) -> Response:
    values = dict.fromkeys(TAUGHT, "")
    return visit.show("teach.html", values=values, groups=groups_to_offer(visit), error="")


def teach(visit: Visit) -> Response:
    site, values = visit.site, {name: visit.text(name) for name in TAUGHT}
    try:
        space = chosen_space(visit)
        learned = learn(
            space,
            [_draft(values)],
            tree=site.tree(visit.space),
            settings=site.settings,
            ledger=site.ledger(space),
            runs=site.runs,
        )
        site.save()
    except PrecedentError as error:
        return visit.show_again("teach.html", error, values=values, groups=groups_to_offer(visit))
    visit.titles = site.titles()  # It may be a group's first lesson.
    if space.name not in (layer.name for layer in layers_of(visit.space)):
        visit.space = space  # A project learns of its groups with its first job.
    results = _results(visit, space, learned)
    first = results[0]
    if learned.note or results[1:] or first.effect.message or not first.entry.is_in_force:
        return visit.show("taught.html", results=results, note=learned.note)
    if not first.check.has_rule:
        return visit.go("glyph", id=first.entry.glyph.id, done="advice")
    was_swept = first.check.matches is not None
    return visit.go("glyph", id=first.entry.glyph.id, done="taught", sweep=was_swept and "yes")


def _draft(values: dict[str, str]) -> Draft:
    bad, good = (_BETWEEN_EXAMPLES.split(values[side]) for side in ("bad", "good"))
    source, language = values["source"].strip(), values["language"]
    return Draft(values["text"], source, values["path"], bad, good, language)


def _results(visit: Visit, space: Space, learned: Learned) -> list[Result]:
    taught = entries(visit, [space.find(lesson.id) for lesson in learned.lessons])
    return list(map(Result, taught, learned.effects, learned.checks))


routes = [get("/teach", teach_form, "writer"), post("/teach", teach)]
