"""Finding out how a project or a group stands with the service."""

from app.bot import catch_up, warm_start
from app.bot.connecting import is_connected, left_out
from app.bot.connection_status import GroupHook, GroupStatus, ProjectInGroup, ProjectStatus
from app.bot.connections import Connections
from app.gitlab.group import Group
from app.gitlab.project import DEVELOPER, MAINTAINER, Project
from app.settings import Settings
from memory_engine import Memory, Space


def project_status(memory: Memory, project: Project) -> ProjectStatus:
    connections = Connections(memory)
    return ProjectStatus(
        disconnected=connections.is_disconnected(project.id, project.path),
        group_hook=_group_hook(connections, project.path),
    )


def group_status(memory: Memory, group: Group, settings: Settings) -> GroupStatus:
    connections, projects = Connections(memory), []
    for project in group.projects(DEVELOPER):
        space = memory.space(str(project.id))
        is_disconnected = connections.is_disconnected(project.id, project.path)
        projects.append(
            ProjectInGroup(
                id=project.id,
                path=project.path,
                left_out=left_out(connections, group, project),
                watched=bool(space.mark(catch_up.MARK)) and not is_disconnected,
                warm_start="off" if settings.warm_start == 0 else warm_start_of(space),
            )
        )
    return GroupStatus(
        bot=group.gitlab.bot.username,
        connected=is_connected(connections, group),
        group_hook=None if group.info.is_unlicensed else _group_hook(connections, group.path),
        adds_hooks=group.access(group.gitlab.bot.id) >= MAINTAINER,
        catch_up_seconds=settings.catch_up_seconds,
        projects=projects,
    )


def _group_hook(connections: Connections, path: str) -> GroupHook | None:
    group = connections.with_hook(path)
    return GroupHook(group=group.path, service_url=group.service_url) if group else None


def warm_start_of(space: Space) -> str:
    left, listed = space.mark(warm_start.MARK), space.mark(warm_start.LISTED_MARK)
    if left is None:
        return "waiting"
    if not left:
        return "done"
    return f"{listed - len(left):,} of {listed:,}" if listed else "under way"
