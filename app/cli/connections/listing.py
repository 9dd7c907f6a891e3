"""A group's projects, as both the caller's token and the service's see them."""

from app.bot.connection_status import GroupStatus
from app.cli.connections.results import FAILED, SKIPPED, Result
from app.gitlab.group import Group
from app.gitlab.project import Project
from app.gitlab.resources import ProjectInfo


def listed_projects(group: Group, status: GroupStatus) -> list[Project]:
    found = {project.id: project for project in group.projects(with_shared=True)}
    for each in status.projects:
        info = ProjectInfo(id=each.id, path_with_namespace=each.path)
        found.setdefault(each.id, Project(group.gitlab, info))
    return sorted(found.values(), key=lambda project: project.path.lower())


def why_not(project: Project, group: Group, status: GroupStatus) -> Result | None:
    """Why the service does not review the project as part of the group, if so."""
    if reason := group.why_passed_over(project):
        return Result(project.path, SKIPPED, reason)
    known = next((each for each in status.projects if each.id == project.id), None)
    if not known:
        note = f"The service's account, {status.bot}, needs the Developer role there."
        return Result(project.path, FAILED, note)
    if known.left_out:
        note = f"It was disconnected. `precedent connect {known.left_out}` brings it back."
        return Result(project.path, SKIPPED, note)
    return None


def later_projects(status: GroupStatus, *, has_hook: bool) -> tuple[bool, str]:
    """Whether a project that comes later is served as well as the others, and how it is."""
    if has_hook:
        return True, "The group hook covers projects that are created or moved in later."
    if not status.catch_up_seconds:
        return False, "Later projects are not picked up, as PRECEDENT_CATCH_UP_SECONDS is 0."
    often = f"The service looks for later projects every {status.catch_up_seconds:g} s"
    if status.adds_hooks:
        return True, f"{often}, and gives each a hook."
    return False, (
        f"{often}. It can give them a hook only if {status.bot} is a Maintainer of the group. "
        "Otherwise their reviews wait as long, until you run `connect` again."
    )
