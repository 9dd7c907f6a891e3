"""The job queue as any process sees it: enqueue, count, list, retry and prune.

DBOS orders a partition by priority, then by a creation time that some SQLite versions round to
seconds. So a job's DBOS priority is its *place* in its partition, which its retries keep, and each
task priority has a DBOS queue of its own.
"""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus, error
from pydantic import BaseModel, ValidationError

from app.bot.tasks import BACKGROUND, FOLLOW_UP, LIVE, Task, parse_task
from app.durability.storage import job_database_url, job_engine
from app.jobs.inbox import Inbox
from app.jobs.job import Job
from app.settings import Settings

APPLICATION = "precedent"
WORKFLOW = "job"
# DBOS strands the unfinished jobs of another version. Change this only with the workflow's steps.
VERSION = "1"

QUEUES = {LIVE: "live", FOLLOW_UP: "follow-up", BACKGROUND: "background"}
WORKERS = {"live": 6, "follow-up": 2, "background": 1}

FAILED = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
# The lists are those of DBOS's partial indexes, which SQLite uses only for an equal condition.
_HAS_FAILED = "status IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED')"
_IS_DUE = "status IN ('ENQUEUED', 'PENDING')"
PRUNE_BATCH = 500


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
    def __init__(self, settings: Settings) -> None:
        self.engine = job_engine(settings)
        self._inbox = Inbox(settings)
        self._table = "dbos.workflow_status" if settings.database_url else "workflow_status"
        self._url = job_database_url(settings)
        self._client = DBOSClient(
            system_database_url=self._url,
            system_database_pool_size=3,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
            lazy=True,
        )

    def prepare(self) -> None:
        """Create or upgrade the job database."""
        self._inbox.prepare()
        DBOS.migrate(self._url)
        for name, workers in WORKERS.items():
            self._client.register_queue(
                name,
                worker_concurrency=workers,
                partition_concurrency=1,
                polling_interval_sec=0.1 if name == QUEUES[LIVE] else 0.25,
            )

    def close(self) -> None:
        self._client.destroy()
        self._inbox.close()
        self.engine.dispose()

    def enqueue(self, task: Task) -> str:
        """Returns the job's id once it is durable. A task seen before runs only if it failed."""
        job = Job.of(task)
        self._inbox.put(job, QUEUES[task.priority])
        return job.id

    def admit(self) -> None:
        """Move the inbox's jobs to the queue. A job that two workers move is added once."""
        for batch in self._inbox.batches():
            if admitted := [number for number, job in batch.items() if self._admit(job)]:
                self._inbox.remove(admitted)

    def add(self, job: Job) -> bool:
        """False if there is a job with this id already."""
        task = parse_task(job.task)
        place = job.place or 1 + max((row.priority for row in self.partition(task)), default=0)
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "workflow_id": job.id,
            "workflow_id_reuse_policy": "reject",
            "app_version": VERSION,
            "queue_name": QUEUES[task.priority],
            "queue_partition_key": task.partition,
            "priority": place,
        }
        if (delay := job.not_before - time.time()) > 0:
            options["delay_seconds"] = delay
        try:
            self._client.enqueue(options, job.model_dump() | {"place": place})
        except error.DBOSWorkflowIDInUseError:
            return False
        return True

    def partition(self, task: Task) -> Sequence[sa.Row[*tuple[Any, ...]]]:
        """The `priority` and `delay_until_epoch_ms` of the unfinished jobs beside this task."""
        query = self._unfinished(
            "priority, delay_until_epoch_ms", "queue_name = :queue AND queue_partition_key = :key"
        )
        return self._select(query, queue=QUEUES[task.priority], key=task.partition)

    def merges_due(self, project: int) -> list[Job]:
        """The project's merges that are running or next in line, not those waiting for a retry."""
        ids = self._ids(_IS_DUE, f"merge-{project}-")
        return [*map(_job, self._client.list_workflows(workflow_ids=ids))] if ids else []

    def depths(self) -> dict[str, Depth]:
        rows = self._unfinished("queue_name, created_at / 1000 AS at")
        query = f"SELECT queue_name, count(*), min(at) FROM ({rows}) AS jobs GROUP BY 1"
        depths = {name: Depth() for name in WORKERS}
        # The inbox first: a job on its way from there may count twice, but is never missed.
        counted: list[Sequence[Any]] = [*self._inbox.depths(), *self._select(query)]
        for name, jobs, oldest in counted:
            depths[name].jobs += jobs
            depths[name].oldest_seconds = max(depths[name].oldest_seconds, time.time() - oldest)
        return depths

    def running(self) -> dict[str, str]:
        """The worker that has each started job, by the job's id."""
        query = f"SELECT workflow_uuid, executor_id FROM {self._table} WHERE status = 'PENDING'"
        return {row.workflow_uuid: row.executor_id for row in self._select(query)}

    def unfinished(self) -> list[Job]:
        statuses = self._client.list_workflows(status=["PENDING", "ENQUEUED", "DELAYED", *FAILED])
        waiting = [job for batch in self._inbox.batches() for job in batch.values()]
        return sorted(map(_job, statuses), key=lambda job: job.place or 0) + waiting

    def count_failed(self) -> int:
        return int(self._select(f"SELECT count(*) FROM {self._table} WHERE {_HAS_FAILED}")[0][0])

    def failed(self, offset: int = 0, limit: int = 100) -> list[FailedJob]:
        """The latest first."""
        page = self._client.list_workflows(
            status=FAILED, offset=offset, limit=limit, sort_desc=True
        )
        return [_failure(status) for status in page]

    def retry(self, job_id: str | None = None) -> list[str]:
        """Give a failed job, or each one, all its attempts again. Returns the new ids."""
        found = self._client.list_workflows(
            workflow_ids=[job_id] if job_id else None, status=FAILED
        )
        jobs = [_job(status).again(attempt=1, place=None, not_before=0) for status in found]
        for status, job in zip(found, jobs, strict=True):
            self.add(job)
            self._client.delete_workflow(status.workflow_id)
        return [job.id for job in jobs]

    def latencies(self, since: float) -> list[tuple[str, float]]:
        """The queue and the seconds from enqueueing to the end, of each job that ended since."""
        query = (
            f"SELECT queue_name, completed_at - created_at FROM {self._table}"
            " WHERE completed_at IS NOT NULL AND completed_at >= :since"
        )
        return [(name, ms / 1000) for name, ms in self._select(query, since=int(since * 1000))]

    def prune(self, before: float, done_of_kind: str = "") -> None:
        """Delete the older jobs that have ended, or only the successes of one kind of task."""
        which = "status NOT IN ('ENQUEUED', 'PENDING', 'DELAYED')"
        if done_of_kind:
            which = "status = 'SUCCESS' AND workflow_uuid LIKE :key"
        query = (
            f"SELECT workflow_uuid FROM {self._table} WHERE created_at < :before AND {which}"
            f" LIMIT {PRUNE_BATCH}"
        )
        while rows := self._select(query, before=int(before * 1000), key=f"{done_of_kind}-%"):
            self._client.delete_workflows([row.workflow_uuid for row in rows])

    def _admit(self, job: Job) -> bool:
        try:
            is_new = self.add(job)
        except ValidationError:
            return False  # A later release accepted it, and it stays for that one's worker.
        if not is_new:
            for job_id in self._ids(_HAS_FAILED, job.id):
                self.retry(job_id)
        return True

    def _ids(self, condition: str, prefix: str) -> list[str]:
        query = f"SELECT workflow_uuid FROM {self._table} WHERE {condition}"
        rows = self._select(f"{query} AND workflow_uuid LIKE :ids", ids=f"{prefix}%")
        return [row.workflow_uuid for row in rows]

    def _unfinished(self, columns: str, condition: str = "1 = 1") -> str:
        # In two halves, because each has a partial index.
        return " UNION ALL ".join(
            f"SELECT {columns} FROM {self._table} WHERE {status} AND {condition}"
            for status in (_IS_DUE, "status = 'DELAYED'")
        )

    def _select(self, query: str, **parameters: Any) -> Sequence[sa.Row[*tuple[Any, ...]]]:
        with self.engine.connect() as connection:
            return connection.execute(sa.text(query), parameters).all()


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
