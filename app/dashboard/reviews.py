"""Recorded runs, reviews that wait for an administrator, and jobs that have failed."""

import re

from fastapi import Response

from app.bot import held
from app.bot.tasks import ReviewTask
from app.dashboard.guard import get, post
from app.dashboard.timeline import timeline
from app.dashboard.visit import PAGE_SIZE, Visit
from app.reviewer import Review
from app.runs import Run
from app.service import NotFoundError
from memory_engine import PrecedentError

_UNFINISHED = ("failed", "partial", "interrupted")


def reviews(visit: Visit) -> Response:
    service, space = visit.site.service, visit.space
    runs = visit.site.runs.page(space.name, visit.number("before") or None, PAGE_SIZE + 1)
    waiting = held.held_reviews(space) if service else []
    return visit.show(
        "reviews.html",
        runs=runs[:PAGE_SIZE],
        older=runs[PAGE_SIZE - 1].id if runs[PAGE_SIZE:] else None,
        held=waiting[visit.offset :][:PAGE_SIZE],
        all_held=len(waiting),
        more_held=len(waiting) > visit.offset + PAGE_SIZE,
        failed=service.jobs.count_failed() if service else 0,
    )


def run_page(visit: Visit) -> Response:
    run = _wanted_run(visit)
    steps = visit.site.runs.steps(run.id)
    result = next((step.data for step in steps if step.kind == "result"), {})
    return visit.show(
        "run.html",
        run=run,
        moments=timeline(steps),
        review=Review.model_validate(result) if "findings" in result else None,
        may_retry=bool(visit.site.service and run.status in _UNFINISHED and _merge_request(run)),
    )


def review_again(visit: Visit) -> Response:
    """For a review whose job ended well although its model did not."""
    service, run = visit.site.require_service(), _wanted_run(visit)
    if not (iid := _merge_request(run)):
        raise PrecedentError("Only the review of a merge request can be run again.")
    occasion = str(visit.space.clock())
    service.jobs.enqueue(ReviewTask(project=int(run.space), iid=iid, again=True, occasion=occasion))
    return visit.go("reviews", done="queued")


def held_page(visit: Visit) -> Response:
    return visit.show("held.html", held=_wanted_held(visit))


def release(visit: Visit) -> Response:
    service = visit.site.require_service()
    if task := held.release(visit.space, _wanted_held(visit).iid):
        service.jobs.enqueue(task)
    visit.site.save()
    return visit.go("reviews", done="released")


def discard(visit: Visit) -> Response:
    # If only the saving failed, the same form comes again with nothing left to discard.
    if held.held_review(visit.space, visit.number("iid")):
        held.discard(visit.space, _wanted_held(visit).iid)
    visit.site.save()
    return visit.go("reviews", done="discarded")


def failures(visit: Visit) -> Response:
    jobs = visit.site.require_service().jobs.failed(visit.offset, PAGE_SIZE + 1)
    return visit.show("failures.html", jobs=jobs[:PAGE_SIZE], more=len(jobs) > PAGE_SIZE)


def retry(visit: Visit) -> Response:
    """One job, or with none named, all."""
    job = visit.text("job")
    if "\0" in job or not visit.site.require_service().jobs.retry(job or None):
        raise NotFoundError("There is no such failed job. It may have been retried already.")
    return visit.go("failures", done="queued")


def _wanted_run(visit: Visit) -> Run:
    run_id = visit.number("id")
    found = visit.site.runs.page(visit.space.name, before=run_id + 1, limit=1)
    if not found or found[0].id != run_id:
        days = visit.site.settings.retention_days
        raise NotFoundError(f"This project has no run {run_id}. Runs are kept for {days:g} days.")
    return found[0]


def _wanted_held(visit: Visit) -> held.Held:
    """A form names the review that it showed, since a push may have brought another."""
    visit.site.require_service()
    iid = visit.number("iid")
    if not (found := held.held_review(visit.space, iid)):
        raise NotFoundError(f"No review of !{iid} is held. It may have been released or discarded.")
    if visit.text("held_at") not in ("", str(found.held_at)):
        raise PrecedentError(f"A newer review of !{iid} has taken its place. Read that one first.")
    return found


def _merge_request(run: Run) -> int | None:
    named = re.fullmatch(r"!([0-9]+)", run.subject)
    return int(named[1]) if named and run.kind == "review" else None


routes = [
    get("/reviews", reviews),
    get("/run", run_page),
    post("/review-again", review_again),
    get("/held", held_page),
    post("/release", release),
    post("/discard", discard),
    get("/failures", failures),
    post("/retry", retry),
]
