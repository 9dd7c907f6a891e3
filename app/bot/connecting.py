"""What the service does when an administrator connects or disconnects a project or a group."""

from app.bot.catch_up import start_watching, watch_from
from app.bot.connections import Connections, GroupConnection
from app.bot.group_rounds import HOOK_MARK, reviewable
from app.bot.tasks import WarmStartTask
from app.gitlab.group import Group
from app.gitlab.paths import is_within
from app.gitlab.project import Project
from app.jobs.job import Task
from memory_engine import Memory


def connect_project(memory: Memory, project_id: int) -> bool:
    """Let its events count, even in a disconnected group. False if they would anyway."""
    connections, space = Connections(memory), memory.space(str(project_id))
    if connections.is_disconnected(project_id, space.project):
        watch_from(space, space.clock())
    elif all(group.connected for group in connections.groups()):
        return False
    connections.choose(project_id, "connected")
    return True


def connect_group(memory: Memory, group: Group, service_url: str, *, has_hook: bool) -> list[Task]:
    """Gives the warm starts. A repeat keeps out what was disconnected from the group since."""
    connections, now = Connections(memory), memory.clock()
    projects = [each for each in reviewable(group) if not left_out(connections, group, each)]
    if not is_connected(connections, group):
        _forget_disconnections(memory, group)
    for project in projects:
        space = memory.space(str(project.id))
        if connections.choice(project.id) == "disconnected-with-group":  # in another group
            watch_from(space, now)
            connections.choose(project.id, None)
        start_watching(project, space)
        space.set_mark(HOOK_MARK, None)
    earlier = connections.group(group.id)
    connections.save(
        GroupConnection(
            id=group.id,
            path=group.path,
            connected=True,
            since=earlier.since if earlier and earlier.connected else now,
            service_url=service_url,
            has_hook=has_hook,
        )
    )
    return [WarmStartTask(project=project.id, occasion=str(now)) for project in projects]


def disconnect_group(memory: Memory, group_id: int, path: str, listed: list[Project]) -> None:
    """Each project is noted by its id too, so that it stays disconnected when it is moved."""
    connections = Connections(memory)
    connections.save(GroupConnection(id=group_id, path=path, connected=False, since=memory.clock()))
    for inner in connections.groups():
        if is_within(inner.path, path) and inner.id != group_id:
            connections.remove(inner)
    project_ids = {project.id for project in listed}
    for name, known_path in memory.projects().items():
        if name.isdecimal() and is_within(known_path, path):
            project_ids.add(int(name))
    for project_id in project_ids:
        connections.choose(project_id, "disconnected-with-group")


def is_connected(connections: Connections, group: Group) -> bool:
    """By itself, or as part of a group above it."""
    nearest = connections.group(group.id) or connections.nearest(group.path)
    return nearest is not None and nearest.connected


def left_out(connections: Connections, group: Group, project: Project) -> str | None:
    """The project's path or its subgroup's, if that was disconnected from the connected group."""
    choice, nearest = connections.choice(project.id), connections.nearest(project.path)
    if choice == "connected" or not is_connected(connections, group):
        return None
    if choice == "disconnected":
        return project.path
    return nearest.path if nearest and not nearest.connected else None


def _forget_disconnections(memory: Memory, group: Group) -> None:
    connections = Connections(memory)
    for project in group.projects():
        if connections.is_disconnected(project.id, project.path):
            watch_from(memory.space(str(project.id)), memory.clock())
        connections.choose(project.id, None)
    for inner in connections.groups():
        if is_within(inner.path, group.path) and not inner.connected:
            connections.remove(inner)
