"""The group hook that covers a project, for `doctor`."""

from contextlib import suppress
from functools import lru_cache

from app.gitlab.client import GitLab
from app.gitlab.errors import NoAccessError
from app.gitlab.group import Group
from app.gitlab.hooks import find_hook
from app.gitlab.project import Project
from app.gitlab.resources import Hook
from app.groups import paths_above


def hooks_above(project: Project, service_url: str | None) -> dict[str, Hook | None]:
    """By the path of each group above the project, innermost first, whose hooks can be told."""
    found: dict[str, Hook | None] = {}
    for path in paths_above(project.path):
        found |= _hook_of(project.gitlab, path, service_url)
    return found


@lru_cache(maxsize=1000)
def _hook_of(gitlab: GitLab, path: str, service_url: str | None) -> dict[str, Hook | None]:
    with suppress(NoAccessError):
        group = Group.find(gitlab, path)
        return {path: None if group.info.is_unlicensed else find_hook(group, service_url)}
    return {}
