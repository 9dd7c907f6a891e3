"""Pin, confirm, mute, retire and forget. Each is saved before the page says so."""

from fastapi import Response

from app.dashboard.glyphs import wanted_glyph
from app.dashboard.guard import get, post
from app.dashboard.visit import Visit
from app.learner.copies import Copy, copies_of
from app.learner.lessons import ProtectedError
from app.memory import glyphs, rules
from memory_engine import Glyph
from memory_engine.space import guard_of


def pin(visit: Visit) -> Response:
    return _change(visit, "pinned", pinned=True)


def unpin(visit: Visit) -> Response:
    return _change(visit, "unpinned", pinned=False)


def confirm(visit: Visit) -> Response:
    kept = rules.confirm(visit.space, wanted_glyph(visit).id)
    visit.site.save()
    if kept.outranked_by:
        return visit.go("glyph", id=kept.lesson.id, done="confirmed-outranked")
    if kept.retired:
        return visit.go("glyph", id=kept.lesson.id, done="confirmed-retiring")
    if visit.text("queue"):
        return visit.go("proposals", done="confirmed")
    return visit.go("glyph", id=kept.lesson.id, done="confirmed")


def mute(visit: Visit) -> Response:
    is_elsewhere = _copies_in_force(visit, wanted_glyph(visit))
    return _change(visit, "muted-here" if is_elsewhere else "muted", state="muted")


def retire_form(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    return visit.show("retire.html", glyph=glyph, copies=_copies_in_force(visit, glyph))


def retire(visit: Visit) -> Response:
    why = visit.text("why").strip() or "Retired by hand"
    glyph = glyphs.own_glyph(visit.space, wanted_glyph(visit).id)
    copies = _copies_in_force(visit, glyph)
    if copies and not visit.text("copies"):
        return _change(visit, "retired-here", retired=why)
    _check_may_change(visit, glyph, copies)
    for copy in copies:
        copy.space.edit(copy.lesson.id, retired=why)
    return _change(visit, "retired", retired=why)


def restore(visit: Visit) -> Response:
    return _change(visit, "restored", retired="")


def forget_form(visit: Visit) -> Response:
    glyph = wanted_glyph(visit)
    return visit.show("forget.html", glyph=glyph, copies=copies_of(visit.space, glyph))


def forget(visit: Visit, next_page: str = "memory", done: str = "forgotten") -> Response:
    glyph = glyphs.own_glyph(visit.space, wanted_glyph(visit).id)
    left = copies_of(visit.space, glyph)
    _check_may_change(visit, glyph, left if visit.text("copies") else [])
    visit.space.forget([glyph.id])
    while left and visit.text("copies"):
        copy = left.pop()
        copy.space.forget([copy.lesson.id])
    visit.site.save()
    if left:
        where = {"project": left[0].space.name, "id": left[0].lesson.id}
        return visit.go("glyph", **where, done="forgotten-there")
    return visit.go(next_page, done=done)


def _check_may_change(visit: Visit, glyph: Glyph, copies: list[Copy]) -> None:
    """Before the first write, so that a refusal leaves every copy as it was."""
    for each in (Copy(visit.space, glyph), *copies):
        guard_of(each.space).check_write(each.space.name)
        if not visit.may_overrule(each.lesson, each.space.name):
            raise ProtectedError(each.lesson)


def _copies_in_force(visit: Visit, glyph: Glyph) -> list[Copy]:
    return [copy for copy in copies_of(visit.space, glyph) if copy.is_in_force]


def _change(visit: Visit, done: str, **fields: str | bool) -> Response:
    glyph = wanted_glyph(visit)
    glyphs.edit(visit.space, glyph.id, **fields)
    visit.site.save()
    return visit.go("glyph", id=glyph.id, done=done)


routes = [
    post("/pin", pin),
    post("/unpin", unpin),
    post("/confirm", confirm),
    post("/mute", mute),
    get("/retire", retire_form, "writer"),
    post("/retire", retire),
    post("/restore", restore),
    get("/forget", forget_form, "writer"),
    post("/forget", forget),
]
