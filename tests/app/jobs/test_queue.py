import time
from contextlib import closing

import pytest

from app.jobs.handlers.tasks import DistilTask, MergeTask, NoteTask
from app.jobs.queue import Job, JobQueue
from app.settings import Settings


@pytest.fixture(params=["sqlite", "postgres"])
def queue(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    with closing(JobQueue(Settings(data_dir=tmp_path, database_url=url))) as queue:
        queue.prepare()
        yield queue


def test_jobs_of_one_second_keep_their_order(queue):
    notes = [NoteTask(project=1, iid=1, note=note) for note in (9, 10, 3, 200)]
    for task in [*notes, notes[0]]:
        queue.enqueue(task)
    assert [job.id for job in queue.unfinished()] == [task.key for task in notes]


def test_a_job_goes_behind_one_that_waits_for_its_retry(queue):
    queue.add(
        Job.of(NoteTask(project=1, iid=1, note=1)).again(place=7, not_before=time.time() + 99)
    )
    queue.enqueue(MergeTask(project=1, iid=1))
    queue.enqueue(MergeTask(project=1, iid=2))
    assert [(job.task["iid"], job.place) for job in queue.unfinished()] == [(2, 1), (1, 7), (1, 8)]


def test_pruning_drops_old_finished_jobs_only(queue):
    waiting, done = MergeTask(project=1, iid=1), DistilTask(project=1, iid=1)
    queue.enqueue(waiting)
    queue.enqueue(done)
    table = "workflow_status" if queue.engine.name == "sqlite" else "dbos.workflow_status"
    with queue.engine.begin() as connection:
        connection.exec_driver_sql(
            f"UPDATE {table} SET status = 'SUCCESS' WHERE queue_name <> 'live'"
        )

    def depths_after_pruning(before, **only):
        queue.prune(before, **only)
        queue.enqueue(done)
        return [depth.jobs for depth in queue.depths().values()]

    assert depths_after_pruning(time.time() - 60) == [1, 0, 0]
    assert depths_after_pruning(time.time() + 60, done_of_kind="catch-up") == [1, 0, 0]
    assert depths_after_pruning(time.time() + 60) == [1, 1, 0]
