"""What GitLab says of a person, asked with their own token."""

import logging
from contextlib import suppress
from dataclasses import dataclass

from app.access.errors import UnknownTokenError
from app.access.rights import Level
from app.bot.group_lessons import follow_groups
from app.gitlab.client import GitLab
from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.project import Project
from app.gitlab.resources import GroupInfo, ProjectInfo, User
from app.gitlab.visibility import LEVELS
from app.service import LOOKUP_SECONDS, NotReadyError
from app.settings import Settings
from memory_engine import Memory
from memory_engine.store.records import GROUPS_MARK, groups_in

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Memberships:
    """It holds no token."""

    user: User
    levels: dict[int, Level]
    """By project id. A public project is there only for its members."""
    paths: dict[int, str]
    maintained_groups: dict[int, str]
    with_bot: set[int]
    """Projects that have no memory yet, but of which the bot is a Developer."""


def ask_gitlab(token: str, settings: Settings, memory: Memory) -> Memberships:
    """GitLab's own words are not passed on, since they answer a request that held the token."""
    gitlab = GitLab(settings, timeout=LOOKUP_SECONDS, bearer=token)
    bot = GitLab(settings, timeout=LOOKUP_SECONDS)
    levels, paths = {}, {}
    try:
        user = gitlab.get(User, "/user")
        # A project's `permissions` leave out the roles that come through an invited group.
        for level in (Level.REPORTER, Level.DEVELOPER, Level.MAINTAINER):
            for project in _projects(gitlab, level):
                levels[project.id], paths[project.id] = level, project.path_with_namespace
        groups = _maintained_groups(gitlab) if Level.MAINTAINER in levels.values() else {}
        opened_up = _opened_up(paths, gitlab, memory)
    except GitLabError as error:
        if error.status in (401, 403):
            raise UnknownTokenError(
                "That token is not this service's, and GitLab refuses it. A GitLab token must be"
                " current, and have the scope read_api or api."
            ) from None
        raise _unconfirmed(error) from None
    try:
        _follow(_moved(paths, memory) | opened_up, bot, memory)
    except GitLabError as error:
        raise _unconfirmed(error) from None
    return Memberships(user, levels, paths, groups, _with_bot(paths, bot, memory))


def _projects(gitlab: GitLab, level: Level, **only: str) -> list[ProjectInfo]:
    query = {"membership": "true", "min_access_level": int(level), "simple": "true", **only}
    return list(gitlab.each(ProjectInfo, "/projects", order_by="id", sort="asc", **query))


def _maintained_groups(gitlab: GitLab) -> dict[int, str]:
    with suppress(NoAccessError):
        found = gitlab.each(GroupInfo, "/groups", min_access_level=int(Level.MAINTAINER))
        return {group.id: group.full_path for group in found}
    return {}


def _moved(paths: dict[int, str], memory: Memory) -> set[int]:
    known = memory.projects()
    return {each for each, path in paths.items() if known.get(str(each), path) != path}


def _opened_up(paths: dict[int, str], gitlab: GitLab, memory: Memory) -> set[int]:
    """Those that have become more visible than the group lessons which they read."""
    known, found = memory.revisions(), set()
    reads = {
        each: known.keys() & groups_in(memory.space(str(each)).mark(GROUPS_MARK))
        for each in paths
        if str(each) in known
    }
    for place, level in enumerate(LEVELS[1:], 1):
        below = LEVELS[:place]
        at_risk = {each for each in reads if any(name.endswith(below) for name in reads[each])}
        if at_risk:
            # A simple listing need not say how visible each project is, but it can be filtered.
            listed = _projects(gitlab, Level.REPORTER, visibility=level)
            found |= at_risk.intersection(project.id for project in listed)
    return found


def _follow(changed: set[int], bot: GitLab, memory: Memory) -> None:
    """A project's new members must not read the group lessons that it has left behind."""
    for project_id in changed:
        space = memory.space(str(project_id))
        try:
            project = Project.find(bot, project_id)
        except NoAccessError:
            space.set_mark(GROUPS_MARK, None)
        else:
            follow_groups(project, memory)
            space.describe(project.path, project.url)


def _with_bot(paths: dict[int, str], bot: GitLab, memory: Memory) -> set[int]:
    known = memory.revisions()
    new = {project_id for project_id in paths if str(project_id) not in known}
    try:
        return new and new & {project.id for project in _projects(bot, Level.DEVELOPER)}
    except GitLabError as error:
        log.warning("The bot's projects could not be listed: %s", error)
        return set()


def _unconfirmed(error: GitLabError) -> NotReadyError:
    cause = f"answered {error.status}" if error.status else "gave no usable answer"
    return NotReadyError(f"Your access could not be confirmed, as GitLab {cause}. Try again soon.")
