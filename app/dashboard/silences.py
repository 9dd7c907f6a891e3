"""List what is silenced in a project, and lift it."""

from fastapi import Response

from app.dashboard.glyphs import silence_rows
from app.dashboard.guard import get, post
from app.dashboard.visit import PAGE_SIZE, Visit
from app.learner.silences import lift, silences, still_muted


def silences_page(visit: Visit) -> Response:
    found = silences(visit.space)
    return visit.show(
        "silences.html",
        silences=silence_rows(visit, found[visit.offset :][:PAGE_SIZE]),
        count=len(found),
        more=len(found) > visit.offset + PAGE_SIZE,
    )


def lift_silence(visit: Visit) -> Response:
    """It leads back to the glyph's page, if it came from one."""
    lifted = [each for each in silences(visit.space) if each.id == visit.text("silence")]
    if lifted:
        lift(visit.space, lifted)
        visit.site.save()
        done = "lifted-one" if still_muted(visit.space, lifted) else "lifted"
    else:
        done = "not-silenced"
    if visit.space.get(visit.text("id")):
        return visit.go("glyph", id=visit.text("id"), done=done)
    return visit.go("silences", done=done)


routes = [get("/silences", silences_page), post("/lift", lift_silence)]
