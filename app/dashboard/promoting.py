"""Move a project's lesson to one of its groups."""

from fastapi import Response

from app.dashboard.glyphs import wanted_glyph
from app.dashboard.guard import get, post
from app.dashboard.reach import groups_to_teach
from app.dashboard.visit import Visit
from memory_engine import PrecedentError


def promote_form(visit: Visit) -> Response:
    return visit.show("promote.html", glyph=wanted_glyph(visit), groups=_groups(visit), error="")


def promote(visit: Visit) -> Response:
    lesson, groups = wanted_glyph(visit), _groups(visit)
    try:
        visit.site.require_service().promote(visit.space, lesson.id, visit.text("group"))
    except PrecedentError as error:
        return visit.show_again("promote.html", error, glyph=lesson, groups=groups)
    return visit.go("glyph", id=lesson.id, done="promoted")


def _groups(visit: Visit) -> list[str]:
    if groups := groups_to_teach(visit):
        return groups
    raise PrecedentError("Only a lesson of a project in a GitLab group can be promoted.")


routes = [get("/promote", promote_form, "writer"), post("/promote", promote)]
