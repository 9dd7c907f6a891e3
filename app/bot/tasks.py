"""What a job is asked to do. Pending tasks outlive an upgrade, so new fields need defaults."""

import hashlib
import json
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, TypeAdapter

from app.jobs.job import BACKGROUND, FOLLOW_UP, Task


class ProjectTask(Task):
    project: int
    occasion: str = ""
    """Tells apart tasks that are otherwise alike, because a key runs only once."""

    @property
    def key(self) -> str:
        fields = self.model_dump(exclude={"not_before"})
        digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
        names = [str(fields[name]) for name in ("kind", "project", "iid") if name in fields]
        return "-".join([*names, digest[:16]])

    @property
    def partition(self) -> str:
        return f"{self.project}:{self.model_dump()['kind']}"


class MergeRequestTask(ProjectTask):
    iid: int

    @property
    def partition(self) -> str:
        return f"{self.project}!{self.iid}"


class ReviewTask(MergeRequestTask):
    """Review the merge request as it is now, unless that has been done."""

    kind: Literal["review"] = "review"
    head: str = ""
    replaces: str = ""
    """The head before a push. While GitLab still shows it, the diff is not ready."""
    again: bool = False
    """Review even a head that has been reviewed, since memory may have learned more."""
    not_before: float = 0.0
    """Until then a further push may come."""

    @property
    def waits_for(self) -> str:
        """A review should know the fixes that were merged before it was asked for."""
        return f"merge-{self.project}-"


class RequeueTask(MergeRequestTask):
    """A timer, which asks again for a review that the model missed."""

    kind: Literal["requeue"] = "requeue"
    at: float

    @property
    def due(self) -> float:
        return self.at

    @property
    def partition(self) -> str:
        """Its own, so that pushes, commands and the merge do not wait for it."""
        return self.key


class ReleaseTask(MergeRequestTask):
    """Publish a held review that an administrator has released."""

    kind: Literal["release"] = "release"
    held_at: float
    """Which review it was, since a later one may have taken its place."""


class GateTask(MergeRequestTask):
    """See that the head pipeline carries the gate's status."""

    kind: Literal["gate"] = "gate"
    pipeline: int = 0
    """The one that an event announced, which GitLab may not yet show as the head."""

    @property
    def partition(self) -> str:
        """Its own: behind a review, the pipeline could pass before it was held."""
        return f"{self.project}!{self.iid}:gate"


class GateTimerTask(MergeRequestTask):
    """A timer, which looks for a new head pipeline where no event would announce it."""

    kind: Literal["gate-timer"] = "gate-timer"
    at: float

    @property
    def due(self) -> float:
        return self.at

    @property
    def partition(self) -> str:
        return self.key


class PipelineTask(ProjectTask):
    """Find the merge requests of a branch's pipeline, which its event does not name."""

    kind: Literal["pipeline"] = "pipeline"
    branch: str
    pipeline: int


class MergeTask(MergeRequestTask):
    """Learn what a merge request landed, and what became of its findings."""

    kind: Literal["merge"] = "merge"


class DistilTask(MergeRequestTask):
    """Draw lessons from a merged merge request and its members' threads."""

    priority: ClassVar[int] = FOLLOW_UP
    kind: Literal["distil"] = "distil"


class NoteTask(MergeRequestTask):
    """Answer a mention, or take in a reply to a finding."""

    kind: Literal["note"] = "note"
    note: int


class ThumbsDownTask(MergeRequestTask):
    """Take in a thumbs-down on a note, or its removal."""

    kind: Literal["thumbs-down"] = "thumbs-down"
    note: int
    user: int | None
    """None for a removal that catch-up found, as GitLab no longer says whose it was."""
    revoked: bool = False


class ScanTask(ProjectTask):
    """Bring the scanned code up to date with the default branch."""

    priority: ClassVar[int] = BACKGROUND
    kind: Literal["scan"] = "scan"
    merged: int | None = None
    """The merge request whose files to read if GitLab cannot say what else changed."""


class WarmStartTask(ProjectTask):
    """Learn the next few of a project's earlier merges."""

    priority: ClassVar[int] = BACKGROUND
    kind: Literal["warm-start"] = "warm-start"
    resume: bool = False
    """Only go on with a warm start that is under way."""


class OldFixesTask(ProjectTask):
    """Write rules for the next few of a project's earlier fixes."""

    priority: ClassVar[int] = BACKGROUND
    kind: Literal["old-fixes"] = "old-fixes"
    last: int = 0
    """Start anew with this many of the latest. With 0, go on with those that are left."""


class CatchUpTask(ProjectTask):
    """Ask GitLab what happened in a project since the last finished point."""

    priority: ClassVar[int] = FOLLOW_UP
    kind: Literal["catch-up"] = "catch-up"


class GroupTask(ProjectTask):
    """Ask GitLab for a connected group's projects, and pick up the new ones."""

    priority: ClassVar[int] = FOLLOW_UP
    kind: Literal["catch-up-group"] = "catch-up-group"
    project: int = 0
    """All groups take their turns as one project."""
    group: int

    @property
    def partition(self) -> str:
        return f"group:{self.group}"


_AnyTask = (
    ReviewTask
    | RequeueTask
    | ReleaseTask
    | GateTask
    | GateTimerTask
    | PipelineTask
    | MergeTask
    | DistilTask
    | NoteTask
    | ThumbsDownTask
    | ScanTask
    | WarmStartTask
    | OldFixesTask
    | CatchUpTask
    | GroupTask
)

_TASK: TypeAdapter[ProjectTask] = TypeAdapter(Annotated[_AnyTask, Field(discriminator="kind")])


def parse_task(fields: dict[str, Any]) -> ProjectTask:
    """The inverse of `task.model_dump()`."""
    return _TASK.validate_python(fields)
