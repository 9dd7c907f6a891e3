"""Teach, edit, pin, retire and forget. Each is saved before the page says so."""

from fastapi import Response

from app.dashboard.glyphs import wanted_glyph
from app.dashboard.guard import get, post
from app.dashboard.visit import Visit
from app.memory import glyphs
from app.memory.learn import learn
from memory_engine import Glyph, PrecedentError
from memory_engine.store.records import SHARED

TAUGHT = ("text", "bad", "good", "path", "source")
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
            values["text"],
            source=values["source"].strip(),
            path=values["path"].strip() or None,
            bad=values["bad"],
            good=values["good"],
            settings=site.settings,
            ledger=site.ledger(space),
            runs=site.runs,
        )
        site.save()
    except PrecedentError as error:
        return visit.show_again("teach.html", error, values=values)
    return visit.go("glyph", id=learned.lessons[0].id, done="taught")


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
    glyphs.edit(visit.space, glyph.id, **fields)
    visit.site.save()
    return visit.go("glyph", id=glyph.id, done=done)


routes = [
    get("/teach", teach_form, "administrator"),
    post("/teach", teach),
    get("/edit", edit_form, "administrator"),
    post("/edit", edit),
    post("/pin", pin),
    post("/unpin", unpin),
    get("/retire", retire_form, "administrator"),
    post("/retire", retire),
    post("/restore", restore),
    get("/forget", forget_form, "administrator"),
    post("/forget", forget),
]
