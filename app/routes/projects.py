"""A project's past, its settings, and its reviews that wait for an administrator."""

import time
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel

from app.bot.connections import Connections
from app.bot.held import Held, discard, held_reviews, why_not_held
from app.bot.tasks import OldFixesTask
from app.reviewer.config.in_force import InForce
from app.routes.access import ADMINISTRATOR, READER, RestoredService, TheService
from app.routes.decisions import release_if_possible
from app.routes.errors import refusals
from app.routes.operation import Queued
from app.routes.sharing import Promoted, promote_lesson
from app.service import NotFoundError
from memory_engine import PrecedentError

ProjectId = Annotated[int, Path(ge=1, lt=10**18, description="GitLab's id of the project")]
Iid = Annotated[int, Path(ge=1, lt=10**18, description="The merge request's number")]
LessonId = Annotated[
    str, Path(max_length=100, pattern=r"^[\w-]+$", description="Its id, or the start of it")
]
GroupPath = Annotated[
    str,
    Query(max_length=1000, pattern=r"^[\w./-]*$", description="Its path. Without it, the nearest"),
]
Last = Annotated[int, Query(ge=1, le=5_000, description="How many fixes")]

router = APIRouter(prefix="/projects/{project_id}", responses=refusals(401, 404, 422, 503))


@router.post("/warm-start", status_code=202, dependencies=ADMINISTRATOR, responses=refusals(403))
def start_warm_start(project_id: ProjectId, service: RestoredService) -> Queued:
    """Learn the project's code and its latest merged merge requests, behind live reviews."""
    from app.bot.connecting import connect_project

    if connect_project(service.memory, project_id):
        service.wait_until_saved()
    return Queued(job=service.warm_start(project_id))


@router.post("/lessons/{lesson}/promote", dependencies=ADMINISTRATOR, responses=refusals(400, 403))
def promote_to_group(
    project_id: ProjectId, lesson: LessonId, service: RestoredService, group: GroupPath = ""
) -> Promoted:
    """Move a lesson to a group above the project."""
    return promote_lesson(service, service.space(str(project_id)), lesson, group)


class Estimate(BaseModel):
    estimate: str


@router.get("/distil", dependencies=ADMINISTRATOR, responses=refusals(400, 403))
def estimate_distilling(project_id: ProjectId, last: Last, service: TheService) -> Estimate:
    """Estimate what rules for the project's latest fixes would cost."""
    from app.learner.estimate import USUAL_INPUT_TOKENS, estimate

    ledger = service.space(str(project_id))
    return Estimate(estimate=estimate([USUAL_INPUT_TOKENS] * last, service.settings, ledger))


@router.post("/distil", status_code=202, dependencies=ADMINISTRATOR, responses=refusals(400, 403))
def start_distilling(project_id: ProjectId, last: Last, service: TheService) -> Queued:
    """Have the model write rules for the project's latest fixes, within the daily cap."""
    if service.settings.provider == "none":
        raise PrecedentError("Writing rules needs a model. Set PRECEDENT_PROVIDER.")
    path = service.space(str(project_id)).project
    if Connections(service.memory).is_disconnected(project_id, path):
        raise PrecedentError("The project is disconnected. Run `precedent connect` first.")
    task = OldFixesTask(project=project_id, last=last, occasion=str(time.time()))
    return Queued(job=service.jobs.enqueue(task))


@router.get("/settings", dependencies=READER)
def read_settings(project_id: ProjectId, service: RestoredService) -> InForce:
    """Give each setting's value on the default branch, and where it comes from."""
    return service.settings_in_force(project_id)


@router.get("/held", dependencies=READER)
def list_held_reviews(project_id: ProjectId, service: RestoredService) -> list[Held]:
    """List the reviews that wait for an administrator."""
    return held_reviews(service.space(str(project_id)))


@router.post(
    "/held/{iid}/release", status_code=202, dependencies=ADMINISTRATOR, responses=refusals(403)
)
def release_held_review(project_id: ProjectId, iid: Iid, service: RestoredService) -> Queued:
    """Post a held review."""
    return Queued(job=release_if_possible(service, service.space(str(project_id)), iid))


@router.delete("/held/{iid}", status_code=204, dependencies=ADMINISTRATOR, responses=refusals(403))
def discard_held_review(project_id: ProjectId, iid: Iid, service: RestoredService) -> None:
    """Discard a held review, posting nothing more of it."""
    space = service.space(str(project_id))
    if not discard(space, iid, service.runs):
        raise NotFoundError(why_not_held(space, iid))
    service.wait_until_saved()
