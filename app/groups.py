"""What an administrator designates for a GitLab group and its subgroups: `PRECEDENT_GROUPS`."""

import re
from collections import Counter
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

_PATH = re.compile(r"[\w.-]+(/[\w.-]+)*")


def _path(text: object) -> str:
    """Also takes a project's id."""
    path = str(text).strip().strip("/")
    if not (isinstance(text, str | int) and _PATH.fullmatch(path)):
        raise ValueError(f"{path[:80]!r} is not a path such as shop/backend")
    return path


GitLabPath = Annotated[str, BeforeValidator(_path)]


class GroupOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    settings: GitLabPath | None = None
    """The project whose `.precedent.yml` applies to the whole group, by path or id."""
    share_fixes: bool | None = None
    """Whether its projects cite each other's fixes and rules. Unset, as the group above."""


def _each_once(groups: dict[str, GroupOptions]) -> dict[str, GroupOptions]:
    for path, times in Counter(map(str.lower, groups)).items():
        if times > 1:
            raise ValueError(f"{path} is there twice")
    return groups


Groups = Annotated[dict[GitLabPath, GroupOptions], AfterValidator(_each_once)]


def paths_above(project_path: str) -> list[str]:
    """Of its group and the groups above that, nearest first."""
    parts = project_path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) - 1, 0, -1)]


def groups_of(project_path: str, groups: Groups) -> Groups:
    """Those that hold the project, outermost first. GitLab's paths ignore case."""
    holding = [path for path in groups if project_path.lower().startswith(f"{path.lower()}/")]
    return {path: groups[path] for path in sorted(holding, key=len)}


def sharing_group(project_path: str, groups: Groups) -> str | None:
    """The group within which the project shares fixes. A subgroup can stay out of its parent's."""
    found = None
    for path, options in groups_of(project_path, groups).items():
        if options.share_fixes is not None:
            found = (found or path) if options.share_fixes else None
    return found
