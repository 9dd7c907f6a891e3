"""The clock runs a day ahead, and is put right."""

import sqlite3
from contextlib import closing

import pytest

from app.bot.tasks import ReviewTask, parse_task
from app.jobs.job import Job
from app.jobs.queue import JobQueue
from app.settings import Settings
from tests.trials.story import accepted, break_rule, is_reviewed_once, teach

A_DAY_LATER = """
    UPDATE workflow_status
    SET created_at = created_at + 86400000, delay_until_epoch_ms = delay_until_epoch_ms + 86400000
"""


@pytest.mark.parametrize("retry_seconds", [0, 60])
def test_a_job_left_from_then_holds_up_nothing(start, project, tmp_path, retry_seconds):
    request, data_dir = break_rule(project), tmp_path / "service" / "data"
    job = Job.of(ReviewTask(project=project.id, iid=request.iid))
    with closing(JobQueue(Settings(data_dir=data_dir), parse_task)) as queue:
        queue.prepare()
        queue.add(job.again(not_before=job.accepted_at + retry_seconds))
    with closing(sqlite3.connect(data_dir / "jobs.db")) as database, database:
        database.execute(A_DAY_LATER)

    service = start()
    teach(service)
    request.push({"more.js": "more();\n"})
    accepted(service, request)
    service.settle(30)
    assert is_reviewed_once(request)
