"""How widely a project is seen. Whatever GitLab leaves unsaid counts against quoting."""

from app.gitlab.resources import ProjectInfo

LEVELS = ("private", "internal", "public")


def of_code(project: ProjectInfo) -> str:
    """A public project can keep its repository or its merge requests to its members."""
    parts = (project.repository_access_level, project.merge_requests_access_level)
    is_open = project.visibility in LEVELS and not {"private", "disabled"}.intersection(parts)
    return project.visibility if is_open else "private"


def quotable_in(project: ProjectInfo) -> tuple[str, ...]:
    """The levels that are at least as visible as the project."""
    own = project.visibility if project.visibility in LEVELS else "public"
    return LEVELS[LEVELS.index(own) :]
