"""Picking up the projects that came into a connected group since the last round."""

import logging
from contextlib import suppress

from app.bot import catch_up
from app.bot.connections import Connections, GroupConnection
from app.bot.context import Context
from app.bot.tasks import CatchUpTask, GroupTask
from app.gitlab.errors import GitLabError, NoAccessError, UnavailableError
from app.gitlab.group import Group
from app.gitlab.hooks import ROUTE, find_hook, remove_hooks, write_hook
from app.gitlab.paths import is_within
from app.gitlab.project import DEVELOPER, MAINTAINER, Project
from app.jobs.job import Task
from memory_engine import Memory

HOOK_MARK = "hooked"
"""The project's hook has been seen, so later rounds need not ask for it."""
LOOK_BACK_SECONDS = 86_400
"""A new project's first merge requests may precede its hook, by longer if the service was down."""

log = logging.getLogger(__name__)


def group_tasks(memory: Memory, now: float) -> list[Task]:
    connected = (group for group in Connections(memory).groups() if group.connected)
    return [GroupTask(group=group.id, occasion=str(now)) for group in connected]


def reviewable(group: Group, role: int = DEVELOPER) -> list[Project]:
    return [project for project in group.projects(role) if not group.why_passed_over(project)]


def on_group(task: GroupTask, context: Context) -> list[Task]:
    """Gives each new project's first catch-up, which begins its warm start."""
    connections = Connections(context.memory)
    connection = connections.group(task.group)
    if not (connection and connection.connected):
        return []
    try:
        group = Group.find(context.gitlab, task.group)
    except NoAccessError:
        log.warning("The bot no longer sees the connected group %s.", connection.path)
        return []
    _follow_changes(connections, connection, group)
    projects = [each for each in reviewable(group) if _belongs(connections, group, each)]
    new = [each for each in projects if _watch(each, connection, context.memory)]
    if not connections.with_hook(group.path):
        _add_hooks(group, projects, connection.service_url, context)
    return [CatchUpTask(project=project.id, occasion=task.occasion) for project in new]


def _follow_changes(connections: Connections, connection: GroupConnection, group: Group) -> None:
    """Groups are renamed and transferred, and a licence that runs out silences their hooks."""
    for inner in connections.groups():
        if is_within(inner.path, connection.path) and inner.id != group.id:
            with suppress(NoAccessError):
                connections.amend(inner.id, path=Group.find(group.gitlab, inner.id).path)
    connections.amend(group.id, path=group.path)
    if group.info.is_unlicensed:
        connections.amend(group.id, has_hook=False)


def _belongs(connections: Connections, group: Group, project: Project) -> bool:
    """A subgroup that was connected by itself has rounds of its own."""
    nearest = connections.nearest(project.path)
    if not (nearest and nearest.connected and nearest.id == group.id):
        return False
    return connections.choice(project.id) != "disconnected"


def _watch(project: Project, connection: GroupConnection, memory: Memory) -> bool:
    """False if it is watched already."""
    connections, space = Connections(memory), memory.space(str(project.id))
    if space.mark(catch_up.MARK) and not connections.is_disconnected(project.id, project.path):
        return False
    log.info("Picking up %s, which is new in %s.", project.path, connection.path)
    catch_up.start_watching(project, space)
    catch_up.watch_from(space, max(connection.since, space.clock() - LOOK_BACK_SECONDS))
    space.set_mark(HOOK_MARK, None)
    connections.choose(project.id, None)
    return True


def _add_hooks(group: Group, projects: list[Project], service_url: str, context: Context) -> None:
    """Where the bot is no Maintainer, catch-up alone brings the project's events."""
    memory, secret = context.memory, context.settings.gitlab_webhook_secret
    unseen = {each.id for each in projects if not memory.space(str(each.id)).mark(HOOK_MARK)}
    if not (unseen and secret):
        return
    for project in reviewable(group, MAINTAINER):
        if project.id not in unseen:
            continue
        context.gitlab.leave_headroom()
        try:
            _add_hook(project, service_url, secret.get_secret_value(), memory)
        except GitLabError as error:
            if isinstance(error, UnavailableError) and error.status != 500:
                raise
            log.warning("%s got no hook: %s", project.path, error)


def _add_hook(project: Project, service_url: str, secret: str, memory: Memory) -> None:
    hook = find_hook(project, service_url)
    # One of the same name may be another service's, which is not this one's to take over.
    if not (hook and hook.url == service_url + ROUTE):
        write_hook(project, service_url, secret)
        # `disconnect` may have come by since the round began.
        if Connections(memory).is_disconnected(project.id, project.path):
            remove_hooks(project, service_url)
            return
    memory.space(str(project.id)).set_mark(HOOK_MARK, True)
