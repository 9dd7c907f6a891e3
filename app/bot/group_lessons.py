"""A group's lessons: which of them a project reads, and how a project's lesson becomes one.

A group has a space for each visibility, so that what came from private code stays with private
projects.
"""

from contextlib import suppress

from msgspec.structs import replace

from app.gitlab import visibility
from app.gitlab.errors import NoAccessError
from app.gitlab.group import Group
from app.gitlab.paths import is_within
from app.gitlab.project import Project
from app.groups import paths_above
from memory_engine import Glyph, Memory, PrecedentError, Space
from memory_engine.layers import holds, move_lesson
from memory_engine.sharing.siblings import Sibling
from memory_engine.store.records import GROUPS_MARK, group_and_visibility, group_space

_ANCESTORS_MARK = "ancestors"
_DAY = 86_400


def lessons_space(group: Group, memory: Memory) -> Space:
    """For what is taught to the group itself. No project in it is more visible."""
    return memory.space(group_space(group.id, group.info.visibility))


def follow_groups(project: Project, memory: Memory) -> None:
    """Note where the project now stands, and how visible it is."""
    space, levels = memory.space(str(project.id)), visibility.quotable_in(project.info)
    names = [
        group_space(group, level)
        for group in _ancestors(project, space, memory)
        for level in levels
    ]
    if names != (space.mark(GROUPS_MARK) or []):
        space.set_mark(GROUPS_MARK, names or None)


def _ancestors(project: Project, space: Space, memory: Memory) -> list[int]:
    """Nearest first. GitLab is asked after a move, and daily while it hides one of them."""
    namespace, today = project.info.namespace, space.clock() // _DAY
    if namespace.kind != "group":
        return []
    place, kept = f"{namespace.id} {project.path}", space.mark(_ANCESTORS_MARK) or {}
    if kept.get("place") == place and kept.get("day", today) == today:
        return list(kept["ids"])
    parent, *above = paths_above(project.path)
    found = {namespace.id: parent}
    for path in above:
        with suppress(NoAccessError):
            found[Group.find(project.gitlab, path).id] = path
    _rename_spaces(found, project.gitlab.url, memory)
    retry = {} if len(found) > len(above) else {"day": today}
    space.set_mark(_ANCESTORS_MARK, {"place": place, "ids": list(found), **retry})
    return list(found)


def _rename_spaces(paths: dict[int, str], gitlab_url: str, memory: Memory) -> None:
    existing = memory.revisions()
    for group_id, path in paths.items():
        for name in (group_space(group_id, level) for level in visibility.LEVELS):
            if name in existing:
                memory.space(name).describe(path, f"{gitlab_url}/groups/{path}")


def group_above(project: Project, path: str = "") -> Group:
    """The named one, or else the project's own."""
    if project.info.namespace.kind != "group":
        raise PrecedentError(f"{project.path} is in no group.")
    parent = project.path.rpartition("/")[0]
    if path and not is_within(parent, path):
        raise PrecedentError(f"{project.path} is not in a group {path}.")
    return Group.find(project.gitlab, path or parent)


def promote(lesson: Glyph, project: Project, group: Group, memory: Memory) -> Space:
    """Move it to the group, for those of its projects that are no more visible than this one."""
    space = memory.space(str(project.id))
    if lesson.kind != "lesson" or not holds(space, lesson.id):
        raise PrecedentError(f"{lesson.id} is not one of this project's own lessons.")
    if lesson.retired or space.standing(lesson.id).muted:
        raise PrecedentError(f"{lesson.id} is retired or muted.")
    follow_groups(project, memory)
    target = memory.space(group_space(group.id, visibility.of_code(project.info)))
    target.describe(group.path, group.url)
    named = Sibling(space.name, project.path, project.url).as_seen_from_outside(lesson)
    # Its links lead to glyphs that other projects can't see.
    move_lesson(replace(named, links=(), state="active"), space, target)
    return target


def reach_of(space: Space) -> str:
    """In words, which projects read a group's space."""
    _, level = group_and_visibility(space.name)
    kinds = {"private": "private ", "internal": "private and internal ", "public": ""}
    return f"the {kinds[level]}projects of {space.project}"
