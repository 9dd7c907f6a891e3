"""The job queue as any process sees it: enqueue, count, list, retry and prune.

DBOS orders a partition by priority, then by a creation time that some SQLite versions round to
seconds. So a job's DBOS priority is its *place* in its partition, which its retries keep, and each
task priority has a DBOS queue of its own.

DBOS takes partitions at random, so a project with many would get all the places. Jobs therefore
wait in queues that no worker reads, and the scheduler moves each to the real one in its turn.
"""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus, error
from pydantic import BaseModel, ValidationError

from app.durability.storage import place_of
from app.jobs.inbox import Inbox
from app.jobs.job import Job, ParseTask, Stop, Task
from app.jobs.shares import LIMITS, QUEUES, Entry
from app.settings import Settings
from memory_engine.store.connection import connect, database_url

APPLICATION = "precedent"
WORKFLOW = "job"
# DBOS strands the unfinished jobs of another version. Change this only with the workflow's steps.
VERSION = "1"

WAITING = "waiting:"
"""Before a queue's name, it names the queue in which jobs wait for their turn."""
# Only a fallback, since the scheduler wakes a queue that has work.
POLL_SECONDS = 30

FAILED = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
DUE = ["ENQUEUED", "PENDING"]
UNFINISHED = [*DUE, "DELAYED"]
PRUNE_BATCH = 500
CLOCK_SKEW_SECONDS = 300
"""By which a database's clock may be ahead without cutting short the wait for a retry."""


class FailedJob(BaseModel):
    id: str
    task: dict[str, Any]
    attempts: int
    error: str
    at: float


class Depth(BaseModel):
    """The unfinished jobs of one queue."""

    jobs: int = 0
    oldest_seconds: float = 0


