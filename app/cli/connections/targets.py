"""From what was typed to a project or a group."""

from contextlib import suppress

from app.gitlab.client import GitLab
from app.gitlab.errors import NoAccessError
from app.gitlab.group import Group
from app.gitlab.project import Project
from memory_engine import PrecedentError


def path_of(name: str, gitlab_url: str) -> str:
    path = name.strip().removeprefix(f"{gitlab_url}/").partition("/-/")[0]
    if "://" in path:
        raise PrecedentError(f"{name} is not on {gitlab_url}. Set GITLAB_URL.")
    # GitLab reserves the name `groups`, with which the address of a group's page may start.
    path = path.partition("?")[0].strip("/").removeprefix("groups/").removesuffix(".git")
    if not path.strip("."):
        raise PrecedentError(f"`{name}` names no project or group.")
    return path


def find_target(gitlab: GitLab, path: str) -> Project | Group:
    """A number is always a project's id, since a group can have the same."""
    try:
        return Project.find(gitlab, path)
    except NoAccessError as error:
        if path.isdecimal():
            raise NoAccessError(f"{error} Name a group by its path.", error.status) from None
        with suppress(NoAccessError):
            return Group.find(gitlab, path)
        raise NoAccessError(f"{error} Nor does it see such a group.", error.status) from None
