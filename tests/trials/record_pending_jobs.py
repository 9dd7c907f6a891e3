"""Record a job database with unfinished jobs, which every later release must run.

Before a release: python -m tests.trials.record_pending_jobs
"""

import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from app.sandbox import Sandbox
from tests.support.servers import wait_for
from tests.support.service import RunningService
from tests.trials.story import accepted, break_rule


def record(gitlab, service):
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
    with closing(sqlite3.connect(service.data_dir / "jobs.db")) as database:
        return "".join(f"{line}\n" for line in database.iterdump())


if __name__ == "__main__":
    file = Path(__file__).with_name("pending-jobs") / f"{version('precedent-review')}.sql"
    with tempfile.TemporaryDirectory() as folder, Sandbox() as sandbox:
        variables = {"GITLAB_URL": sandbox.url, "GITLAB_TOKEN": sandbox.token}
        with RunningService(Path(folder), **variables, PRECEDENT_CATCH_UP_SECONDS=0) as service:
            file.write_text(record(sandbox, service))
