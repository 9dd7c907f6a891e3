"""Finds what a task is about in GitLab, and keeps note of it when GitLab won't show it."""

import logging

from app.bot import catch_up
from app.bot.connections import Connections
from app.bot.context import Context
from app.bot.tasks import CatchUpTask, MergeRequestTask, ProjectTask, ReleaseTask
from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.runs.problems import ProblemKind

log = logging.getLogger(__name__)


def look_up(task: ProjectTask, context: Context) -> tuple[Project, MergeRequest | None] | None:
    """None if there is nothing to do. Work that lost access holds up fails, to be retried."""
    space, project = str(task.project), None
    try:
        project = Project.find(context.gitlab, task.project)
        iid = task.iid if isinstance(task, MergeRequestTask) else None
        request = MergeRequest.find(project, iid) if iid else None
    except NoAccessError as error:
        if _is_disconnected(task, context.memory.space(space).project, context):
            return None
        was_deleted = project is not None and error.status == 404
        # A group's hook may reach further than the bot's membership.
        is_lost = not was_deleted and context.memory.space(space).mark(catch_up.MARK) is not None
        if is_lost:
            _report(context, "access", error, space)
        # Catch-up comes again by itself, and each round would add a failed job.
        if is_lost and not isinstance(task, CatchUpTask):
            raise
        log.warning("Nothing to do: %s", error)
        return None
    except GitLabError as error:
        if project is None:
            _report(context, "gitlab", error)
        raise
    if context.runs:
        context.runs.problems.clear("gitlab")
        context.runs.problems.clear("access", space)
    return None if _is_disconnected(task, project.path, context) else (project, request)


def _is_disconnected(task: ProjectTask, path: str | None, context: Context) -> bool:
    """A group's hook still sends its events. A release is an administrator's own, later word."""
    if isinstance(task, ReleaseTask):
        return False
    return Connections(context.memory).is_disconnected(task.project, path)


def _report(context: Context, kind: ProblemKind, error: GitLabError, space: str = "") -> None:
    if context.runs:
        context.runs.problems.report(kind, str(error), space)