class JobQueue:
    def __init__(
        self, settings: Settings, parse_task: ParseTask, notify: Callable[[], None] = lambda: None
    ) -> None:
        """`notify` is called when a job has been put in the inbox or in the queue."""
        self._notify = notify
        place = place_of(settings, "jobs.db")
        self.parse_task = parse_task
        self.url = database_url(place).render_as_string(hide_password=False)
        self.engine = connect(place, pool_size=2)
        self._inbox = Inbox(settings)
        self._table = "dbos.workflow_status" if settings.database_url else "workflow_status"
        self._client = DBOSClient(
            system_database_url=self.url,
            system_database_pool_size=3,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
            lazy=True,
        )

    def prepare(self) -> None:
        """Create or upgrade the job database."""
        self._inbox.prepare()
        self.engine.connect().close()  # This puts a SQLite file in WAL mode before DBOS opens it.
        DBOS.migrate(self.url)
        for name, limits in LIMITS.items():
            self._client.register_queue(
                name,
                worker_concurrency=limits.ceiling,
                partition_concurrency=1,
                polling_interval_sec=POLL_SECONDS,
            )
            # An earlier release put its jobs straight in the real queue.
            self._move(name, WAITING + name)

    def close(self) -> None:
        self._client.destroy()
        self._inbox.close()
        self.engine.dispose()

    def enqueue(self, task: Task) -> str:
        """Returns the job's id once it is durable. A task seen before runs only if it failed."""
        job = Job.of(task)
        self._inbox.put(job, QUEUES[task.priority])
        self._notify()
        return job.id

    def admit(self) -> None:
        """Move the inbox's jobs to the queue. A job that two workers move is added once."""
        for batch in self._inbox.batches():
            if admitted := [number for number, job in batch.items() if self._admit(job)]:
                self._inbox.remove(admitted)

    def add(self, job: Job) -> bool:
        """False if there is a job with this id already."""
        task = self.parse_task(job.task)
        place = job.place or 1 + max(self.places(task), default=0)
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "workflow_id": job.id,
            "workflow_id_reuse_policy": "reject",
            "app_version": VERSION,
            "queue_name": WAITING + QUEUES[task.priority],
            "authenticated_user": str(task.project),
            "queue_partition_key": task.partition,
            "priority": place,
        }
        if (delay := job.not_before - time.time()) > 0:
            options["delay_seconds"] = delay
        try:
            self._client.enqueue(options, job.model_dump() | {"place": place})
        except error.DBOSWorkflowIDInUseError:
            return False
        self._notify()
        return True

    def places(self, task: Task) -> list[int]:
        """Those of the unfinished jobs in this task's partition."""
        queue = QUEUES[task.priority]
        rows = self._select_unfinished(
            "priority",
            "queue_name IN (:queue, :waiting) AND queue_partition_key = :key",
            queue=queue,
            waiting=WAITING + queue,
            key=task.partition,
        )
        return [place for (place,) in rows]

    def entries(self) -> list[Entry]:
        """Every unfinished job that has left the inbox, as of one moment."""
        columns = (
            "workflow_uuid, queue_name, authenticated_user, queue_partition_key, priority,"
            " created_at, delay_until_epoch_ms, status, executor_id"
        )
        rows = self._select_unfinished(columns, "queue_partition_key IS NOT NULL")
        return [
            Entry(
                id=job_id,
                queue=queue.removeprefix(WAITING),
                project=project or "",
                partition=partition,
                place=place,
                due=_due(created, delayed),
                is_chosen=not queue.startswith(WAITING),
                worker=worker if status == "PENDING" else "",
            )
            for job_id, queue, project, partition, place, created, delayed, status, worker in rows
        ]

    def start(self, entry: Entry) -> None:
        """Give a job its turn. If two workers do so at once, it still runs once."""
        # DBOS's `resume_workflow` would also take the job from a worker that has just begun it.
        update = (
            f"UPDATE {self._table} SET queue_name = :queue, status = 'ENQUEUED'"
            " WHERE workflow_uuid = :id AND queue_name = :waiting"
            " AND status IN ('ENQUEUED', 'DELAYED')"
        )
        values = {"id": entry.id, "queue": entry.queue, "waiting": WAITING + entry.queue}
        with self.engine.begin() as connection:
            connection.execute(sa.text(update), values)

    def blame(self, job_id: str, stop: Stop) -> None:
        """Note why a started job was stopped, for whichever worker recovers it."""
        self._client.update_workflow_attributes(job_id, {"stop": stop})

    def blamed(self, job_id: str) -> Stop | None:
        (status,) = self._list(workflow_ids=[job_id])
        return (status.attributes or {}).get("stop")

    def due(self, prefix: str) -> list[Job]:
        """The jobs with such ids that are running or in line, not those waiting for a retry."""
        return [*map(_job, self._client.list_workflows(status=DUE, workflow_id_prefix=prefix))]

    def depths(self) -> dict[str, Depth]:
        # The inbox first: a job on its way from there may count twice, but is never missed.
        counted: list[Sequence[Any]] = [*self._inbox.depths()]
        for status in self._list(status=UNFINISHED):
            counted.append((_queue_name(status), 1, (status.created_at or 0) / 1000))
        depths, now = {name: Depth() for name in LIMITS}, time.time()
        for name, jobs, oldest in counted:
            depths[name].jobs += jobs
            depths[name].oldest_seconds = max(depths[name].oldest_seconds, now - oldest)
        return depths

    def pending_projects(self) -> list[str]:
        """The project of each job that `depths` counts."""
        waiting = [job for batch in self._inbox.batches() for job in batch.values()]
        in_inbox = [str(job.task.get("project")) for job in waiting]
        return in_inbox + [entry.project for entry in self.entries()]

    def running(self) -> dict[str, str]:
        """The worker that has each started job, by the job's id."""
        return {job.workflow_id: job.executor_id or "" for job in self._list(status="PENDING")}

    def unfinished(self) -> list[Job]:
        statuses = self._client.list_workflows(status=UNFINISHED + FAILED)
        waiting = [job for batch in self._inbox.batches() for job in batch.values()]
        return sorted(map(_job, statuses), key=lambda job: job.place or 0) + waiting

    def count_failed(self) -> int:
        return len(self._list(status=FAILED))

    def failed(self, offset: int = 0, limit: int | None = 100) -> list[FailedJob]:
        """The latest first."""
        page = self._client.list_workflows(
            status=FAILED, offset=offset, limit=limit, sort_desc=True
        )
        return [_failure(status) for status in page]

    def find_failed(self, job_id: str) -> FailedJob | None:
        found = self._client.list_workflows(workflow_ids=[job_id], status=FAILED)
        return _failure(found[0]) if found else None

    def dismiss(self, job: FailedJob) -> None:
        self._client.delete_workflow(job.id)

    def retry(self, job_id: str | None = None) -> list[str]:
        """Give a failed job, or each one, all its attempts again. Returns the new ids."""
        found = self._client.list_workflows(
            workflow_ids=[job_id] if job_id else None, status=FAILED
        )
        jobs = [
            _job(status).again(attempt=1, place=None, not_before=0, stops=[]) for status in found
        ]
        for status, job in zip(found, jobs, strict=True):
            self.add(job)
            self._client.delete_workflow(status.workflow_id)
        return [job.id for job in jobs]

    def latencies(self, since: float) -> list[tuple[str, float]]:
        """The queue and the seconds from enqueueing to the end, of each job that ended since."""
        return [
            (_queue_name(job), ((job.completed_at or 0) - (job.created_at or 0)) / 1000)
            for job in self._list(completed_after=_moment(since))
        ]

    def prune(self, before: float, successes_of: str = "") -> None:
        """Delete the older jobs that have ended, or only the successes whose ids start so."""
        which: dict[str, Any] = {"status": ["SUCCESS", "CANCELLED", *FAILED]}
        if successes_of:
            which = {"status": "SUCCESS", "workflow_id_prefix": successes_of}
        while ended := self._list(**which, end_time=_moment(before), limit=PRUNE_BATCH):
            self._client.delete_workflows([job.workflow_id for job in ended])

    def _admit(self, job: Job) -> bool:
        try:
            is_new = self.add(job)
        except ValidationError:
            return False  # A later release accepted it, and it stays for that one's worker.
        if not is_new:
            for failed in self._list(status=FAILED, workflow_id_prefix=job.id):
                self.retry(failed.workflow_id)
        return True

    def _select_unfinished(
        self, columns: str, condition: str, **values: str
    ) -> Sequence[sa.Row[*tuple[Any, ...]]]:
        # DBOS has no filter by partition, and each job asks this several times. The conditions on
        # the status are those of DBOS's partial indexes, which SQLite uses only for the same text.
        query = " UNION ALL ".join(
            f"SELECT {columns} FROM {self._table} WHERE {status} AND {condition}"
            for status in ("status IN ('ENQUEUED', 'PENDING')", "status = 'DELAYED'")
        )
        with self.engine.connect() as connection:
            return connection.execute(sa.text(query), values).all()

    def _move(self, source: str, target: str) -> None:
        """The jobs that are not running."""
        update = (
            f"UPDATE {self._table} SET queue_name = :target"
            " WHERE queue_name = :source AND status IN ('ENQUEUED', 'DELAYED')"
        )
        with self.engine.begin() as connection:
            connection.execute(sa.text(update), {"source": source, "target": target})

    def _list(self, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(**filters, load_input=False, load_output=False)


def _due(created_ms: int, delayed_ms: int | None) -> float:
    """A job from when the clock ran ahead must not hold its partition until that time comes."""
    if created_ms / 1000 > time.time() + (CLOCK_SKEW_SECONDS if delayed_ms else 0):
        return 0
    return (delayed_ms or created_ms) / 1000


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _queue_name(status: WorkflowStatus) -> str:
    return (status.queue_name or "").removeprefix(WAITING)


def _job(status: WorkflowStatus) -> Job:
    assert status.input is not None
    return Job.model_validate(status.input["args"][0])


def _failure(status: WorkflowStatus) -> FailedJob:
    job = _job(status)
    return FailedJob(
        id=job.id,
        task=job.task,
        attempts=job.attempt,
        error=str(status.error or "The worker died each time that it ran this job."),
        at=(status.updated_at or 0) / 1000,
    )
