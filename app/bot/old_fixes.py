"""Rules for a project's earlier fixes, a few to a job, when an administrator asks for them."""

import logging
from contextlib import suppress
from itertools import islice

from app.bot.context import Context
from app.bot.fixes import keep_merged_rule
from app.bot.job import MergeRequestJob
from app.bot.progress import has_tries_left
from app.bot.tasks import OldFixesTask
from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.merged_commits import whole_change
from app.gitlab.project import Project
from app.jobs.job import Task
from app.learner.fix_rules import is_tried, may_teach
from app.models import ModelError
from memory_engine import Space

MARK = "old-fixes"
"""The merge requests that are left, newest first."""
BATCH = 3
MAX_LISTED = 20_000
MAX_READS = 3
"""Tries at a merge request on which GitLab answers 500, before the rest go on."""

log = logging.getLogger(__name__)


def on_old_fixes(
    task: OldFixesTask, project: Project, space: Space, context: Context
) -> list[Task]:
    if not context.model:
        return []
    if task.last:
        space.set_mark(MARK, _latest_fixes(project, space, task.last) or None)
    left: list[int] = space.mark(MARK) or []
    for iid in left[:BATCH]:
        project.gitlab.leave_headroom()
        try:
            with suppress(NoAccessError):
                job = MergeRequestJob(MergeRequest.find(project, iid), space, context, task.key)
                keep_merged_rule(job, whole_change(job.request))
        except ModelError as error:
            if error.cause == "capped":
                return []  # Catch-up asks again, until there is a new day's budget.
            raise
        except GitLabError as error:
            if error.status != 500 or has_tries_left(space, f"old-fix:{iid}", True, MAX_READS):
                raise
            log.warning("No rule was written for %s!%d: %s", project.path, iid, error)
        left = left[1:]
        space.set_mark(MARK, left or None)
    return [OldFixesTask(project=project.id, occasion=task.key)] if left else []


def _latest_fixes(project: Project, space: Space, last: int) -> list[int]:
    merged = project.merge_requests(state="merged", target_branch=project.default_branch)
    fixes = (info for info in islice(merged, MAX_LISTED) if may_teach(info.title, info.description))
    return [info.iid for info in islice(fixes, last) if not is_tried(space, info.merged_commit)]
