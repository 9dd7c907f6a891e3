"""The service's worker process: the job runner, with the bot's tasks."""

from functools import partial

from app.bot.catch_up import catch_up_tasks
from app.bot.context import Context
from app.bot.dispatch import handle
from app.bot.gate import Gate
from app.bot.group_rounds import group_tasks
from app.bot.tasks import NoteTask, ProjectTask, ReviewTask, parse_task
from app.gitlab.errors import NoAccessError
from app.gitlab.gate import BROKEN_OFF, RUNNING
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.jobs.job import Task
from app.jobs.worker import Duties, main
from app.settings import Settings
from memory_engine import Memory


def duties(settings: Settings, memory: Memory) -> Duties:
    context = Context.open(settings, memory)
    return Duties(
        parse=parse_task,
        handle=partial(handle, context=context),
        give_up=partial(give_up, context=context),
        periodic=partial(rounds, memory),
        periodic_prefix="catch-up-",
    )


def rounds(memory: Memory, now: float) -> list[Task]:
    return group_tasks(memory, now) + catch_up_tasks(memory, now)


def give_up(task: ProjectTask, context: Context) -> None:
    """A review that was stopped with its worker could not end its own status."""
    if context.runs:
        context.runs.interrupt(task.key)
    if not isinstance(task, ReviewTask | NoteTask):
        return
    try:
        request = MergeRequest.find(Project.find(context.gitlab, task.project), task.iid)
    except NoAccessError:
        return
    gate = Gate(request, context.memory.space(str(task.project)))
    if gate.status in (RUNNING, BROKEN_OFF):  # The latter if GitLab failed on the last try.
        gate.report(BROKEN_OFF)
    gate.tidy()


if __name__ == "__main__":
    main(duties)
