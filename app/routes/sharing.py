"""What a project shares with its group, for requests that come from no merge request."""

import logging
from typing import TYPE_CHECKING

from pydantic import BaseModel

from app.gitlab.errors import GitLabError, NoAccessError
from app.service import LOOKUP_SECONDS, NotFoundError, Service
from memory_engine import Space

if TYPE_CHECKING:
    from app.gitlab.project import Project

log = logging.getLogger(__name__)


class Promoted(BaseModel):
    lesson: str
    space: str
    applies_to: str


def promote_lesson(service: Service, space: Space, lesson_id: str, group_path: str) -> Promoted:
    """With no path, to the project's own group."""
    # python-gitlab takes a while to import, and few requests need it.
    from app.bot.group_lessons import group_above, promote, reach_of

    project, lesson = _project(service, space), space.find(lesson_id)
    target = promote(lesson, project, group_above(project, group_path), service.memory)
    service.wait_until_saved()
    return Promoted(lesson=lesson.id, space=target.name, applies_to=reach_of(target))


def citable(service: Service, space: Space) -> Space:
    """The space with its siblings, or alone if GitLab can't say now who they are."""
    groups = service.settings.groups
    if not (space.name.isdecimal() and any(each.share_fixes for each in groups.values())):
        return space
    from app.bot.siblings import space_with_siblings

    try:
        return space_with_siblings(_project(service, space), service.memory, groups)
    except (GitLabError, NotFoundError) as error:
        log.warning("A review went without the fixes of its group: %s", error)
        return space


def _project(service: Service, space: Space) -> "Project":
    from app.gitlab.client import GitLab
    from app.gitlab.project import Project

    try:
        return Project.find(GitLab(service.settings, timeout=LOOKUP_SECONDS), space.name)
    except NoAccessError as error:
        raise NotFoundError(str(error)) from None
