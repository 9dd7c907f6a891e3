"""The way in for the job queue. Every task is safe to run again, from any point."""

import logging

from app.bot import tasks, warm_start
from app.bot.catch_up import on_catch_up, start_watching
from app.bot.context import Context
from app.bot.conversation import on_note
from app.bot.delivery import on_release
from app.bot.merges import on_distil, on_merge
from app.bot.progress import Progress
from app.bot.rejections import take_thumbs_down
from app.bot.reviews import on_review
from app.bot.scanning import on_scan
from app.bot.tasks import Task
from app.gitlab.errors import NoAccessError, UnavailableError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.models import ModelError
from memory_engine import PrecedentError, Space
from memory_engine.errors import StoreError

LONGEST_BACK_OFF_SECONDS = 600
LONGEST_RETRY_AFTER_SECONDS = 3600

log = logging.getLogger(__name__)


def handle(task: Task, context: Context) -> list[Task]:
    """Do the task, and give the tasks that follow from it."""
    try:
        project = Project.find(context.gitlab, task.project)
        iid = task.iid if isinstance(task, tasks.MergeRequestTask) else None
        request = MergeRequest.find(project, iid) if iid else None
    except NoAccessError as error:
        # It was deleted, or a group's hook reaches further than the bot's membership.
        log.warning("Nothing to do: %s", error)
        return []
    space = context.memory.space(str(project.id))
    start_watching(project, space)
    if not request:
        return _on_project(task, project, space, context)
    following = _on_merge_request(task, request, space, context)
    if request.is_open and Progress.load(space, request.iid).outdated:
        following.append(tasks.ReviewTask(project=project.id, iid=request.iid, occasion=task.key))
    if context.settings.warm_start and space.mark(warm_start.MARK) is None:
        following.append(tasks.WarmStartTask(project=project.id, resume=True))
    return following


def retry_delay(error: Exception, attempt: int, first: float = 2) -> float | None:
    """Seconds until the next attempt, or None if it could only fail in the same way."""
    asked = 0.0
    if isinstance(error, UnavailableError) or (isinstance(error, ModelError) and error.transient):
        asked = min(error.retry_after or 0, LONGEST_RETRY_AFTER_SECONDS)
    elif isinstance(error, PrecedentError) and not isinstance(error, StoreError):
        return None
    return max(asked, min(first * 2.0 ** (attempt - 1), LONGEST_BACK_OFF_SECONDS))


def _on_project(task: Task, project: Project, space: Space, context: Context) -> list[Task]:
    match task:
        case tasks.WarmStartTask():
            return warm_start.on_warm_start(task, project, space, context.settings.warm_start)
        case tasks.CatchUpTask():
            return on_catch_up(project, space, context.settings)
        case tasks.ScanTask():
            on_scan(task, project, space)
    return []


def _on_merge_request(
    task: Task, request: MergeRequest, space: Space, context: Context
) -> list[Task]:
    match task:
        case tasks.MergeTask():
            return on_merge(request, space, context)
        case tasks.ReviewTask():
            on_review(task, request, space, context)
        case tasks.ReleaseTask():
            on_release(task, request, space)
        case tasks.DistilTask():
            on_distil(request, space, context)
        case tasks.NoteTask():
            on_note(task, request, space, context)
        case tasks.ThumbsDownTask():
            take_thumbs_down(task, request, space)
    return []
