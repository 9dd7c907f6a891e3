"""The jobs of the projects that a caller may see."""

from app.access.rights import Level, Rights
from app.bot.tasks import ReviewTask
from app.jobs.job import Task
from app.jobs.queue import FailedJob, JobQueue


class ScopedJobs:
    """It offers none of the queue's other methods, so a page can't reach past it by mistake."""

    def __init__(self, queue: JobQueue, rights: Rights) -> None:
        self._queue = queue
        self._rights = rights

    def enqueue(self, task: Task) -> str:
        # A Developer can ask for a review in a comment too.
        level = Level.DEVELOPER if isinstance(task, ReviewTask) else Level.MAINTAINER
        self._rights.require(level, str(task.project))
        return self._queue.enqueue(task)

    def count_pending(self) -> int:
        if self._rights.everywhere:
            return sum(depth.jobs for depth in self._queue.depths().values())
        return sum(self._sees(project) for project in self._queue.pending_projects())

    def count_failed(self) -> int:
        return self._queue.count_failed() if self._rights.everywhere else len(self._own_failed())

    def failed(self, offset: int = 0, limit: int | None = 100) -> list[FailedJob]:
        """The latest first."""
        if self._rights.everywhere:
            return self._queue.failed(offset, limit)
        return self._own_failed()[offset:][:limit]

    def find_failed(self, job_id: str) -> FailedJob | None:
        job = self._queue.find_failed(job_id)
        return job if job and self._sees(_project(job)) else None

    def may_mend(self, job: FailedJob) -> bool:
        return self._rights.level(_project(job)) >= Level.MAINTAINER

    def check_may_mend(self, job: FailedJob) -> None:
        self._rights.require(Level.MAINTAINER, _project(job))

    def dismiss(self, job: FailedJob) -> None:
        self.check_may_mend(job)
        self._queue.dismiss(job)

    def retry(self, job_id: str | None = None) -> list[str]:
        """One failed job, or each that the caller may mend. Returns the new ids."""
        self._rights.require_somewhere(Level.MAINTAINER)
        if self._rights.everywhere:
            return self._queue.retry(job_id)
        if not job_id:
            jobs = filter(self.may_mend, self._own_failed())
            return [new_id for job in jobs for new_id in self._queue.retry(job.id)]
        if not (job := self.find_failed(job_id)):
            return []
        self.check_may_mend(job)
        return self._queue.retry(job.id)

    def _own_failed(self) -> list[FailedJob]:
        return [job for job in self._queue.failed(limit=None) if self._sees(_project(job))]

    def _sees(self, project: str) -> bool:
        return self._rights.level(project) >= Level.REPORTER


def _project(job: FailedJob) -> str:
    return str(job.task.get("project"))
