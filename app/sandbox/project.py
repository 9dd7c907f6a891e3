"""A project, and what people do in it."""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from app.sandbox import payloads
from app.sandbox.accounts import Role, User
from app.sandbox.group import Group
from app.sandbox.hooks import Event, Hook, Json
from app.sandbox.merge_request import MergeRequest
from app.sandbox.pipelines import Pipeline
from app.sandbox.repository import Files, Repository, text

if TYPE_CHECKING:
    from app.sandbox.instance import Instance


class Project:
    def __init__(self, instance: Instance, path: str, default_branch: str) -> None:
        self.instance = instance
        self.id = next(instance.project_ids)
        self.path = path
        self.default_branch = default_branch
        self.repository = Repository(instance.folder / f"{self.id}.git", default_branch)
        self.protected = {default_branch}
        """Branch names, or patterns with `*`."""
        self.members: dict[int, Role] = {}
        self.inherited: dict[int, Role] = {}
        self.shared_with: dict[Group, Role] = {}
        """Invited groups, each with the highest role that its members get here."""
        self.merge_requests: list[MergeRequest] = []
        self.hooks: list[Hook] = []
        self.pipelines: list[Pipeline] = []
        self.statuses: list[Json] = []
        """Each commit status that was posted, oldest first."""
        self.settings: Json = {
            "only_allow_merge_if_pipeline_succeeds": True,
            "only_allow_merge_if_all_discussions_are_resolved": False,
            "allow_merge_on_skipped_pipeline": False,
            "builds_access_level": "enabled",
            "auto_devops_enabled": False,
            "ci_config_path": "",
        }

    @property
    def web_url(self) -> str:
        return f"{self.instance.url}/{self.path}"

    @property
    def group(self) -> Group | None:
        return next(reversed(self.instance.groups_above(self.path)), None)

    def role(self, user: User) -> Role:
        invited = [min(group.role(user), most) for group, most in self.shared_with.items()]
        return max(self.members.get(user.id, Role.NONE), self.inherited_role(user), *invited)

    def inherited_role(self, user: User) -> Role:
        role = self.inherited.get(user.id, Role.NONE)
        return max(role, self.group.role(user)) if self.group else role

    def protects(self, branch: str) -> bool:
        return any(fnmatchcase(branch, pattern) for pattern in self.protected)

    def head(self, branch: str | None = None) -> str:
        return self.repository.branches()[branch or self.default_branch]

    def read(self, path: str, ref: str | None = None) -> str | None:
        content = self.repository.read(ref or self.default_branch, path)
        return None if content is None else text(content)

    def clone(self, folder: Path) -> Path:
        """Make a developer's checkout, whose origin is this project's address."""
        self.repository.git("clone", "--quiet", ".", str(folder.resolve()))
        origin = ("remote", "set-url", "origin", f"{self.web_url}.git")
        self.repository.git("-C", str(folder.resolve()), *origin)
        return folder

    def create_branch(self, name: str, *, protected: bool = False) -> None:
        self.repository.move(name, self.head())
        if protected:
            self.protected.add(name)

    def commit(
        self, files: Files, message: str, branch: str | None = None, by: User | None = None
    ) -> str:
        """Push straight to a branch."""
        branch, by = branch or self.default_branch, by or self.instance.maintainer
        before = self.repository.resolve(branch)
        parents = [before] if before else []
        after = self.repository.commit(branch, parents, message, by, self.instance.now(), files)
        self.announce(payloads.push(self, branch, before, after, by))
        return after

    def open(
        self,
        title: str,
        files: Files,
        description: str = "",
        *,
        draft: bool = False,
        by: User | None = None,
        target: str | None = None,
        source: Project | None = None,
        branch: str | None = None,
    ) -> MergeRequest:
        """Commit the files to a new branch, here or in a fork, and ask to merge it."""
        by, target, source = (
            by or self.instance.author,
            target or self.default_branch,
            source or self,
        )
        branch = branch or f"change-{len(self.merge_requests) + 1}"
        source.repository.commit(branch, [self.head(target)], title, by, self.instance.now(), files)
        title = f"Draft: {title}" if draft else title
        return MergeRequest(self, source, branch, target, title, description, by).open()

    def fork(self, by: User | None = None) -> Project:
        """A private fork, which only its owner can read."""
        by = by or self.instance.stranger
        path = f"{by.username}/{self.path.rpartition('/')[2]}"
        fork = self.instance.create_project(path, default_branch=self.default_branch)
        fork.members = {by.id: Role.OWNER}
        fork.adopt(self.repository.folder, self.default_branch)
        return fork

    def move(self, path: str) -> None:
        """Rename or transfer it. It keeps its id, its own members and its own hooks."""
        self.instance.create_namespace(path)
        self.path = path

    def delete(self) -> None:
        """Its path is free again, but its id is never reused."""
        self.instance.projects.remove(self)

    def adopt(self, folder: Path, rev: str = "HEAD") -> None:
        """Start the default branch at a commit of another repository, which is only read."""
        self.repository.borrow(folder)
        commit = self.repository.git("-C", str(folder.resolve()), "rev-parse", "--verify", rev)
        self.repository.move(self.default_branch, text(commit).strip())

    def replay(self, commit: str) -> MergeRequest:
        """Open the merge request that, once merged, lands the adopted history's next commit."""
        landed = self.repository.show(commit)
        # From these words on, GitLab wrote the message, not the merge request's author.
        title, _, description = landed.message.partition("\nSee merge request ")[0].partition("\n")
        head = landed.parents[1] if len(landed.parents) > 1 else landed.id
        if head != landed.id and title.startswith("Merge ") and description.strip():
            title, _, description = description.strip().partition("\n")
        branch = f"change-{len(self.merge_requests) + 1}"
        self.repository.move(branch, head)
        request = MergeRequest(
            self,
            self,
            branch,
            self.default_branch,
            title,
            description.strip(),
            self.instance.author,
        )
        request.lands_as = landed.id
        return request.open()

    def add_hook(self, url: str, secret: str) -> Hook:
        hook = Hook.for_everything(next(self.instance.ids), url, secret)
        self.hooks.append(hook)
        return hook

    def announce(self, payload: Json) -> Event:
        event = Event(payload)
        self.instance.events.append(event)
        self.deliver(event)
        return event

    def deliver(self, event: Event) -> None:
        for hook in list(self.hooks):
            hook.deliver(event)
        if self.instance.tier == "premium":
            for group in self.instance.groups_above(self.path):
                for hook in list(group.hooks):
                    hook.deliver(event.for_group_hook(hook.id))
