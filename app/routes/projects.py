"""A project's past, its settings, and its reviews that are held."""

import time
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query
from pydantic import BaseModel

from app.access.rights import Level
from app.access.view import Promoted
from app.bot.connections import Connections
from app.bot.held import Held, discard, held_reviews, why_not_held
from app.bot.tasks import OldFixesTask
from app.reviewer.config.in_force import InForce
from app.routes.access import RestoredView, TheView
from app.routes.decisions import release_if_possible
from app.routes.errors import refusals
from app.routes.operation import Queued
from app.service import NotFoundError
from memory_engine import PrecedentError, Space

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


def _seen(project_id: ProjectId, view: RestoredView) -> Space:
    return view.space(str(project_id))


Seen = Annotated[Space, Depends(_seen)]


def _governed(space: Seen, view: TheView) -> Space:
    view.rights.require(Level.MAINTAINER, space.name)
    return space


Governed = Annotated[Space, Depends(_governed)]


@router.post("/warm-start", status_code=202, responses=refusals(403))
def start_warm_start(space: Governed, view: TheView) -> Queued:
    """Learn the project's code and its latest merged merge requests, behind live reviews."""
    return Queued(job=view.warm_start(space))


@router.post("/lessons/{lesson}/promote", responses=refusals(400, 403))
def promote_to_group(
    space: Governed, lesson: LessonId, view: TheView, group: GroupPath = ""
) -> Promoted:
    """Move a lesson to a group above the project."""
    return view.promote(space, lesson, group)


class Estimate(BaseModel):
    estimate: str


@router.get("/distil", responses=refusals(400, 403))
def estimate_distilling(space: Governed, last: Last, view: TheView) -> Estimate:
    """Estimate what rules for the project's latest fixes would cost."""
    from app.learner.estimate import USUAL_INPUT_TOKENS, estimate

    return Estimate(estimate=estimate([USUAL_INPUT_TOKENS] * last, view.settings, space))


@router.post("/distil", status_code=202, responses=refusals(400, 403))
def start_distilling(space: Governed, last: Last, view: TheView) -> Queued:
    """Have the model write rules for the project's latest fixes, within the daily cap."""
    if view.settings.provider == "none":
        raise PrecedentError("Writing rules needs a model. Set PRECEDENT_PROVIDER.")
    project_id = int(space.name)
    if Connections(view.memory).is_disconnected(project_id, space.project):
        raise PrecedentError("The project is disconnected. Run `precedent connect` first.")
    task = OldFixesTask(project=project_id, last=last, occasion=str(time.time()))
    return Queued(job=view.jobs.enqueue(task))


@router.get("/settings")
def read_settings(space: Seen, view: TheView) -> InForce:
    """Give each setting's value on the default branch, and where it comes from."""
    return view.settings_in_force(space)


@router.get("/held")
def list_held_reviews(space: Seen, view: TheView) -> list[Held]:
    """List the reviews that wait for a Maintainer or an administrator."""
    held = held_reviews(space)
    return view.as_released(space, held) or held


@router.post("/held/{iid}/release", status_code=202, responses=refusals(403))
def release_held_review(space: Governed, iid: Iid, view: TheView) -> Queued:
    """Post a held review."""
    return Queued(job=release_if_possible(view, space, iid))


@router.delete("/held/{iid}", status_code=204, responses=refusals(403))
def discard_held_review(space: Governed, iid: Iid, view: TheView) -> None:
    """Discard a held review, posting nothing more of it."""
    if not discard(space, iid, view.runs):
        raise NotFoundError(why_not_held(space, iid))
    view.wait_until_saved()
