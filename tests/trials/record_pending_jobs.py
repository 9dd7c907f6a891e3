"""Record an inbox and a job database with unfinished jobs, which every later release must run.

Before a release: python -m tests.trials.record_pending_jobs
"""

import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from app.bot.tasks import ReviewTask, parse_task
from app.jobs.queue import JobQueue
from app.sandbox import Sandbox
from app.settings import Settings
from tests.support.servers import wait_for
from tests.support.service import RunningService
from tests.trials.story import accepted, break_rule


def leave_jobs(gitlab, service):
    project = gitlab.create_project("shop/web", files={"README.md": "# Shop\n"})
    running, delayed = (break_rule(project, name) for name in ("refund", "charge"))
    hang = gitlab.hang("GET", "/merge_requests/1$")
    gitlab.fail("GET", "/merge_requests/2$", 429, retry_after=20)
    accepted(service, running)
    accepted(service, delayed)
    running.merge()
    accepted(service, running)
    wait_for(lambda: hang.reached.is_set() and "Retrying" in service.log(), "both to begin")
    service.stop()
    with closing(JobQueue(Settings(data_dir=service.data_dir), parse_task)) as queue:
        queue.enqueue(ReviewTask(project=project.id, iid=3))


def dump(file):
    with closing(sqlite3.connect(file)) as database:
        return "".join(f"{line}\n" for line in database.iterdump())


if __name__ == "__main__":
    release = Path(__file__).with_name("pending-jobs") / version("precedent-review")
    release.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, Sandbox() as sandbox:
        variables = {"GITLAB_URL": sandbox.url, "GITLAB_TOKEN": sandbox.token}
        with RunningService(Path(folder), **variables, PRECEDENT_CATCH_UP_SECONDS=0) as service:
            leave_jobs(sandbox, service)
        for name in ("inbox", "jobs"):
            (release / f"{name}.sql").write_text(dump(service.data_dir / f"{name}.db"))
