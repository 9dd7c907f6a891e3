"""Watch the service, and mend its failed jobs."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from app.access.errors import ForbiddenError
from app.access.view import Stats
from app.jobs.queue import FailedJob
from app.routes.access import MAINTAINER, READER, RestoredView, TheView
from app.routes.errors import Refusal, refusals
from app.service import NotFoundError

router = APIRouter()


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Queued(BaseModel):
    job: str


@router.get("/health", responses={503: {"model": Refusal, "description": "The worker is silent"}})
async def check_health(request: Request) -> Health:
    """Fails while the worker is hung or gone, but not for GitLab, the model or the bucket."""
    request.app.state.service.check_worker()
    return Health()


@router.get("/stats", dependencies=READER, responses=refusals(401, 503))
def read_stats(view: RestoredView) -> Stats:
    """Count items, spaces and jobs, and give the state of the snapshots."""
    return view.stats()


@router.get(
    "/metrics",
    dependencies=READER,
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **refusals(401, 403, 503)},
)
def read_metrics(request: Request, view: TheView) -> Response:
    """Give the metrics in Prometheus's text format."""
    if not view.rights.everywhere:
        raise ForbiddenError(
            "The metrics cover every project, so they need a token of the service."
        )
    text = generate_latest(request.app.state.metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/openapi.json", dependencies=READER, include_in_schema=False)
def read_schema(request: Request) -> dict[str, Any]:
    schema: dict[str, Any] = request.app.openapi()
    return schema


@router.get("/jobs/failed", dependencies=READER, responses=refusals(401, 422, 503))
def list_failed_jobs(
    view: TheView,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[FailedJob]:
    """List the failed jobs, the latest first."""
    return view.jobs.failed(offset, limit)


@router.post(
    "/jobs/retry",
    status_code=202,
    dependencies=MAINTAINER,
    responses=refusals(401, 403, 404, 422, 503),
)
def retry_failed_jobs(
    view: TheView,
    job: Annotated[str | None, Query(pattern=r"^[^\x00]+$", description="Without it, all")] = None,
) -> list[Queued]:
    """Give a failed job, or each one, all its attempts again."""
    retried = view.jobs.retry(job)
    if job and not retried:
        raise NotFoundError(f"No failed job has the id {job!r}.")
    return [Queued(job=new_id) for new_id in retried]
