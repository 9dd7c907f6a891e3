"""Learning from a merge: its changes at once, and its lessons in a task of their own."""

import logging
from dataclasses import replace

from app.bot.announcing import announce_lessons, lessons_from
from app.bot.fixes import forget_written, keep_merged_rule
from app.bot.held import drop
from app.bot.job import MergeRequestJob
from app.bot.progress import Progress, has_tries_left, merge_stage, set_merge_stage
from app.bot.rejections import take_rejections
from app.bot.tasks import DistilTask, ScanTask
from app.bot.threads import members_threads
from app.gitlab.errors import UnavailableError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.merged_commits import merged_changes, whole_change
from app.gitlab.project import DEVELOPER
from app.jobs.job import Task
from app.learner import distil, record_merged
from app.models import ModelError
from memory_engine import Space
from memory_engine.code.reasons import says_nothing

MAX_UNUSABLE = 3
"""Tries at a merge to which the model gives no usable reply. Unlike an outage, each is paid for."""
MAX_THREAD_READS = 3

log = logging.getLogger(__name__)


def on_merge(job: MergeRequestJob) -> list[Task]:
    request, space = job.request, job.space
    project, info = request.project, request.info
    if info.state == "locked":
        raise UnavailableError(f"GitLab is still merging {request.name}.")
    if info.state != "merged":
        return []
    if not merge_stage(space, request.iid):
        teaches = project.teaches(info.target_branch)
        if teaches:
            space.learn_changes(merged_changes(request))
        _close_review(job, teaches)
        set_merge_stage(space, request.iid, "learned" if teaches else "done")
    following: list[Task] = []
    if merge_stage(space, request.iid) != "done":
        following.append(DistilTask(project=project.id, iid=request.iid))
    if info.target_branch == project.default_branch:
        following.append(ScanTask(project=project.id, merged=request.iid))
    return following


def on_distil(job: MergeRequestJob) -> list[Task]:
    request, space = job.request, job.space
    if merge_stage(space, request.iid) == "learned":
        _distil(job)
    if merge_stage(space, request.iid) == "distilled":
        if job.publisher.posts_reviews:
            announce_lessons(request, space)
        set_merge_stage(space, request.iid, "done")
    return []


def _distil(job: MergeRequestJob) -> None:
    request, space = job.request, job.space
    try:
        _draw_lessons(job)
    except ModelError as error:
        if error.cause == "capped":
            return  # Catch-up asks again, until there is a new day's budget.
        if _is_worth_retrying(error, request, space):
            raise
        log.warning("No lesson was drawn from %s. %s", request.url, error)
    forget_written(space, request.iid)
    has_taught = bool(lessons_from(request, space))
    set_merge_stage(space, request.iid, "distilled" if has_taught else "done")


def _draw_lessons(job: MergeRequestJob) -> None:
    request, model = job.request, job.context.model
    threads = members_threads(request)
    if not model and not any(thread.led_to_change for thread in threads):
        return
    change = whole_change(request)
    if says_nothing(change.description) and (learned := job.space.get(change.commit or "")):
        change = replace(change, description=learned.reason)  # It has what the branch says.
    if keep_merged_rule(job, change) and not threads:
        return  # The rule is all that this merge has to teach.
    author = request.info.author
    by_member = not author or request.project.access(author.id) >= DEVELOPER
    with job.record("distil", change.commit) as recorder:
        distil(
            change, threads, job.space, model, recorder, project=job.settings, by_member=by_member
        )


def _is_worth_retrying(error: ModelError, request: MergeRequest, space: Space) -> bool:
    if error.cause == "unusable":
        return has_tries_left(space, f"distil:{request.iid}", failed=True, limit=MAX_UNUSABLE)
    return error.cause != "blocked"


def _close_review(job: MergeRequestJob, teaches: bool) -> None:
    request, space = job.request, job.space
    if job.progress.review:
        _take_last_rejections(job)
        if teaches:
            record_merged(space, request.name, whole_change(request))
    if not teaches:
        forget_written(space, request.iid)
    drop(space, request.iid, job.context.runs, f"{request.name} was merged.")
    Progress.close(space, request.iid)


def _take_last_rejections(job: MergeRequestJob) -> None:
    """The project's reviews wait for a merge, so threads that can't be read must not hold it."""
    failure = None
    try:
        take_rejections(job)
    except UnavailableError as error:
        if not error.is_server_error:
            raise
        failure = error
    work = f"rejections:{job.request.iid}"
    if has_tries_left(job.space, work, bool(failure), MAX_THREAD_READS) and failure:
        raise failure
    if failure:
        log.warning("The last rejections in %s were not read: %s", job.request.url, failure)
