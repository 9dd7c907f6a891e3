"""What is wrong, and waits for a person."""

from dataclasses import dataclass

from app.bot.connections import Connections
from app.dashboard.site import Site
from app.jobs.queue import FailedJob
from app.runs import Run, RunFilter
from app.runs.problems import Problem
from memory_engine import Space

RECENT_DAYS = 7
MAX_RUNS = 5


@dataclass(frozen=True)
class Trouble:
    """Of all projects, since a project that the bot has lost is seldom the one on the screen."""

    problems: list[Problem]
    failed_jobs: int
    latest_failure: FailedJob | None


def service_trouble(site: Site) -> Trouble:
    problems = site.runs.problems.standing()
    if not site.service:
        return Trouble(problems, 0, None)
    if site.settings.provider == "none":  # No later call would clear it.
        problems = [problem for problem in problems if problem.kind != "model"]
    jobs = site.service.jobs
    return Trouble(problems, jobs.count_failed(), next(iter(jobs.failed(limit=1)), None))


def group_of_round(site: Site, job: FailedJob) -> str | None:
    """The path of the group in which the job looked for new projects, if that was its task."""
    if "group" not in job.task:
        return None
    connection = Connections(site.memory).group(job.task["group"])
    return connection.path if connection else str(job.task["group"])


def troubled_reviews(site: Site, space: Space) -> list[Run]:
    """The latest few merge requests whose last review went wrong."""
    since = space.clock() - RECENT_DAYS * 86_400
    runs = site.runs.page(space.name, limit=MAX_RUNS, only=RunFilter(troubled=True))
    return [run for run in runs if run.started >= since]
