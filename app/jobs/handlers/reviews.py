"""Reviewing a merge request, and delivering the review as the project's mode asks."""

from app.gitlab.diffs import read_change
from app.gitlab.errors import GitLabError, UnavailableError
from app.gitlab.files import FilesAt
from app.gitlab.merge_request import MergeRequest
from app.gitlab.publisher import publish
from app.jobs.handlers.context import Context
from app.jobs.handlers.held import Held, discard, held_review, hold
from app.jobs.handlers.progress import Progress
from app.jobs.handlers.rejections import take_rejections
from app.jobs.handlers.settings import project_settings
from app.jobs.handlers.tasks import ReleaseTask, ReviewTask
from app.learner import record_raised
from app.reviewer import ProjectSettings, Review, review
from memory_engine import Change, Space
from memory_engine.code.secrets import redact

MAX_SETTLES = 5
"""A steady stream of pushes must not put the review off for ever."""
MAX_QUIET_READS = 3
"""Tries at a diff in an outage, after which the merge request is told."""


def on_review(task: ReviewTask, request: MergeRequest, space: Space, context: Context) -> None:
    """Quick pushes collapse: the first task reviews the last head, and the rest find it done."""
    progress = Progress.load(space, request.iid)
    request.wait_for_diff(task.head, task.replaces)
    if not request.is_open or (progress.is_current(request.info) and not task.again):
        return
    wait = min(task.not_before - space.clock(), context.settings.settle_seconds)
    for _ in range(MAX_SETTLES if wait > 0 else 0):
        context.gitlab.sleep(wait)
        if not request.refresh():
            break
        wait = context.settings.settle_seconds
    review_now(request, space, context, progress, task.key)


def review_now(
    request: MergeRequest,
    space: Space,
    context: Context,
    progress: Progress,
    key: str,
    *,
    asked: bool = False,
) -> None:
    """A review that a member `asked` for reads everything again, even in a draft or a pause."""
    request.wait_for_diff()
    if not request.is_open:
        return
    settings = project_settings(request)
    if not asked and (progress.paused or (request.info.is_draft and not settings.drafts)):
        progress.passed_over = "paused" if progress.paused else "draft"
        _save(progress, request, space)
        return

    change = _read(request, space, progress, settings)
    if context.model:
        settings = project_settings(request, change)
    if progress.review or request.info.user_notes_count != 0:
        take_rejections(request, space, context.model, progress)
    if settings.gate and settings.mode == "comment":
        request.set_status("running", "Reviewing")
    if asked:
        progress.read_afresh()
    info = request.info
    run = context.runs.record(
        "review", space.name, request.name, url=request.url, key=f"{key}@{info.version}"
    )
    with run as recorder:
        progress.review = review(
            change,
            space,
            model=context.model,
            files=FilesAt(request.project, info.head),
            project=settings,
            previous=progress.review,
            recorder=recorder,
        )
    if request.refresh() or not request.is_open:
        # The review is out of date already, but spares the next one what it has read.
        progress.outdated = True
        progress.save(space, request.iid)
        return
    _deliver(request, space, change, progress.review, settings)
    progress.attempts = progress.attempts + 1 if progress.head == info.head else 1
    progress.passed_over = ""
    _save(progress, request, space)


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
    publish(request, change, result, settings)


def _read(
    request: MergeRequest, space: Space, progress: Progress, settings: ProjectSettings
) -> Change:
    """If GitLab withholds the diff, an earlier summary must not stand as if it were of this one."""
    try:
        change = read_change(request)
    except GitLabError as error:
        progress.failed_reads += 1
        progress.outdated = True
        progress.save(space, request.iid)
        may_pass = isinstance(error, UnavailableError) and progress.failed_reads < MAX_QUIET_READS
        if settings.mode == "comment" and not may_pass:
            cause = f" (HTTP {error.status})" if error.status else ""
            summary = f"Nothing was reviewed, because GitLab did not give the diff{cause}."
            publish(request, Change(()), Review(status="failed", summary=summary), settings)
        raise
    progress.failed_reads = 0
    return change


def _deliver(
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


def _save(progress: Progress, request: MergeRequest, space: Space) -> None:
    progress.head, progress.target = request.info.head, request.info.target_branch
    progress.outdated = False
    progress.save(space, request.iid)
