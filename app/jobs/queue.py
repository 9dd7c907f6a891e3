"""The job queue as any process sees it: enqueue, count, list, retry and prune.

DBOS orders a partition by priority, then by a creation time that some SQLite versions round to
seconds. So a job's DBOS priority is its *place* in its partition, which its retries keep, and each
task priority has a DBOS queue of its own.
"""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus, error
from pydantic import BaseModel, ValidationError

from app.durability.storage import place_of
from app.jobs.inbox import Inbox
from app.jobs.job import BACKGROUND, FOLLOW_UP, LIVE, Job, ParseTask, Task
from app.settings import Settings
from memory_engine.store.connection import connect, database_url

APPLICATION = "precedent"
WORKFLOW = "job"
# DBOS strands the unfinished jobs of another version. Change this only with the workflow's steps.
VERSION = "1"

QUEUES = {LIVE: "live", FOLLOW_UP: "follow-up", BACKGROUND: "background"}
WORKERS = {"live": 6, "follow-up": 2, "background": 1}

FAILED = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
DUE = ["ENQUEUED", "PENDING"]
UNFINISHED = [*DUE, "DELAYED"]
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
    def __init__(self, settings: Settings, parse_task: ParseTask) -> None:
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
        task = self.parse_task(job.task)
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
        # DBOS has no filter by partition, and each job asks this twice. The two conditions on the
        # status are those of DBOS's partial indexes, which SQLite uses only for the same text.
        query = " UNION ALL ".join(
            f"SELECT priority, delay_until_epoch_ms FROM {self._table}"
            f" WHERE {status} AND queue_name = :queue AND queue_partition_key = :key"
            for status in ("status IN ('ENQUEUED', 'PENDING')", "status = 'DELAYED'")
        )
        with self.engine.connect() as connection:
            values = {"queue": QUEUES[task.priority], "key": task.partition}
            return connection.execute(sa.text(query), values).all()

    def due(self, prefix: str) -> list[Job]:
        """The jobs with such ids that are running or in line, not those waiting for a retry."""
        return [*map(_job, self._client.list_workflows(status=DUE, workflow_id_prefix=prefix))]

    def depths(self) -> dict[str, Depth]:
        # The inbox first: a job on its way from there may count twice, but is never missed.
        counted: list[Sequence[Any]] = [*self._inbox.depths()]
        for status in self._list(status=UNFINISHED):
            counted.append((status.queue_name, 1, (status.created_at or 0) / 1000))
        depths, now = {name: Depth() for name in WORKERS}, time.time()
        for name, jobs, oldest in counted:
            depths[name].jobs += jobs
            depths[name].oldest_seconds = max(depths[name].oldest_seconds, now - oldest)
        return depths

    def running(self) -> dict[str, str]:
        """The worker that has each started job, by the job's id."""
        return {job.workflow_id: job.executor_id or "" for job in self._list(status="PENDING")}

    def unfinished(self) -> list[Job]:
        statuses = self._client.list_workflows(status=UNFINISHED + FAILED)
        waiting = [job for batch in self._inbox.batches() for job in batch.values()]
        return sorted(map(_job, statuses), key=lambda job: job.place or 0) + waiting

    def count_failed(self) -> int:
        return len(self._list(status=FAILED))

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
        return [
            (job.queue_name or "", ((job.completed_at or 0) - (job.created_at or 0)) / 1000)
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

    def _list(self, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(**filters, load_input=False, load_output=False)


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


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
