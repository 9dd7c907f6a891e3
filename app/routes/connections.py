"""Connecting and disconnecting. The hooks of today's projects are the command line's to make.

python-gitlab takes a while to import and few requests need it, so each route imports what uses it.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, HttpUrl

from app.access.view import View
from app.bot.connection_status import GroupStatus, ProjectStatus
from app.bot.connections import Connections
from app.gitlab.errors import NoAccessError
from app.routes.access import ADMINISTRATOR, RestoredView
from app.routes.errors import refusals
from app.routes.projects import ProjectId
from app.service import NotFoundError

if TYPE_CHECKING:
    from app.gitlab.group import Group

GroupPath = Annotated[
    str,
    Query(
        max_length=1000,
        pattern=r"^\w[\w./-]*$",
        description="The group's path in GitLab, such as shop/backend",
    ),
]

router = APIRouter(dependencies=ADMINISTRATOR, responses=refusals(401, 403, 404, 422, 503))


class GroupRequest(BaseModel):
    service_url: HttpUrl
    """What the hooks of later projects are to call, without `/webhook/gitlab`."""
    has_hook: bool = False
    """The group has a hook of its own, so its projects need none."""


@router.get("/groups/connection")
def read_group_connection(path: GroupPath, view: RestoredView) -> GroupStatus:
    """Say whether a group is connected, and which of its projects the bot can review."""
    from app.bot.connection_reports import group_status

    return group_status(view.memory, _group(view, path), view.settings)


@router.put("/groups/connection", status_code=204, responses=refusals(400))
def connect_group(path: GroupPath, asked: GroupRequest, view: RestoredView) -> None:
    """Watch and learn the projects of a group and its subgroups, and pick up later ones."""
    from app.bot import connecting

    group, url = _group(view, path), str(asked.service_url).rstrip("/")
    for task in connecting.connect_group(view.memory, group, url, has_hook=asked.has_hook):
        view.jobs.enqueue(task)
    view.wait_until_saved()


@router.delete("/groups/connection", status_code=204)
def disconnect_group(path: GroupPath, view: RestoredView) -> None:
    """Do nothing more for a group's projects. Their memory is kept."""
    from app.bot import connecting

    try:
        group = _group(view, path)
    except NotFoundError:
        # It was deleted, or the bot was taken out first.
        known = Connections(view.memory).nearest(path)
        if not (known and known.path.lower() == path.lower()):
            raise
        connecting.disconnect_group(view.memory, known.id, known.path, [])
    else:
        connecting.disconnect_group(view.memory, group.id, group.path, group.projects())
    view.wait_until_saved()


@router.get("/projects/{project_id}/connection")
def read_project_connection(project_id: ProjectId, view: RestoredView) -> ProjectStatus:
    """Say whether a project is disconnected, and whether a group's hook covers it."""
    from app.bot.connection_reports import project_status
    from app.gitlab.client import GitLab
    from app.gitlab.project import Project

    with suppress(NoAccessError):
        return project_status(view.memory, Project.find(GitLab(view.settings), project_id))
    raise NotFoundError(f"GitLab shows the bot no project {project_id}.")


@router.delete("/projects/{project_id}/connection", status_code=204)
def disconnect_project(project_id: ProjectId, view: RestoredView) -> None:
    """Do nothing more for a project, until its next warm start. Its memory is kept."""
    Connections(view.memory).choose(project_id, "disconnected")
    view.wait_until_saved()


def _group(view: View, path: str) -> "Group":
    from app.gitlab.client import GitLab
    from app.gitlab.group import Group

    gitlab = GitLab(view.settings)
    with suppress(NoAccessError):
        return Group.find(gitlab, path)
    raise NotFoundError(
        f"GitLab shows the service's account, {gitlab.bot.username}, no group {path}. "
        "Make it a member, under Manage > Members."
    )
