"""Count the requests and minutes of a warm start, against a sandbox that limits the rate.

python -m benchmarks.warm_start REPOSITORY [--last 1000] [--per-minute 100]

The sandbox's clock moves only while the bot pauses, so the minutes are those that the limit forces.
"""

import argparse
import tempfile
import time
from pathlib import Path

from app.bot.context import Context
from app.bot.dispatch import handle
from app.bot.tasks import WarmStartTask, parse_task
from app.cli import output
from app.gitlab.client import GitLab
from app.sandbox import Project, Sandbox
from app.settings import Settings
from memory_engine import Memory
from memory_engine.code.git import Repository

AHEAD_SECONDS = 86_400
"""The sandbox's clock is ahead of the bot's, so that each pause is a whole minute."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("--last", type=int, default=1_000, help="first-parent commits to serve")
    parser.add_argument("--per-minute", type=int, default=100, help="the limit on requests")
    options = parser.parse_args()

    with Sandbox() as gitlab, Memory() as memory, tempfile.TemporaryDirectory() as folder:
        project = merged_history(gitlab, options.repository, options.last)
        pauses: list[float] = []
        start = time.time() + AHEAD_SECONDS
        gitlab.clock = lambda: start + sum(pauses)
        limit = gitlab.limit_rate(options.per_minute)
        settings = Settings(gitlab_url=gitlab.url, gitlab_token=gitlab.token, data_dir=Path(folder))
        context = Context(settings, memory, GitLab(settings, pauses.append), model=None, runs=None)
        queue = [WarmStartTask(project=project.id).model_dump()]
        while queue:
            queue += [task.model_dump() for task in handle(parse_task(queue.pop(0)), context)]
        rows = {
            "changes learned": memory.space(str(project.id)).counts()["change"],
            "requests": len(gitlab.requests),
            "most in one minute": limit.busiest,
            "minutes of pauses": round(sum(pauses) / 60),
        }
    output.table(("Measure", "Count"), rows.items())


def merged_history(gitlab: Sandbox, repository: Path, last: int) -> Project:
    project = gitlab.create_project(f"history/{repository.resolve().stem}")
    start, *commits = Repository(repository).commits("HEAD", last + 1)
    project.adopt(repository, start)
    for commit in output.progress(commits, "Merge requests"):
        project.replay(commit).merge()
    return project


if __name__ == "__main__":
    main()
