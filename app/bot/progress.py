"""How far the work on a merge request has come.

It is kept in marks of the project's space, so a snapshot never holds it without the work itself.
"""

from typing import Literal, Self

from pydantic import BaseModel

from app.gitlab.resources import Discussion, MergeRequestInfo, Note
from app.reviewer import Finding, Review
from memory_engine import Space

MAX_MODEL_ATTEMPTS = 6

Rejection = Literal["reply", "thumbs-down"]

_PREFIX = "progress:"
_SAID = ("paused", "unsent", "plain", "answered", "weighed", "rejected", "lifted")


class Progress(BaseModel):
    """Only the tasks of the merge request's own partition save it, so they cannot race."""

    head: str = ""
    target: str = ""
    review: Review | None = None
    """The latest review, which is of an earlier head if this one was passed over."""
    passed_over: Literal["", "draft", "paused"] = ""
    attempts: int = 0
    """Reviews of this head."""
    model_outages: int = 0
    """Reviews of this head in a row that found the model unavailable."""
    requeue_at: float = 0
    """When to try the model again. A timer for any other time is out of date."""
    failed_reads: int = 0
    """Tries in a row at which GitLab did not give the diff."""
    outdated: bool = False
    """A handler has asked for another review. Should its job be lost, catch-up asks again."""
    paused: bool = False
    unsent: dict[int, str] = {}
    """Replies to commands that have been carried out, by the id of the note."""
    plain: list[int] = []
    """Those of the notes that were plain comments, which GitLab no longer shows after a reply."""
    answered: list[int] = []
    """Notes, which get one reply each even if that reply is deleted."""
    weighed: list[str] = []
    """Replies to findings that were found not to be rejections."""
    rejected: dict[str, Rejection] = {}
    """How each rejected finding was rejected, by its fingerprint."""
    lifted: list[str] = []
    """The findings whose rejection was lifted, so that a thumbs-down from before doesn't count."""

    @classmethod
    def load(cls, space: Space, iid: int) -> Self:
        return cls.model_validate(space.mark(f"{_PREFIX}{iid}") or {})

    @classmethod
    def of_each(cls, space: Space) -> dict[int, Self]:
        marks = space.marks(_PREFIX).items()
        return {int(name.removeprefix(_PREFIX)): cls.model_validate(kept) for name, kept in marks}

    def save(self, space: Space, iid: int) -> None:
        unused = {"review": {"lessons", "history"}}
        fields = self.model_dump(mode="json", exclude=unused, exclude_defaults=True)
        space.set_mark(f"{_PREFIX}{iid}", fields or None)

    @staticmethod
    def close(space: Space, iid: int) -> None:
        """Keep only what people have said. It is one write, so any partition may do it."""

        def said(fields: dict[str, object] | None) -> dict[str, object] | None:
            return {name: value for name, value in (fields or {}).items() if name in _SAID} or None

        space.change_mark(f"{_PREFIX}{iid}", said)

    @property
    def open_findings(self) -> list[Finding]:
        """The latest review's findings, less those rejected since."""
        findings = self.review.findings if self.review else []
        return [finding for finding in findings if finding.fingerprint not in self.rejected]

    @property
    def shows_rejected_finding(self) -> bool:
        return self.review is not None and len(self.open_findings) < len(self.review.findings)

    @property
    def swayed_by_emoji(self) -> set[str]:
        """The findings that a thumbs-down would reject, or its removal restore."""
        down = {key for key, how in self.rejected.items() if how == "thumbs-down"}
        standing = {finding.fingerprint for finding in self.open_findings} - set(self.lifted)
        return down | standing if self.review else set()

    @property
    def awaits_model(self) -> bool:
        """Whether the model missed the latest review, and has tries left."""
        model_was_down = self.review is not None and self.review.retry
        return model_was_down and not self.passed_over and self.model_outages < MAX_MODEL_ATTEMPTS

    def keep_reply(self, discussion: Discussion, note: Note, text: str) -> None:
        """The note's command has been carried out, and must not be again."""
        self.unsent[note.id] = text
        if discussion.individual_note:
            self.plain.append(note.id)

    def note_answered(self, note: Note) -> None:
        del self.unsent[note.id]
        if note.id in self.plain:
            self.plain.remove(note.id)
        self.answered.append(note.id)

    def read_afresh(self) -> None:
        """Have the next review's model read every hunk, and not only those that changed."""
        if self.review:
            self.review.judged = []

    def is_current(self, info: MergeRequestInfo) -> bool:
        """Whether nothing calls for a review."""
        if self.outdated or self.failed_reads:
            return False
        if (self.head, self.target) != (info.sha or info.head, info.target_branch):
            return False
        if self.passed_over:
            return self.paused or (self.passed_over == "draft" and info.is_draft)
        return not self.awaits_model


MergeStage = Literal["learned", "distilled", "done"]


def merge_stage(space: Space, iid: int) -> MergeStage | None:
    """A `learned` merge has yet to be distilled, and a `distilled` one to be told its lessons."""
    stage: MergeStage | None = space.mark(f"merge:{iid}")
    return stage


def set_merge_stage(space: Space, iid: int, stage: MergeStage) -> None:
    space.set_mark(f"merge:{iid}", stage)


def has_tries_left(space: Space, work: str, failed: bool, limit: int) -> bool:
    """Count the failures in a row of work that is given up sooner than a job would be."""
    tries = (space.mark(f"tries:{work}") or 0) + 1
    again = failed and tries < limit
    space.set_mark(f"tries:{work}", tries if again else None)
    return again
