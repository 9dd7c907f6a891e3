"""A merge request, and what people do to it."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Self

from app.sandbox import markup, payloads, positions
from app.sandbox.accounts import User
from app.sandbox.diffs import Version
from app.sandbox.hooks import Event, Json
from app.sandbox.notes import Note, Thread
from app.sandbox.pipelines import Pipeline, PipelineKind
from app.sandbox.repository import Files

if TYPE_CHECKING:
    from app.sandbox.project import Project

MergeMethod = Literal["merge", "squash", "fast-forward", "rebase", "rebase-squash"]
"""The last two are fast-forwards with automatic rebase, whose commits GitLab does not name."""

_PIPELINE_REFS = {"merge-request": "head", "merged-results": "merge", "merge-train": "train"}


class MergeRequest:
    event: Event
    """The latest event about the merge request itself."""

    def __init__(
        self,
        project: Project,
        source: Project,
        source_branch: str,
        target_branch: str,
        title: str,
        description: str,
        author: User,
    ) -> None:
        self.project, self.source, self.instance = project, source, project.instance
        self.id, self.iid = next(self.instance.ids), len(project.merge_requests) + 1
        self.source_branch, self.target_branch = source_branch, target_branch
        self.title, self.description, self.author = title, description, author
        self.state = "opened"
        self.labels: list[str] = []
        self.created_at = self.updated_at = self.instance.now()
        self.merged_at: datetime | None = None
        self.merged_by: User | None = None
        self.merge_commit: str | None = None
        self.squash_commit: str | None = None
        self.landed: str | None = None
        self.lands_as: str | None = None
        """The commit that merging must land, when history is replayed."""
        self.versions: list[Version] = []
        self.reads_until_ready = 0
        self.discussions: list[Thread] = []

    @property
    def web_url(self) -> str:
        return f"{self.project.web_url}/-/merge_requests/{self.iid}"

    @property
    def draft(self) -> bool:
        return self.title.startswith("Draft:")

    @property
    def head(self) -> str:
        return self.versions[-1].head

    @property
    def head_pipeline(self) -> Pipeline | None:
        """Until a new head has a pipeline, this is still that of an earlier head."""
        own = [p for p in (*self.project.pipelines, *self.source.pipelines) if p.request is self]
        of_branch = [p for p in self.source.pipelines if p.ref == self.source_branch]
        for version in reversed(self.versions):
            for rank in (own, of_branch):
                if found := [pipeline for pipeline in rank if pipeline.head == version.head]:
                    return max(found, key=lambda pipeline: pipeline.id)
        return None

    @property
    def may_merge(self) -> bool:
        """Whether the project's merge checks pass."""
        settings, pipeline = self.project.settings, self.head_pipeline
        if self.state != "opened" or self.draft:
            return False
        has_open_thread = any(each.resolvable and not each.resolved for each in self.discussions)
        if has_open_thread and settings["only_allow_merge_if_all_discussions_are_resolved"]:
            return False
        if not settings["only_allow_merge_if_pipeline_succeeds"]:
            return True
        if not pipeline or pipeline.head != self.head:
            return False
        may_skip = settings["allow_merge_on_skipped_pipeline"]
        return pipeline.status == "success" or (pipeline.status == "skipped" and may_skip)

    @property
    def ready_versions(self) -> list[Version]:
        return self.versions[:-1] if self.reads_until_ready else self.versions

    @property
    def threads(self) -> list[Thread]:
        """The threads on the diff."""
        return [thread for thread in self.discussions if thread.position]

    @property
    def comments(self) -> list[Note]:
        """The notes that start a discussion outside the diff."""
        firsts = (thread.notes[0] for thread in self.discussions if not thread.position)
        return [note for note in firsts if not note.system]

    @property
    def notes(self) -> list[Note]:
        """Everything that anyone wrote, oldest first."""
        notes = (note for thread in self.discussions for note in thread.notes if not note.system)
        return sorted(notes, key=lambda note: note.id)

    def open(self) -> Self:
        self._add_version()
        self.project.merge_requests.append(self)
        self.announce("open", self.author)
        return self

    def push(self, files: Files, message: str = "Address review", *, ready: bool = False) -> str:
        commit = self.source.repository.commit(
            self.source_branch, [self.head], message, self.author, self.instance.now(), files
        )
        return self.force_push(commit, ready=ready)

    def force_push(self, commit: str, *, ready: bool = False) -> str:
        before = self.head
        self.source.repository.move(self.source_branch, commit)
        self._add_version()
        Thread(self).add("added 1 commit", self.author, system=True)
        changes = self._change(title=self.title.removeprefix("Draft: ")) if ready else {}
        self.announce("update", self.author, changes, oldrev=before)
        return self.head

    def run_pipeline(
        self,
        kind: PipelineKind = "merge-request",
        tests: str | None = "success",
        project: Project | None = None,
    ) -> Pipeline:
        """It runs in the source project, unless given another. `[skip ci]` leaves no `tests`."""
        project, sha = project or self.source, self.head
        if kind in ("merged-results", "merge-train"):
            scratch = f"pipeline-{next(self.instance.ids)}"
            sha = self._land("merge", self.project.head(self.target_branch), self.author, scratch)
            self.project.repository.git("branch", "-D", scratch)
        if kind in _PIPELINE_REFS:
            ref = f"refs/merge-requests/{self.iid}/{_PIPELINE_REFS[kind]}"
            pipeline = Pipeline(project, kind, ref, sha, self.head, self)
        else:
            pipeline = Pipeline(project, kind, self.source_branch, sha, self.head)
        pipeline.jobs = {"test": tests} if tests else {}
        pipeline.announce()
        return pipeline

    def ready(self) -> None:
        self.edit(title=self.title.removeprefix("Draft: "))

    def edit(self, **fields: Any) -> None:
        """Change `title`, `description`, `target_branch` or `labels`."""
        changes = self._change(**fields)
        if "target_branch" in changes:
            self._add_version()
        self.announce("update", self.author, changes)

    def close(self) -> None:
        self.state = "closed"
        self.announce("close", self.author)

    def reopen(self) -> None:
        self.state = "opened"
        self.announce("reopen", self.author)

    def merge(self, method: MergeMethod = "merge", by: User | None = None) -> str:
        by, before = by or self.instance.maintainer, self.project.head(self.target_branch)
        landed = self.lands_as or self._land(method, before, by, self.target_branch)
        self.project.repository.move(self.target_branch, landed)
        if method == "squash":
            self.squash_commit = landed
        elif landed != self.head and not method.startswith("rebase"):
            self.merge_commit = landed
        self.landed = landed
        self.versions, self.reads_until_ready = self.versions[-1:], 0
        self.merged_by, self.merged_at, self.state = by, self.instance.now(), "merged"
        self.announce("merge", by)
        self.project.announce(payloads.push(self.project, self.target_branch, before, landed, by))
        return landed

    def comment(
        self,
        body: str,
        by: User | None = None,
        path: str | None = None,
        line: int = 1,
        side: Literal["new", "old"] = "new",
    ) -> Thread:
        position = positions.locate(self.versions[-1], path, line, side) if path else None
        if path and not position:
            raise ValueError(f"{path}:{line} is not in the diff")
        thread = Thread(self, position, resolvable=bool(position))
        thread.add(body, by or self.instance.maintainer)
        return thread

    def apply_suggestion(self, thread: Thread) -> str:
        (suggestion,) = markup.suggestions(thread.body)
        position = thread.position or {}
        if not position.get("new_line") or position["head_sha"] != self.head:
            raise ValueError("A suggestion applies only to a line that the head still has")
        path, line = position["new_path"], position["new_line"]
        lines = (self.project.read(path, self.head) or "").split("\n")
        first = max(line - 1 - suggestion.above, 0)
        lines[first : line + suggestion.below] = suggestion.code.split("\n")[:-1]
        head = self.push({path: "\n".join(lines)}, "Apply 1 suggestion(s) to 1 file(s)")
        thread.resolve(self.author)
        return head

    def announce(self, action: str, by: User, changes: Json | None = None, **more: str) -> None:
        self.updated_at = self.instance.now()
        payload = payloads.merge_request(self, by, changes or {}, action=action, **more)
        self.event = self.project.announce(payload)

    def _change(self, **fields: Any) -> Json:
        names = [*fields] if self.instance.legacy else [*fields, "draft"]
        before = {name: getattr(self, name) for name in names}
        vars(self).update(fields)
        return {
            name: {"previous": value, "current": getattr(self, name)}
            for name, value in before.items()
            if value != getattr(self, name)
        }

    def _add_version(self) -> None:
        repository, start = self.project.repository, self.project.head(self.target_branch)
        head, ref = self.source.head(self.source_branch), f"refs/merge-requests/{self.iid}/head"
        if self.source is not self.project:
            repository.git("fetch", str(self.source.repository.folder), self.source_branch)
        repository.git("update-ref", ref, head)
        base = repository.merge_base(start, head)
        version = Version(
            next(self.instance.ids), repository, base, start, head, self.instance.now()
        )
        self.reads_until_ready = self.instance.diff_delay
        self.versions.append(version)
        for thread in self.threads:
            thread.follow(version)

    def _land(self, method: MergeMethod, target: str, by: User, branch: str) -> str:
        repository, now = self.project.repository, self.instance.now()
        if method == "rebase":
            return repository.rebase(branch, self.head, target, by, now)
        if method == "fast-forward":
            if repository.merge_base(target, self.head) != target:
                raise ValueError("The branch must be rebased before a fast-forward")
            return self.head
        parents, message = [target], self.title
        if method == "merge":
            parents.append(self.head)
            message = (
                f"Merge branch '{self.source_branch}' into '{self.target_branch}'\n\n"
                f"{self.title}\n\nSee merge request {self.project.path}!{self.iid}"
            )
        tree = repository.merged_tree(target, self.head)
        return repository.commit(branch, parents, message, by, now, tree=tree)
