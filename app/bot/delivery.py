"""Delivering a review as the project's mode asks: now, once it is released, or not at all."""

import logging

from app.bot.held import Held, discard, held_review, hold
from app.bot.progress import has_tries_left
from app.bot.settings import project_settings
from app.bot.tasks import ReleaseTask
from app.gitlab.diffs import read_change
from app.gitlab.merge_request import MergeRequest
from app.gitlab.publisher import publish
from app.learner import record_raised
from app.reviewer import ProjectSettings, Review
from memory_engine import Change, Space
from memory_engine.code.secrets import redact

MAX_POSTS = 3
"""Tries at a thread on which GitLab fails, after which its finding stays in the summary."""

log = logging.getLogger(__name__)


def deliver(
    request: MergeRequest, space: Space, change: Change, result: Review, settings: ProjectSettings
) -> None:
    if settings.mode == "approve":
        held = Held(
            iid=request.iid,
            title=redact(request.info.title),
            url=request.url,
            version=request.info.version,
            held_at=space.clock(),
            review=result,
        )
        hold(space, held)
        return
    discard(space, request.iid)
    if settings.mode == "comment":
        show(request, space, change, result, settings)


def on_release(task: ReleaseTask, request: MergeRequest, space: Space) -> None:
    held = held_review(space, request.iid)
    if not held or held.held_at != task.held_at:
        return
    if request.is_open and request.info.version == held.version:
        change = read_change(request)
        show(request, space, change, held.review, project_settings(request))
    discard(space, request.iid)


def show(
    request: MergeRequest, space: Space, change: Change, result: Review, settings: ProjectSettings
) -> None:
    # Recorded first, since a member can reject a finding as soon as its thread is there.
    record_raised(space, request.name, result.findings)
    failures = publish(request, change, result, settings)
    if has_tries_left(space, f"post:{request.iid}", bool(failures), MAX_POSTS):
        raise failures[0]
    for failure in failures:
        log.warning("A thread of %s was given up: %s", request.url, failure)
