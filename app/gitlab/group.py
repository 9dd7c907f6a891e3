"""A group: its subgroups, and the projects of them all."""

from collections.abc import Iterator
from typing import Self

from app.gitlab.client import GitLab, encoded
from app.gitlab.errors import NoAccessError
from app.gitlab.paths import is_within
from app.gitlab.project import Project, access_level
from app.gitlab.resources import GroupInfo, ProjectInfo


class Group:
    def __init__(self, gitlab: GitLab, info: GroupInfo) -> None:
        self.gitlab = gitlab
        self.info = info
        self.id = info.id
        self.path = info.full_path
        self.url = f"{gitlab.url}/groups/{self.path}"
        self.api = f"/groups/{info.id}"

    @classmethod
    def find(cls, gitlab: GitLab, id_or_path: int | str) -> Self:
        try:
            info = gitlab.get(GroupInfo, f"/groups/{encoded(id_or_path)}", with_projects=False)
        except NoAccessError as error:
            message = f"{gitlab.url} has no group {id_or_path} that GITLAB_TOKEN may see."
            raise NoAccessError(message, error.status) from None
        return cls(gitlab, info)

    def access(self, user: int) -> int:
        return access_level(self.gitlab, self.api, user)

    def subgroups(self) -> Iterator["Group"]:
        for info in self.gitlab.each(GroupInfo, f"{self.api}/descendant_groups"):
            yield Group(self.gitlab, info)

    def projects(self, role: int | None = None, *, with_shared: bool = False) -> list[Project]:
        """By path. With `role`, only those in which the token has at least that."""
        query: dict[str, object] = {"include_subgroups": True, "with_shared": with_shared}
        if role:
            query["min_access_level"] = role
        # In this order, a project that is created meanwhile shifts no page.
        listed = self.gitlab.each(
            ProjectInfo, f"{self.api}/projects", order_by="id", sort="asc", **query
        )
        found = {info.id: Project(self.gitlab, info) for info in listed}
        return sorted(found.values(), key=lambda project: project.path.lower())

    def why_passed_over(self, project: Project) -> str:
        """Why a listed project is not one to review as part of the group. Empty if it is."""
        if not is_within(project.path, self.path):
            return "It is only shared into the group."
        if project.info.marked_for_deletion_on:
            return "It is about to be deleted."
        if project.info.archived:
            return "It is archived."
        return ""
