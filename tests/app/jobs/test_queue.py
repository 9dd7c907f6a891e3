import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from app.bot.tasks import DistilTask, MergeTask, NoteTask, parse_task
from app.jobs.job import Job
from app.jobs.queue import JobQueue
from app.settings import Settings


@pytest.fixture(params=["sqlite", "postgres"])
def queue(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    with closing(JobQueue(Settings(data_dir=tmp_path, database_url=url), parse_task)) as queue:
        queue.prepare()
        yield queue


def admit(queue, *tasks):
    for task in tasks:
        queue.enqueue(task)
    queue.admit()


def ids(queue):
    return [job.id for job in queue.unfinished()]


def test_jobs_of_one_second_keep_their_order(queue):
    notes = [NoteTask(project=1, iid=1, note=note) for note in (9, 10, 3, 200)]
    admit(queue, *notes, notes[0])
    assert ids(queue) == [task.key for task in notes]


def test_a_job_is_pending_before_any_worker_has_seen_it(queue):
    first, second = (MergeTask(project=1, iid=iid) for iid in (1, 2))
    admit(queue, first)
    queue.enqueue(second)
    assert ids(queue) == [first.key, second.key]
    assert [depth.jobs for depth in queue.depths().values()] == [2, 0, 0]


def test_workers_that_admit_at_once_keep_the_order_and_double_nothing(queue):
    notes = [NoteTask(project=1, iid=1, note=note) for note in range(50)]
    for task in notes:
        queue.enqueue(task)
    with ThreadPoolExecutor() as pool:
        for admitting in [pool.submit(queue.admit) for _ in range(3)]:
            admitting.result()
    assert ids(queue) == [task.key for task in notes]


@pytest.mark.parametrize("queue", ["postgres"], indirect=True)
def test_an_event_that_was_slow_to_be_written_stays_before_a_later_one(queue):
    slow, other, later = (NoteTask(project=1, iid=1, note=note) for note in range(3))
    write = "INSERT INTO precedent_inbox (queue, accepted_at, job) VALUES ('live', 0, %s)"
    with queue.engine.connect() as another_instance:
        another_instance.exec_driver_sql(write, (Job.of(slow).model_dump_json(),))
        queue.enqueue(other)

        def add_after_both_are_accepted(job):
            del queue.add
            another_instance.commit()
            queue.enqueue(later)
            return queue.add(job)

        queue.add = add_after_both_are_accepted
        queue.admit()
    queue.admit()
    assert ids(queue) == [other.key, slow.key, later.key]


def test_a_later_releases_job_waits_and_holds_up_no_other(queue):
    class Later(MergeTask):
        kind: str = "later"

    admit(queue, Later(project=1, iid=1), MergeTask(project=1, iid=1))
    placed = [(job.task["kind"], job.place) for job in queue.unfinished()]
    assert placed == [("merge", 1), ("later", None)]


def test_a_job_goes_behind_one_that_waits_for_its_retry(queue):
    queue.add(
        Job.of(NoteTask(project=1, iid=1, note=1)).again(place=7, not_before=time.time() + 99)
    )
    admit(queue, MergeTask(project=1, iid=1), MergeTask(project=1, iid=2))
    assert [(job.task["iid"], job.place) for job in queue.unfinished()] == [(2, 1), (1, 7), (1, 8)]


def test_a_job_that_two_workers_choose_is_not_taken_from_the_first(queue):
    admit(queue, MergeTask(project=1, iid=1))
    (entry,) = queue.entries()
    queue.start(entry)
    table = "workflow_status" if queue.engine.name == "sqlite" else "dbos.workflow_status"
    with queue.engine.begin() as connection:
        connection.exec_driver_sql(f"UPDATE {table} SET status = 'PENDING', executor_id = 'first'")
    queue.start(entry)
    queue.prepare()
    assert queue.entries() == [entry._replace(is_chosen=True, worker="first")]


def test_pruning_drops_old_finished_jobs_only(queue):
    waiting, done = MergeTask(project=1, iid=1), DistilTask(project=1, iid=1)
    admit(queue, waiting, done)
    table = "workflow_status" if queue.engine.name == "sqlite" else "dbos.workflow_status"
    with queue.engine.begin() as connection:
        connection.exec_driver_sql(
            f"UPDATE {table} SET status = 'SUCCESS' WHERE workflow_uuid = '{done.key}'"
        )

    def depths_after_pruning(before, **only):
        queue.prune(before, **only)
        admit(queue, done)
        return [depth.jobs for depth in queue.depths().values()]

    assert depths_after_pruning(time.time() - 60) == [1, 0, 0]
    assert depths_after_pruning(time.time() + 60, successes_of="catch-up-") == [1, 0, 0]
    assert depths_after_pruning(time.time() + 60) == [1, 1, 0]
