"""The review of a merge request, for the service and for a pipeline alike."""

from typing import Literal, NamedTuple

from app.bot.delivery import Delivery
from app.bot.fixes import sweep_of
from app.bot.held import drop, forget_ending, was_discarded
from app.bot.job import MergeRequestJob
from app.bot.obstacles import why_not_open
from app.bot.progress import MAX_MODEL_ATTEMPTS
from app.bot.rejections import take_rejections
from app.bot.tasks import RequeueTask, ReviewTask
from app.gitlab.diffs import read_change
from app.gitlab.errors import GitLabError, UnavailableError
from app.gitlab.files import FilesAt
from app.jobs.job import Task
from app.learner import raised_fingerprints
from app.retries import Backoff, jittered
from app.reviewer import ProjectSettings, Review, review
from app.reviewer.config.values import SETTINGS_FILE
from app.reviewer.project import with_proposal_checked
from app.reviewer.summary import has_overflow
from app.runs import Recorder, Step
from memory_engine import Change, PrecedentError

MAX_DEBOUNCES = 5
"""A steady stream of pushes must not put the review off for ever."""
MAX_QUIET_READS = 3
"""Tries at a diff in an outage, after which the merge request is told."""
FIRST_REQUEUE_FACTOR = 15
"""Times `retry_seconds`, so 30 s by default. The model's call has already backed off."""
LONGEST_REQUEUE_SECONDS = 600


class Result(NamedTuple):
    ending: Literal["published", "superseded", "closed", "draft", "paused"]
    """What `published` means is up to the project's publisher."""
    review: Review | None = None


def review_and_publish(job: MergeRequestJob, key: str, *, asked: bool = False) -> Result:
    """A review that a member `asked` for reads everything again, even in a draft or a pause."""
    request, progress = job.request, job.progress
    request.wait_for_diff()
    if not request.is_open:
        return Result("closed")
    refuse_if_halted(job, key)
    if not asked and progress.paused:
        job.publisher.pause(progress.open_findings)
        return _finish(job, Result("paused"))
    if not asked and request.info.is_draft and not job.settings.drafts:
        return _finish(job, Result("draft"))

    change = _read_change(job)
    job.publisher.start()
    if asked:
        forget_ending(job.space, request.iid)
    if asked and not (progress.review and has_overflow(progress.review)):
        progress.read_afresh()
    steps: list[Step] = []
    with job.record("review", f"{key}@{request.info.version}", None, steps.append) as recorder:
        progress.review = _review_with_rejections(job, change, recorder)
    if not _deliver(job, change, progress.review, Delivery(job.context.runs, recorder.token)):
        return Result("superseded", progress.review)

    same_head = progress.head == request.info.head
    progress.attempts = progress.attempts + 1 if same_head else 1
    earlier_outages = progress.model_outages if same_head and not asked else 0
    progress.model_outages = earlier_outages + 1 if progress.review.retry else 0
    progress.requeue_at = _requeue_time(job, steps) if progress.review.retry else 0
    return _finish(job, Result("published", progress.review))


def review_only(job: MergeRequestJob) -> Review:
    """A look at a merge request in any state, which posts nothing and leaves no progress."""
    job.request.wait_for_diff()
    change = read_change(job.request, job.settings.ignores)
    with job.record("review", None) as recorder:
        result = _review(job, change, _settings(job, change), None, recorder)
    Delivery(job.context.runs, recorder.token).set_fate("not posted", "It was only shown.")
    return result


def on_review(task: ReviewTask, job: MergeRequestJob) -> list[Task]:
    """Quick pushes collapse: the first task reviews the last head, and the rest find it done."""
    job.request.wait_for_diff(task.head, task.replaces)
    if task.again:
        forget_ending(job.space, job.request.iid)
    else:
        _stop_retrying_if_discarded(job)
    is_done = job.progress.is_current(job.request.info) and not job.gate.is_unfinished
    if not job.request.is_open or (is_done and not task.again):
        return []
    _debounce(job, task.not_before)
    result = review_and_publish(job, task.key)
    return job.review_again() if result.ending == "superseded" else []


def requeue_if_missed(job: MergeRequestJob) -> list[Task]:
    """The timer for a review that the model missed. Its key makes it safe to return twice."""
    request, progress = job.request, job.progress
    if not (request.is_open and progress.awaits_model):
        return []
    return [RequeueTask(project=request.project.id, iid=request.iid, at=progress.requeue_at)]


def on_requeue(task: RequeueTask, job: MergeRequestJob) -> list[Task]:
    return job.review_if_due() if task.at == job.progress.requeue_at else []


