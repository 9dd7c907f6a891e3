"""Whose fixes a project's review may cite. GitLab is asked each time, so a change holds at once."""

import logging

from app.bot.connections import Connections
from app.gitlab import visibility
from app.gitlab.errors import NoAccessError
from app.gitlab.group import Group
from app.gitlab.project import Project
from app.groups import Groups, sharing_group
from memory_engine import Memory, Space
from memory_engine.layers import with_siblings
from memory_engine.sharing.siblings import Sibling

MAX_SIBLINGS = 200

log = logging.getLogger(__name__)


def space_with_siblings(project: Project, memory: Memory, groups: Groups) -> Space:
    return with_siblings(memory.space(str(project.id)), _siblings(project, memory, groups))


def _siblings(project: Project, memory: Memory, groups: Groups) -> list[Sibling]:
    if not (path := sharing_group(project.path, groups)):
        return []
    try:
        group = Group.find(project.gitlab, path)
        listed = group.projects()
    except NoAccessError as error:
        log.warning("%s can't cite the fixes of its group: %s", project.path, error)
        return []
    levels, known = visibility.quotable_in(project.info), memory.revisions()
    others = [
        other
        for other in listed
        if other.id != project.id
        and str(other.id) in known
        and not group.why_passed_over(other)
        and sharing_group(other.path, groups) == path
        and visibility.of_code(other.info) in levels
    ]
    out = Connections(memory).disconnected({other.id: other.path for other in others})
    # The revision counts writes, so the busiest come first.
    others.sort(key=lambda other: -known[str(other.id)])
    siblings = [
        Sibling(str(other.id), other.path, other.url) for other in others if other.id not in out
    ]
    return siblings[:MAX_SIBLINGS]
