"""Keeping the gate on the head pipeline: by pipeline events, and by catch-up."""

import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from app.bot.configuration import Configuration, for_review
from app.bot.context import Context
from app.bot.gate import Gate, gated
from app.bot.job import MergeRequestJob
from app.bot.progress import Progress
from app.bot.tasks import GateTask, GateTimerTask, PipelineTask
from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.pipelines import has_ci, head_pipeline
from app.gitlab.project import Project
from app.jobs.job import Task
from app.reviewer import ProjectSettings
from memory_engine import Space

HEAD_WAITS = (0.2, 0.5, 1)
"""Seconds between looks at a merge request that does not yet show a pipeline as its head."""
GATE_TURNS = 50
"""Merge requests whose head pipeline one round of catch-up reads."""
EVENTS_MARK = "pipeline-events"
"""Set once one has come. The hooks that the first release made send none."""
TIMER_SECONDS = (2, 6, 15)
"""From a failing status to each look for the pipeline that GitLab may still have been making."""

log = logging.getLogger(__name__)


def on_pipeline(task: PipelineTask, project: Project, space: Space) -> list[Task]:
    space.set_mark(EVENTS_MARK, True)
    with suppress(NoAccessError):
        found = project.merge_requests(state="opened", source_branch=task.branch)
        return [
            GateTask(project=project.id, iid=info.iid, pipeline=task.pipeline, occasion=task.key)
            for info in found
            if info.source_project_id in (None, project.id)
        ]
    return []


def on_gate(task: GateTask, job: MergeRequestJob) -> list[Task]:
    """It runs beside the merge request's other jobs, so it must not save their progress."""
    request, gate, settings = job.request, job.gate, job.settings
    if task.pipeline:
        job.space.set_mark(EVENTS_MARK, True)
    if not request.is_open or job.in_force.halted:
        return []
    if not settings.gate or settings.mode == "shadow":
        gate.remove()
        return []
    _wait_for_head(request, task.pipeline)
    gate.time_out()
    is_passed_over = request.info.is_draft and not settings.drafts
    needs_review = gate.status is None and settings.mode == "comment" and not is_passed_over
    if needs_review:
        gate.expect_review()
    gate.post(again=True)
    return job.review_if_due() if needs_review else []


def follow_without_events(job: MergeRequestJob) -> list[Task]:
    """For a hook that sends no pipeline events. Catch-up alone may come after the merge."""
    request, failed_at = job.request, job.gate.failed_at
    if failed_at is None or job.space.mark(EVENTS_MARK):
        return []
    project, tasks = request.project.id, list[Task]()
    if unposted := job.gate.unposted():
        tasks.append(GateTask(project=project, iid=request.iid, occasion=unposted))
    times = [failed_at + wait for wait in TIMER_SECONDS if failed_at + wait > job.space.clock()]
    if times and _may_get_pipeline(request):
        tasks.append(GateTimerTask(project=project, iid=request.iid, at=times[0]))
    return tasks


def _may_get_pipeline(request: MergeRequest) -> bool:
    """A merge request's own pipeline takes over from its branch's, which often comes first."""
    pipeline = head_pipeline(request)
    return not (pipeline and pipeline.is_for_merge_request) and has_ci(request)


def missed_gates(project: Project, space: Space, context: Context, occasion: str) -> list[Task]:
    """A new pipeline does not update its merge request, so those with a gate take turns."""
    watched = sorted(gated(space).union(_lacking_gate(project, space, context)))
    turns = math.ceil(len(watched) / GATE_TURNS) or 1
    turn = int(space.clock() // (context.settings.catch_up_seconds or 1)) % turns
    tasks: list[Task] = []
    for iid in watched[turn::turns]:
        with suppress(GitLabError):  # It has another turn, and must not cost the round its tasks.
            if unposted := Gate(MergeRequest.find(project, iid), space).unposted():
                again = f"{occasion} {unposted}"
                tasks.append(GateTask(project=project.id, iid=iid, occasion=again))
    if tasks and not space.mark(EVENTS_MARK):
        log.warning(
            "No pipeline event has come from %s, so a new pipeline lacks the gate until the next "
            "catch-up. Run `precedent connect` again, or add pipeline events to the hook.",
            project.path,
        )
    return tasks


def _lacking_gate(project: Project, space: Space, context: Context) -> Iterator[int]:
    """Those reviewed before their project had a gate, or by a release that kept no record of it."""

    @cache
    def settings_of(branch: str) -> ProjectSettings:
        return for_review(Configuration.of(project, space, context).read(branch))

    known = gated(space)
    with suppress(GitLabError):
        for iid, progress in Progress.of_each(space).items():
            if iid in known or not progress.head or progress.passed_over == "draft":
                continue
            settings = settings_of(progress.target)
            if settings.gate and settings.mode == "comment":
                yield iid


def _wait_for_head(request: MergeRequest, pipeline: int) -> None:
    """A branch's pipeline never takes over from a merge request's, so the wait may be in vain."""
    for seconds in HEAD_WAITS if pipeline else ():
        head = request.info.head_pipeline
        if head and head.id >= pipeline:
            return
        request.gitlab.sleep(seconds)
        request.refresh()
