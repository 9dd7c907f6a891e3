"""Pipelines, and the states through which their jobs and commit statuses go."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from app.sandbox import payloads

if TYPE_CHECKING:
    from app.sandbox.merge_request import MergeRequest
    from app.sandbox.project import Project

PipelineKind = Literal["branch", "merge-request", "merged-results", "merge-train", "external"]

_SOURCES = {"branch": "push", "external": "external"}
_REFUSED_MOVES = {
    "pending": ("pending", "skipped"),
    "running": ("pending", "running", "skipped"),
}
_PRECEDENCE = ("running", "pending", "failed", "canceled", "success")


@dataclass(eq=False)
class Pipeline:
    project: Project
    kind: PipelineKind
    ref: str
    sha: str
    head: str
    """The source branch's commit. For merged results and trains, `sha` is a merge of it."""
    request: MergeRequest | None = None
    """A branch's pipeline knows no merge request."""
    jobs: dict[str, str] = field(default_factory=dict)
    """The latest state of each job and commit status, by name."""

    def __post_init__(self) -> None:
        self.id = next(self.project.instance.ids)
        self.project.pipelines.append(self)

    @property
    def source(self) -> str:
        return _SOURCES.get(self.kind, "merge_request_event")

    @property
    def status(self) -> str:
        return next((state for state in _PRECEDENCE if state in self.jobs.values()), "skipped")

    def allows(self, name: str, state: str) -> bool:
        """A status that has ended is replaced by a new one, which may have any state."""
        return state not in _REFUSED_MOVES.get(self.jobs.get(name, ""), ())

    def report(self, name: str, state: str) -> None:
        before = self.status if self.jobs else None
        self.jobs[name] = state
        if self.status != before:
            self.announce()

    def announce(self) -> None:
        self.project.announce(payloads.pipeline(self))
