"""What the pages call a space, and the groups that the projects' paths name."""

from collections.abc import Mapping
from urllib.parse import urlencode

from app.groups import paths_above
from memory_engine.store.records import SHARED, group_and_visibility, is_group

_PROJECTS = {
    "private": "private projects",
    "internal": "private and internal projects",
    "public": "all projects",
}


def title_of(name: str, path: str | None = None) -> str:
    """`path` is that of its project or group."""
    if name == SHARED:
        return "Shared lessons"
    if is_group(name):
        group, visibility = group_and_visibility(name)
        return f"Lessons of {path or f'group {group}'} ({_PROJECTS[visibility]})"
    return path or (f"Project {name}" if name.isdecimal() else name)


def readers_of(name: str, path: str | None = None) -> str:
    """Who reads a space that holds only lessons, as in `every private project of shop`."""
    if name == SHARED:
        return "every project"
    group, visibility = group_and_visibility(name)
    kinds = {"private": "private ", "internal": "private or internal ", "public": ""}
    return f"every {kinds[visibility]}project of {path or f'group {group}'}"


def projects_in(titles: Mapping[str, str]) -> dict[str, str]:
    """Those of GitLab."""
    return {name: title for name, title in titles.items() if name.isdecimal()}


def groups_among(titles: Mapping[str, str]) -> list[str]:
    """Each is followed by its subgroups."""
    groups = {group for path in projects_in(titles).values() for group in paths_above(path)}
    return sorted(groups, key=lambda group: group.lower().split("/"))


def group_link(path: str) -> str:
    return f"./group?{urlencode({'group': path}, errors='replace')}"
