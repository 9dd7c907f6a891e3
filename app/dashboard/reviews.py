"""Recorded runs: the list, one run, and running a review again."""

import re
from typing import get_args

from fastapi import Response

from app.bot.held import held_review, held_reviews
from app.dashboard.attention import service_trouble
from app.dashboard.guard import get, post
from app.dashboard.timeline import timeline
from app.dashboard.visit import PAGE_SIZE, Visit
from app.reviewer import Review
from app.routes.decisions import review_if_possible
from app.runs import Fate, Run, RunFilter
from app.runs.fates import TROUBLED
from app.runs.search import UNFINISHED
from app.runs.store import RunKind
from app.service import NotFoundError
from memory_engine import PrecedentError

MAX_LINKED = 10

_CHOICES = {
    "kind": get_args(RunKind),
    "status": ("reviewed", "skipped", "done", "running", *UNFINISHED),
    "fate": get_args(Fate),
}


def reviews(visit: Visit) -> Response:
    service, space = visit.site.service, visit.space
    query = {name: visit.text(name) for name in ("q", "kind", "status", "fate", "troubled")}
    only = RunFilter(
        query["q"][:200], query["kind"], query["status"], query["fate"], bool(query["troubled"])
    )
    runs = visit.site.runs.page(space.name, visit.number("before") or None, PAGE_SIZE + 1, only)
    is_filtered = any(query.values())
    waiting = held_reviews(space) if service and not is_filtered else []
    return visit.show(
        "reviews.html",
        runs=runs[:PAGE_SIZE],
        older=runs[PAGE_SIZE - 1].id if runs[PAGE_SIZE:] else None,
        query=query,
        is_filtered=is_filtered,
        choices=_CHOICES,
        held=waiting[visit.offset :][:PAGE_SIZE],
        all_held=len(waiting),
        more_held=len(waiting) > visit.offset + PAGE_SIZE,
        trouble=service_trouble(visit.site),
    )


def run_page(visit: Visit) -> Response:
    run = _wanted_run(visit)
    steps = visit.site.runs.steps(run.id)
    result = next((step.data for step in reversed(steps) if step.kind == "result"), {})
    iid = _merge_request(run)
    linked = []
    if iid:
        linked = visit.site.runs.page(run.space, None, MAX_LINKED + 1, RunFilter(run.subject))
    is_the_bots = bool(visit.site.service and iid and run.kind == "review")
    return visit.show(
        "run.html",
        run=run,
        moments=timeline(steps),
        review=Review.model_validate(result) if "findings" in result else None,
        linked=[other for other in linked if other.id != run.id],
        held=held_review(visit.space, iid) if is_the_bots and iid and run.fate == "held" else None,
        may_retry=is_the_bots and (run.status in UNFINISHED or run.fate in TROUBLED),
    )


def review_again(visit: Visit) -> Response:
    """For a review whose job ended well although its model did not."""
    service, run = visit.site.require_service(), _wanted_run(visit)
    iid = _merge_request(run)
    if not iid or run.kind != "review":
        raise PrecedentError("Only the review of a merge request can be run again.")
    review_if_possible(service, visit.space, iid)
    return visit.go("reviews", done="queued")


def _wanted_run(visit: Visit) -> Run:
    run_id = visit.number("id")
    found = visit.site.runs.page(visit.space.name, before=run_id + 1, limit=1)
    if not found or found[0].id != run_id:
        days = visit.site.settings.retention_days
        raise NotFoundError(f"This project has no run {run_id}. Runs are kept for {days:g} days.")
    return found[0]


def _merge_request(run: Run) -> int | None:
    named = re.fullmatch(r"!([0-9]{1,18})", run.subject)
    return int(named[1]) if named and run.space.isdecimal() else None


routes = [get("/reviews", reviews), get("/run", run_page), post("/review-again", review_again)]
