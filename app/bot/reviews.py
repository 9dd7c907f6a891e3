"""Reviewing a merge request, unless it has been reviewed, is a draft or is paused."""

from app.bot.context import Context
from app.bot.delivery import deliver
from app.bot.progress import Progress
from app.bot.rejections import take_rejections
from app.bot.settings import noting_proposal, project_settings
from app.bot.tasks import ReviewTask
from app.gitlab.diffs import read_change
from app.gitlab.errors import GitLabError, UnavailableError
from app.gitlab.files import FilesAt
from app.gitlab.gate import report_pause, report_start
from app.gitlab.merge_request import MergeRequest
from app.gitlab.publisher import publish
from app.learner import raised_fingerprints
from app.reviewer import ProjectSettings, Review, review
from app.reviewer.summary import has_overflow
from memory_engine import Change, Space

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
        if progress.paused and settings.gate and settings.mode != "shadow":
            shown = raised_fingerprints(space, request.name)  # Not those of a held review.
            standing = [
                finding for finding in progress.open_findings if finding.fingerprint in shown
            ]
            report_pause(request, standing, settings.gate)
        progress.passed_over = "paused" if progress.paused else "draft"
        _save(progress, request, space)
        return

    change = _read(request, space, progress, settings)
    if context.model:
        settings = project_settings(request, change)
    if progress.review or request.info.user_notes_count != 0:
        take_rejections(request, space, context.model, progress)
    if settings.gate and settings.mode == "comment":
        report_start(request)
    if asked and not (progress.review and has_overflow(progress.review)):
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
            project=noting_proposal(request, change, settings),
            previous=progress.review,
            recorder=recorder,
        )
    if request.refresh() or not request.is_open:
        # The review is out of date already, but spares the next one what it has read.
        progress.outdated = True
        progress.save(space, request.iid)
        return
    deliver(request, space, change, progress.review, settings)
    progress.attempts = progress.attempts + 1 if progress.head == info.head else 1
    progress.passed_over = ""
    _save(progress, request, space)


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


def _save(progress: Progress, request: MergeRequest, space: Space) -> None:
    progress.head, progress.target = request.info.head, request.info.target_branch
    progress.outdated = False
    progress.save(space, request.iid)
