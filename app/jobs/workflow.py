"""The one DBOS workflow: attempt a task, then enqueue what follows from the attempt."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer

from app.jobs.job import Job, Task
from app.jobs.queue import APPLICATION, VERSION, WORKERS, WORKFLOW, JobQueue
from app.logs import describe
from app.retries import Backoff, RetryableError
from app.settings import Settings
from memory_engine import PrecedentError, StoreError
from memory_engine.code.secrets import redact

MAX_ATTEMPTS = 8
LONGEST_BACKOFF_SECONDS = 600
LONGEST_RETRY_AFTER_SECONDS = 3600
# A job that kills its worker, as by using all memory, must not do so for ever.
MAX_RECOVERIES = 20
MAX_TIMES_PUT_OFF = 30
"""For the jobs that it waits for, about a second each time."""

Handle = Callable[[Any], Sequence[Task]]
"""Does a task, and gives the tasks that follow from it."""

log = logging.getLogger(__name__)


class Workflow:
    def __init__(self, settings: Settings, queue: JobQueue, handle: Handle) -> None:
        self._settings = settings
        self._queue = queue
        self._handler = handle
        self._open = threading.Event()
        self.active: set[str] = set()
        """The ids of the jobs that this process is running."""

    def launch(self, executor_id: str) -> None:
        """Run jobs from now on, beginning with those that this executor left unfinished."""
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": executor_id,
                "system_database_url": self._queue.url,
                "sys_db_pool_size": sum(WORKERS.values()),
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=MAX_RECOVERIES)
        def run(fields: dict[str, Any]) -> None:
            self._open.wait()
            self.active.add(fields["id"])
            try:
                if following := DBOS.run_step({"name": "attempt"}, self._attempt, fields):
                    DBOS.run_step({"name": "enqueue"}, self._enqueue, following)
            finally:
                self.active.discard(fields["id"])

        self._open.set()
        DBOS.launch()

    def drain(self, seconds: float) -> None:
        """Begin no more jobs, and give the active ones time to end. The rest run again later."""
        self._open.clear()
        deadline = time.monotonic() + seconds
        while self.active and time.monotonic() < deadline:
            time.sleep(0.05)

    def _attempt(self, fields: dict[str, Any]) -> list[dict[str, Any]]:
        job = Job.model_validate(fields)
        try:
            following = self._behind_retries(job) or self._behind_others(job) or self._handle(job)
        except Exception as error:  # noqa: BLE001  The job's outer edge.
            following = [self._retry(job, error)]
        return [job.model_dump() for job in following]

    def _behind_retries(self, job: Job) -> list[Job]:
        """The job for later, if an earlier one of its partition is waiting for another attempt."""
        beside = self._queue.partition(self._queue.parse_task(job.task))
        due = [row.delay_until_epoch_ms or 0 for row in beside if row.priority < job.place]
        return [job.again(not_before=max(due) / 1000)] if due else []

    def _behind_others(self, job: Job) -> list[Job]:
        """The job for later, if one that it waits for was accepted before it and is not done."""
        prefix = self._queue.parse_task(job.task).waits_for
        if not prefix or job.times_put_off >= MAX_TIMES_PUT_OFF:
            return []
        if not any(other.accepted_at < job.accepted_at for other in self._queue.due(prefix)):
            return []
        return [job.again(not_before=time.time() + 0.2, times_put_off=job.times_put_off + 1)]

    def _handle(self, job: Job) -> list[Job]:
        started = time.monotonic()
        following = self._handler(self._queue.parse_task(job.task))
        seconds = round(time.monotonic() - started, 3)
        log.info("Job done", extra={"job": job.id, "attempt": job.attempt, "seconds": seconds})
        return [Job.of(task) for task in following]

    def _retry(self, job: Job, error: Exception) -> Job:
        """A new job. DBOS's own retries would sleep in a worker's place, and ignore Retry-After."""
        delay = retry_delay(error, job.attempt, first=self._settings.retry_seconds)
        cause = redact(describe(error), self._settings.secrets())
        details = {"job": job.id, "attempt": job.attempt}
        unexpected = not isinstance(error, PrecedentError)
        if delay is None or job.attempt >= MAX_ATTEMPTS:
            log.error("Job failed: %s", cause, extra=details, exc_info=unexpected)
            raise PrecedentError(cause) from None
        log.warning("Retrying in %.0f s: %s", delay, cause, extra=details, exc_info=unexpected)
        return job.again(attempt=job.attempt + 1, not_before=time.time() + delay)

    def _enqueue(self, jobs: list[dict[str, Any]]) -> None:
        for fields in jobs:
            self._queue.add(Job.model_validate(fields))


def retry_delay(error: Exception, attempt: int, first: float = 2) -> float | None:
    """Seconds until a job's next attempt, or None if it could only fail in the same way."""
    asked = 0.0
    if isinstance(error, RetryableError) and error.transient:
        asked = min(error.retry_after or 0, LONGEST_RETRY_AFTER_SECONDS)
    elif isinstance(error, PrecedentError) and not isinstance(error, StoreError):
        return None
    return max(asked, Backoff(MAX_ATTEMPTS, first, LONGEST_BACKOFF_SECONDS).delay(attempt))
