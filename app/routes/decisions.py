"""Release and Retry. GitLab is asked first, so that no refusal comes unseen."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from app.access.rights import Level
from app.access.view import View
from app.bot.held import held_review, release, why_not_held
from app.bot.tasks import MergeRequestTask, ReleaseTask, ReviewTask, parse_task
from app.gitlab.errors import GitLabError, UnavailableError
from app.jobs.queue import FailedJob
from app.service import LOOKUP_SECONDS, NotFoundError
from memory_engine import PrecedentError, Space

if TYPE_CHECKING:
    from app.bot.job import MergeRequestJob


def release_if_possible(view: View, space: Space, iid: int) -> str:
    """Returns the id of the job that posts it."""
    view.rights.require(Level.MAINTAINER, space.name)
    if obstacle := _why_not_release(view, space, iid):
        raise PrecedentError(f"The review was not released. {obstacle}")
    if not (task := release(space, iid)):
        raise NotFoundError(why_not_held(space, iid))
    job = view.jobs.enqueue(task)
    view.wait_until_saved()
    return job


def review_if_possible(view: View, space: Space, iid: int) -> None:
    view.rights.require(Level.DEVELOPER, space.name)
    if obstacle := _why_not_review(view, space, iid):
        raise PrecedentError(f"No review was started. {obstacle}")
    occasion = str(space.clock())
    view.jobs.enqueue(ReviewTask(project=int(space.name), iid=iid, again=True, occasion=occasion))


def why_not_retry(view: View, job: FailedJob) -> str:
    """Empty if nothing is known to stand in its way."""
    view.jobs.check_may_mend(job)
    task = parse_task(job.task)
    if not isinstance(task, MergeRequestTask):
        return ""
    space = view.memory.space(str(task.project))
    if isinstance(task, ReviewTask):
        return _why_not_review(view, space, task.iid)
    if not isinstance(task, ReleaseTask):
        return _ask(view, space, task.iid, lambda _: "")
    held = held_review(space, task.iid)
    if not held:
        return why_not_held(space, task.iid)
    if held.held_at != task.held_at:
        return f"A newer review of !{task.iid} has taken its place."
    return _why_not_release(view, space, task.iid)


def _why_not_release(view: View, space: Space, iid: int) -> str:
    from app.bot.obstacles import why_not_release

    held = held_review(space, iid)
    return _ask(view, space, iid, lambda job: why_not_release(job, held)) if held else ""


def _why_not_review(view: View, space: Space, iid: int) -> str:
    from app.bot.obstacles import why_not_review

    return _ask(view, space, iid, why_not_review)


def _ask(view: View, space: Space, iid: int, why_not: Callable[["MergeRequestJob"], str]) -> str:
    # python-gitlab takes a while to import, and few requests need it.
    from app.bot.context import Context
    from app.bot.job import MergeRequestJob
    from app.gitlab.client import GitLab
    from app.gitlab.merge_request import MergeRequest
    from app.gitlab.project import Project

    gitlab = GitLab(view.settings, timeout=LOOKUP_SECONDS)
    context = Context(view.settings, view.memory, gitlab, model=None, runs=None)
    try:
        request = MergeRequest.find(Project.find(gitlab, space.name), iid)
        return why_not(MergeRequestJob(request, space, context, key="", is_preview=True))
    except UnavailableError:
        return ""  # The job waits for GitLab, and then checks for itself.
    except GitLabError as error:
        return str(error)
