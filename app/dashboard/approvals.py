"""Reviews that wait for a Maintainer or an administrator."""

from fastapi import Response

from app.bot import held
from app.dashboard.guard import get, post
from app.dashboard.visit import Visit
from app.routes.decisions import release_if_possible
from app.service import NotFoundError
from memory_engine import PrecedentError


def held_page(visit: Visit) -> Response:
    wanted = _wanted(visit)
    checked = visit.site.require_service().as_released(visit.space, [wanted])
    # Without its siblings, the page would hide findings that a release goes on to post.
    review = checked[0].review if checked else wanted.review
    return visit.show("held.html", held=wanted, review=review, is_unchecked=not checked)


def release(visit: Visit) -> Response:
    release_if_possible(visit.site.require_service(), visit.space, _wanted(visit).iid)
    return visit.go("reviews", done="released")


def discard(visit: Visit) -> Response:
    space, iid = visit.space, visit.number("iid")
    # If only the saving failed, the same form comes again with nothing left to discard.
    if not _discarded(visit):
        held.discard(space, _wanted(visit).iid, visit.site.runs)
    visit.site.save()
    if not (ending := _discarded(visit)):  # The worker was faster.
        raise NotFoundError(held.why_not_held(space, iid))
    return visit.go("reviews", done="discarded-late" if ending.posting else "discarded")


def _discarded(visit: Visit) -> held.Ending | None:
    ending = held.ending_of(visit.space, visit.number("iid"))
    return ending if ending and ending.discarded and _was_shown(visit, ending.held_at) else None


def _wanted(visit: Visit) -> held.Held:
    visit.site.require_service()
    iid = visit.number("iid")
    if not (found := held.held_review(visit.space, iid)):
        raise NotFoundError(held.why_not_held(visit.space, iid))
    if not _was_shown(visit, found.held_at):
        raise PrecedentError(f"A newer review of !{iid} has taken its place. Read that one first.")
    return found


def _was_shown(visit: Visit, held_at: float) -> bool:
    """A form names the review that it showed, since a push may have brought another."""
    return visit.text("held_at") in ("", str(held_at))


routes = [get("/held", held_page), post("/release", release), post("/discard", discard)]
