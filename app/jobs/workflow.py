"""The one DBOS workflow: attempt a task, then enqueue what follows from the attempt."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NoReturn

from dbos import DBOS, DBOSPortableJSONSerializer

from app.jobs.job import Job, Stop, Task
from app.jobs.queue import APPLICATION, VERSION, WORKFLOW, JobQueue
from app.jobs.reporter import Reporter
from app.jobs.shares import LIMITS
from app.logs import describe
from app.retries import Backoff, RetryableError
from app.settings import Settings
from memory_engine import PrecedentError, StoreError
from memory_engine.code.secrets import redact

MAX_ATTEMPTS = 8
LONGEST_BACKOFF_SECONDS = 600
LONGEST_RETRY_AFTER_SECONDS = 3600
# For a job that ends the whole service, so that no supervisor is left to blame it.
MAX_RECOVERIES = 20
MAX_STOPS: dict[Stop, int] = {"overran": 2, "froze": 3, "died": 6}
"""After so many a job is given up. The less surely the job was the cause, the more it gets."""
STOPPED: dict[Stop, str] = {
    "overran": "The job ran for longer than PRECEDENT_JOB_SECONDS",
    "froze": "The worker froze while it ran this job",
    "died": "The worker was killed, perhaps for lack of memory, while it ran this job",
}
PUT_OFF_SECONDS, MAX_TIMES_PUT_OFF = 0.5, 60
"""For the jobs that it waits for."""

Handle = Callable[[Any], Sequence[Task]]
"""Does a task, and gives the tasks that follow from it."""
GiveUp = Callable[[Any], None]
"""Ends what the stopped attempts at a task left under way."""

log = logging.getLogger(__name__)


class Workflow:
    def __init__(
        self,
        settings: Settings,
        queue: JobQueue,
        reporter: Reporter,
        handle: Handle,
        give_up: GiveUp,
    ) -> None:
        self._settings = settings
        self._queue = queue
        self._reporter = reporter
        self._handler = handle
        self._give_up = give_up
        self._one_suspect = threading.Lock()
        self._open = threading.Event()
        self.active: set[str] = set()
        """The ids of the jobs that this process is running."""

    def launch(self, executor_id: str, on_end: Callable[[], None]) -> None:
        """Run jobs from now on, beginning with those that this executor left unfinished."""
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": executor_id,
                "system_database_url": self._queue.url,
                "sys_db_pool_size": sum(limits.usual for limits in LIMITS.values()),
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
                on_end()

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
            following = self._after_stop(job) or self._behind_others(job) or self._handle(job)
        except Exception as error:  # noqa: BLE001  The job's outer edge.
            following = [self._retry(job, error)]
        return [job.model_dump() for job in following]

    def _after_stop(self, job: Job) -> list[Job]:
        """The job for later, if this attempt at it has already been stopped."""
        if not (stop := self._queue.blamed(job.id)):
            return []
        if _is_spent(job):  # Even giving it up was stopped.
            _fail(job)
        later = job.again(stops=[*job.stops, stop])
        if _is_spent(later):
            return [later]
        # Other jobs get a while with a worker that this one can't stop.
        delay = min(self._settings.retry_seconds * 4 ** len(later.stops), LONGEST_BACKOFF_SECONDS)
        details = {"job": job.id, "attempt": job.attempt}
        log.warning("Retrying in %.0f s: %s.", delay, STOPPED[stop], extra=details)
        return [later.again(attempt=job.attempt + 1, not_before=time.time() + delay)]

    def _behind_others(self, job: Job) -> list[Job]:
        """The job for later, if one that it waits for was accepted before it and is not done."""
        prefix = self._queue.parse_task(job.task).waits_for
        if not prefix or job.times_put_off >= MAX_TIMES_PUT_OFF:
            return []
        if not any(other.accepted_at < job.accepted_at for other in self._queue.due(prefix)):
            return []
        due = time.time() + PUT_OFF_SECONDS
        return [job.again(not_before=due, times_put_off=job.times_put_off + 1)]

    def _handle(self, job: Job) -> list[Job]:
        task = self._queue.parse_task(job.task)
        if _is_spent(job):
            with self._reporter.running(job.id):
                self._give_up(task)
            _fail(job)
        # Any of a worker's jobs may have ended it. Run apart, only the guilty one does so again.
        is_suspect = "froze" in job.stops or "died" in job.stops
        with self._one_suspect if is_suspect else nullcontext(), self._reporter.running(job.id):
            started = time.monotonic()
            following = self._handler(task)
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


def _is_spent(job: Job) -> bool:
    return any(job.stops.count(stop) >= most for stop, most in MAX_STOPS.items())


def _fail(job: Job) -> NoReturn:
    stop = job.stops[-1]
    raise PrecedentError(f"{STOPPED[stop]}, {job.stops.count(stop)} times.")


def retry_delay(error: Exception, attempt: int, first: float = 2) -> float | None:
    """Seconds until a job's next attempt, or None if it could only fail in the same way."""
    asked = 0.0
    if isinstance(error, RetryableError) and error.transient:
        asked = min(error.retry_after or 0, LONGEST_RETRY_AFTER_SECONDS)
    elif isinstance(error, PrecedentError) and not isinstance(error, StoreError):
        return None
    return max(asked, Backoff(MAX_ATTEMPTS, first, LONGEST_BACKOFF_SECONDS).delay(attempt))
