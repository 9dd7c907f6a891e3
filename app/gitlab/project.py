"""A project: its files, branches and members."""

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Self

from app.gitlab.client import GitLab, encoded
from app.gitlab.errors import NoAccessError
from app.gitlab.ledger import Ledger
from app.gitlab.resources import Branch, Member, MergeRequestInfo, Named, ProjectInfo
from memory_engine import Space, TooLargeError
from memory_engine.code.paths import MAX_FILE_BYTES

DEVELOPER, MAINTAINER = 30, 40


def access_level(gitlab: GitLab, api: str, user: int) -> int:
    """The user's level in a project or a group, inherited or not. It is 0 for a stranger."""
    with suppress(NoAccessError):
        member = gitlab.get(Member, f"{api}/members/all/{user}")
        return member.access_level if member.state == "active" else 0
    return 0


class Project:
    """Made for one job, so that what it keeps of GitLab's answers stays fresh."""

    def __init__(self, gitlab: GitLab, info: ProjectInfo) -> None:
        self.gitlab = gitlab
        self.info = info
        self.id = info.id
        self.path = info.path_with_namespace
        self.url = info.web_url or f"{gitlab.url}/{self.path or f'projects/{info.id}'}"
        self.default_branch = info.default_branch
        self.api = f"/projects/{info.id}"
        self.ledger = Ledger()
        self._access: dict[int, int] = {}

    @classmethod
    def find(cls, gitlab: GitLab, id_or_path: int | str) -> Self:
        try:
            return cls(gitlab, gitlab.get(ProjectInfo, f"/projects/{encoded(id_or_path)}"))
        except NoAccessError as error:
            message = f"{gitlab.url} has no project {id_or_path} that GITLAB_TOKEN may see."
            raise NoAccessError(message, error.status) from None

    def keep_ledger(self, space: Space) -> None:
        """From now on, the token's account counts as the bot's own in this project."""
        self.ledger = Ledger(space)
        self.ledger.record_account(self.gitlab.bot)

    def read(self, ref: str, path: str) -> bytes | None:
        """None if the file is missing, refused or too large."""
        with suppress(NoAccessError, TooLargeError):
            return self.read_or_fail(ref, path)
        return None

    def read_or_fail(self, ref: str, path: str) -> bytes | None:
        """None only if GitLab says that there is no such file."""
        address = f"{self.api}/repository/files/{encoded(path)}/raw"
        try:
            return self.gitlab.download(address, MAX_FILE_BYTES, ref=ref)
        except NoAccessError as error:
            if error.status == 404 and "Project Not Found" not in str(error):
                return None
            raise

    def access(self, user: int) -> int:
        if user not in self._access:
            self._access[user] = access_level(self.gitlab, self.api, user)
        return self._access[user]

    def branch(self, name: str) -> Branch:
        return self.gitlab.get(Branch, f"{self.api}/repository/branches/{encoded(name)}")

    def teaches(self, branch: str) -> bool:
        """Whether merges into the branch are to be learned: anyone can merge into their own."""
        if branch == self.default_branch:
            return True
        with suppress(NoAccessError):
            return self.branch(branch).protected
        with suppress(NoAccessError):
            rules = self.gitlab.each(Named, f"{self.api}/protected_branches")
            return any(fnmatchcase(branch, rule.name) for rule in rules)
        return False

    def merge_requests(self, **query: object) -> Iterator[MergeRequestInfo]:
        """The most recently updated come first."""
        path = f"{self.api}/merge_requests"
        return self.gitlab.each(MergeRequestInfo, path, 100, order_by="updated_at", **query)
