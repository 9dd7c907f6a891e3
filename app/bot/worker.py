"""The service's worker process: the job runner, with the bot's tasks."""

from functools import partial

from app.bot.catch_up import catch_up_tasks
from app.bot.context import Context
from app.bot.dispatch import handle
from app.bot.tasks import parse_task
from app.jobs.worker import Duties, main
from app.settings import Settings
from memory_engine import Memory


def duties(settings: Settings, memory: Memory) -> Duties:
    return Duties(
        parse=parse_task,
        handle=partial(handle, context=Context.open(settings, memory)),
        periodic=partial(catch_up_tasks, memory),
        periodic_prefix="catch-up-",
    )


if __name__ == "__main__":
    main(duties)
