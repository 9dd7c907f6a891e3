"""Teach, edit, pin, retire and forget. Each is saved before the page says so."""

import re

from fastapi import Response

from app.dashboard.glyphs import wanted_glyph
from app.dashboard.guard import get, post
from app.dashboard.visit import Visit
from app.memory import glyphs, rules
from app.memory.learn import Draft, learn
from memory_engine import Glyph, PrecedentError
from memory_engine.store.records import SHARED

TAUGHT = ("text", "bad", "good", "path", "source", "language")
_BETWEEN_EXAMPLES = re.compile(r"\n---+[ \t]*\n")
EDITABLE = {
    "lesson": ("text", "reason", "bad", "good", "path", "source"),
    "change": ("text", "reason", "source"),
}


def teach_form(visit: Visit) -> Response:
    return visit.show("teach.html", values=dict.fromkeys(TAUGHT, ""), error="")


def teach(visit: Visit) -> Response:
    site, values = visit.site, {name: visit.text(name) for name in TAUGHT}
    space = site.space(SHARED) if visit.text("everywhere") else visit.space
    try:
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
        return visit.show_again("teach.html", error, values=values)
    lesson, checked = learned.lessons[0], learned.checks[0]
    if not checked.has_rule:
        return visit.go("glyph", id=lesson.id, done="advice")
    return visit.go(
        "glyph", id=lesson.id, done="taught", sweep=checked.matches is not None and "yes"
    )


def _draft(values: dict[str, str]) -> Draft:
    bad, good = (_BETWEEN_EXAMPLES.split(values[side]) for side in ("bad", "good"))
    source, language = values["source"].strip(), values["language"]
    return Draft(values["text"], source, values["path"], bad, good, language)


def edit_form(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    values = {name: getattr(glyph, name) or "" for name in _editable(glyph)}
    return visit.show("edit.html", glyph=glyph, values=values, error="")


def edit(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    values = {name: visit.text(name) for name in _editable(glyph) if name in visit.form}
    try:
        return _change(visit, "edited", **values)
    except PrecedentError as error:
        return visit.show_again("edit.html", error, glyph=glyph, values=values)


def pin(visit: Visit) -> Response:
    return _change(visit, "pinned", pinned=True)


def unpin(visit: Visit) -> Response:
    return _change(visit, "unpinned", pinned=False)


def confirm(visit: Visit) -> Response:
    kept = rules.confirm(visit.space, wanted_glyph(visit).id)
    visit.site.save()
    return visit.go("glyph", id=kept.lesson.id, done="confirmed")


def mute(visit: Visit) -> Response:
    return _change(visit, "muted", state="muted")


def retire_form(visit: Visit) -> Response:
    return visit.show("retire.html", glyph=wanted_glyph(visit))


def retire(visit: Visit) -> Response:
    return _change(visit, "retired", retired=visit.text("why").strip() or "Retired by hand")


def restore(visit: Visit) -> Response:
    return _change(visit, "restored", retired="")


def forget_form(visit: Visit) -> Response:
    return visit.show("forget.html", glyph=wanted_glyph(visit))


def forget(visit: Visit) -> Response:
    visit.space.forget([visit.text("id")])
    visit.site.save()
    return visit.go("memory", done="forgotten")


def _editable(glyph: Glyph) -> tuple[str, ...]:
    if glyph.kind not in EDITABLE:
        raise PrecedentError(f"The next scan would undo an edit. Change {glyph.path} instead.")
    return EDITABLE[glyph.kind]


def _change(visit: Visit, done: str, **fields: str | bool) -> Response:
    glyph = wanted_glyph(visit)
    details = glyphs.edit(visit.space, glyph.id, visit.site.tree(visit.space), **fields)
    if glyph.bad and not details.get("check", {}).get("has_rule", True):
        done = "advice"
    visit.site.save()
    return visit.go("glyph", id=glyph.id, done=done)


routes = [
    get("/teach", teach_form, "administrator"),
    post("/teach", teach),
    get("/edit", edit_form, "administrator"),
    post("/edit", edit),
    post("/pin", pin),
    post("/unpin", unpin),
    post("/confirm", confirm),
    post("/mute", mute),
    get("/retire", retire_form, "administrator"),
    post("/retire", retire),
    post("/restore", restore),
    get("/forget", forget_form, "administrator"),
    post("/forget", forget),
]