def _deliver(job: MergeRequestJob, change: Change, result: Review, delivery: Delivery) -> bool:
    """False if the merge request has changed or ended in the meantime."""
    request = job.request
    with delivery.under_way():
        if not result.retry:  # An outage would use up the sweep's own few tries.
            result.sweep = sweep_of(job, change)
        if request.refresh() or not request.is_open:
            changed = f"{request.name} changed during the review."
            delivery.set_fate("not posted", why_not_open(request) or changed)
            return False
        drop(job.space, request.iid, job.context.runs, "A later review took its place.")
        job.publisher.publish(change, result, delivery)
    return True


def _stop_retrying_if_discarded(job: MergeRequestJob) -> None:
    """Otherwise a review that the model missed would come back when the model does."""
    latest, request = job.progress.review, job.request
    if latest and latest.retry and was_discarded(job.space, request.iid, request.info.version):
        latest.retry = False
        job.save_progress()


def refuse_if_halted(job: MergeRequestJob, key: str) -> None:
    """A failed run and a failed job, so that the dashboard says why and can try it again."""
    if job.in_force.halted:
        with job.record("review", key):
            raise PrecedentError(job.in_force.public_halted)


def _debounce(job: MergeRequestJob, not_before: float) -> None:
    """Wait until no further push has come for `settle_seconds`."""
    interval = job.context.settings.settle_seconds
    wait = min(not_before - job.space.clock(), interval)
    if wait <= 0:
        return
    for _ in range(MAX_DEBOUNCES):
        job.context.gitlab.sleep(wait)
        if not job.request.refresh():
            return
        wait = interval


def _requeue_time(job: MergeRequestJob, steps: list[Step]) -> float:
    first = FIRST_REQUEUE_FACTOR * job.context.settings.retry_seconds
    backoff = Backoff(MAX_MODEL_ATTEMPTS, first, LONGEST_REQUEUE_SECONDS)
    retry_after = [step.data.get("retry_after") or 0 for step in steps if step.kind == "error"]
    delay = max([jittered(backoff.delay(job.progress.model_outages)), *retry_after])
    return job.space.clock() + min(delay, LONGEST_REQUEUE_SECONDS)


def _read_change(job: MergeRequestJob) -> Change:
    progress, ignores = job.progress, job.settings.ignores
    try:
        change = read_change(job.request, ignores)
    except GitLabError as error:
        progress.failed_reads += 1
        job.save_progress()
        if not isinstance(error, UnavailableError) or progress.failed_reads >= MAX_QUIET_READS:
            cause = f" (HTTP {error.status})" if error.status else ""
            job.publisher.fail(
                f"Nothing was reviewed, because GitLab did not give the diff{cause}."
            )
        raise
    return change


def _review_with_rejections(job: MergeRequestJob, change: Change, recorder: Recorder) -> Review:
    settings, previous = _settings(job, change), job.progress.review
    if previous:
        take_rejections(job)
    result = _review(job, change, settings, previous, recorder)
    # A pipeline's cache may be old or lost. Only a review can tell what a rejected finding cites.
    known = raised_fingerprints(job.space, job.request.name)
    unknown = [finding for finding in result.findings if finding.fingerprint not in known]
    if unknown and job.request.info.user_notes_count != 0 and take_rejections(job, unknown):
        return _review(job, change, settings, result, recorder)
    return result


def _settings(job: MergeRequestJob, change: Change) -> ProjectSettings:
    settings, request = job.settings_for(change), job.request
    if all(file.path != SETTINGS_FILE for file in change.files):
        return settings
    return with_proposal_checked(settings, request.project.read(request.info.head, SETTINGS_FILE))


def _review(
    job: MergeRequestJob,
    change: Change,
    settings: ProjectSettings,
    previous: Review | None,
    recorder: Recorder,
) -> Review:
    return review(
        change,
        job.citable,
        model=job.context.model,
        files=FilesAt(job.request.project, job.request.info.head),
        project=settings,
        rules=job.rules,
        top_k=job.context.top_k,
        previous=previous,
        recorder=recorder,
    )


def _finish(job: MergeRequestJob, result: Result) -> Result:
    """Note that this head needs no further review."""
    job.gate.withdraw()
    progress, info = job.progress, job.request.info
    progress.head, progress.target = info.head, info.target_branch
    progress.passed_over = result.ending if result.ending in ("draft", "paused") else ""
    progress.outdated, progress.failed_reads = False, 0
    job.save_progress()
    return result
