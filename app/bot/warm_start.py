"""Learning a project's earlier merges, a few at a time so that other work gets its turn."""

import logging
from contextlib import suppress
from functools import cache
from itertools import islice

from app.bot.progress import merge_stage
from app.bot.tasks import ScanTask, WarmStartTask
from app.gitlab.errors import GitLabError, NoAccessError, UnavailableError, has_status
from app.gitlab.merge_request import MergeRequest
from app.gitlab.merged_commits import merged_changes
from app.gitlab.project import Project
from app.jobs.job import Task
from app.retries import Backoff
from memory_engine import Space

MARK = "warm-start"
"""The merge requests left to learn, oldest first. Until they have been listed there is no mark."""
BATCH = 20
BACKOFF = Backoff(attempts=3, first=2, longest=5)
"""For a merge request on which GitLab answers 500."""

log = logging.getLogger(__name__)


def on_warm_start(task: WarmStartTask, project: Project, space: Space, limit: int) -> list[Task]:
    if not limit:
        return []
    following: list[Task] = []
    left: list[int] | None = space.mark(MARK)
    if left is None or not (left or task.resume):
        left = _earlier_merges(project, limit)
        space.set_mark(MARK, left)
        following.append(ScanTask(project=project.id, occasion=task.key))
    for done, iid in enumerate(left[:BATCH], 1):
        project.gitlab.leave_headroom()
        _learn(project, iid, space)
        space.set_mark(MARK, left[done:])
    if left[BATCH:]:
        following.append(WarmStartTask(project=project.id, resume=True, occasion=task.key))
    return following


def is_warm(space: Space) -> bool:
    return bool(space.mark(MARK) == [])


def _earlier_merges(project: Project, limit: int) -> list[int]:
    teaches = cache(project.teaches)
    with suppress(NoAccessError):
        merged = (info for info in project.merge_requests(state="merged") if info.state == "merged")
        latest = islice((info for info in merged if teaches(info.target_branch)), limit)
        return [info.iid for info in sorted(latest, key=lambda info: (info.merged_at, info.iid))]
    return []


def _learn(project: Project, iid: int, space: Space) -> None:
    """Old merge requests can be broken for good, and one must not hold up the rest."""

    def attempt() -> None:
        request = MergeRequest.find(project, iid)
        if request.info.merged_commit:
            space.learn_changes(merged_changes(request))

    if merge_stage(space, iid):
        return
    try:
        BACKOFF.run(attempt, lambda error: has_status(error, 500), project.gitlab.sleep)
    except GitLabError as error:
        if error.status == 401 or (isinstance(error, UnavailableError) and error.status != 500):
            raise
        log.warning("The warm start passed over %s!%d: %s", project.path, iid, error)
