"""Jobs that have failed, and problems that last."""

from fastapi import Response

from app.access.rights import Level
from app.dashboard.attention import group_of_round, service_trouble
from app.dashboard.guard import get, post
from app.dashboard.visit import PAGE_SIZE, Visit
from app.jobs.queue import FailedJob
from app.routes.decisions import why_not_retry
from app.service import NotFoundError
from memory_engine import PrecedentError


def failures(visit: Visit) -> Response:
    queue = visit.site.require_service().jobs
    jobs = queue.failed(visit.offset, PAGE_SIZE + 1)
    return visit.show(
        "failures.html",
        jobs=jobs[:PAGE_SIZE],
        groups={job.id: group_of_round(visit.site, job) for job in jobs},
        mendable=list(filter(queue.may_mend, jobs)),
        more=len(jobs) > PAGE_SIZE,
        trouble=service_trouble(visit.site),
    )


def retry(visit: Visit) -> Response:
    """One job, or with none named, all."""
    service = visit.site.require_service()
    if visit.text("job"):
        job = _wanted(visit)
        if obstacle := why_not_retry(service, job):
            raise PrecedentError(f"The job was not retried, and stays in the list. {obstacle}")
        service.jobs.retry(job.id)
        return visit.go("failures", done="queued")
    service.rights.require_somewhere(Level.MAINTAINER)
    failed = service.jobs.failed(limit=None)
    jobs = list(filter(service.jobs.may_mend, failed))
    if not jobs:
        raise NotFoundError("No job has failed. They may have been retried already.")
    obstacles = [why_not_retry(service, job) for job in jobs]
    for job, obstacle in zip(jobs, obstacles, strict=True):
        if not obstacle:
            service.jobs.retry(job.id)
    if refused := [obstacle for obstacle in obstacles if obstacle]:
        reasons = " ".join(list(dict.fromkeys(refused))[:5])
        retried = f"Retried {len(jobs) - len(refused)} of {len(jobs)}."
        raise PrecedentError(f"{retried} The rest stay in the list. {reasons}")
    return visit.go("failures", done="queued")


def dismiss_job(visit: Visit) -> Response:
    visit.site.require_service().jobs.dismiss(_wanted(visit))
    return visit.go("failures")


def dismiss_problem(visit: Visit) -> Response:
    site, problem = visit.site, visit.number("problem")
    if site.service:
        site.service.dismiss_problem(problem)
    else:
        site.runs.problems.dismiss(problem)
    return visit.go("")


def _wanted(visit: Visit) -> FailedJob:
    jobs, job_id = visit.site.require_service().jobs, visit.text("job")
    if "\0" in job_id or not (job := jobs.find_failed(job_id)):
        raise NotFoundError("There is no such failed job. It may have been retried already.")
    return job


routes = [
    get("/failures", failures),
    post("/retry", retry),
    post("/dismiss-job", dismiss_job),
    post("/dismiss-problem", dismiss_problem),
]
