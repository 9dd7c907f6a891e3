"""What the bot may write on a merge request: one publisher for each `mode` of a project."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from app.bot.gate import Gate
from app.bot.held import Held, discard, hold
from app.bot.progress import has_tries_left
from app.gitlab.errors import UnavailableError
from app.gitlab.gate import of_pause, of_review
from app.gitlab.merge_request import MergeRequest
from app.gitlab.reconcile import reconcile
from app.gitlab.resources import Discussion, Note
from app.learner import raised_fingerprints, record_raised
from app.reviewer import Finding, ProjectSettings, Review
from memory_engine import Change, Space
from memory_engine.code.secrets import redact

MAX_POSTS = 3
"""Tries at a thread on which GitLab fails, after which its finding stays in the summary."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Publisher:
    """Each method writes nothing unless a mode overrides it."""

    request: MergeRequest
    space: Space
    settings: ProjectSettings
    gate: Gate

    posts_reviews: ClassVar[bool] = False
    after_review: ClassVar[str] = ""
    """The reply to a member who asked for a review."""

    def start(self) -> None:
        """A review has begun."""

    def publish(self, change: Change, review: Review) -> None:
        """A review has ended."""

    def fail(self, summary: str) -> None:
        """There is no review, so an earlier one must not stand as if it were of this head."""

    def pause(self, findings: Sequence[Finding]) -> None:
        """Reviews are paused, with these findings open."""

    def reply(self, discussion: Discussion, note: Note, text: str) -> None:
        """Answer a note, once."""

    def resolve(self, thread: Discussion) -> None:
        """The thread's finding was rejected."""


class Shadow(Publisher):
    """Reviews are only recorded."""

    def publish(self, change: Change, review: Review) -> None:
        discard(self.space, self.request.iid)


class _Conversing(Publisher):
    def pause(self, findings: Sequence[Finding]) -> None:
        if self.settings.gate:
            shown = raised_fingerprints(self.space, self.request.name)  # None of a held review.
            blocking = [finding for finding in findings if finding.fingerprint in shown]
            self.gate.report(of_pause(blocking, self.settings.gate))

    def reply(self, discussion: Discussion, note: Note, text: str) -> None:
        self.request.reply(discussion, note, text)

    def resolve(self, thread: Discussion) -> None:
        if not thread.notes[0].resolved:
            self.request.resolve(thread, True)


class Approve(_Conversing):
    """Reviews are held until an administrator releases them."""

    after_review = "The review is waiting for an administrator to release it."

    def publish(self, change: Change, review: Review) -> None:
        held = Held(
            iid=self.request.iid,
            title=redact(self.request.info.title),
            url=self.request.url,
            version=self.request.info.version,
            held_at=self.space.clock(),
            review=review,
        )
        hold(self.space, held)


class Comment(_Conversing):
    """Reviews are posted at once."""

    posts_reviews = True
    after_review = "I have looked again. My summary on this merge request has the result."

    def start(self) -> None:
        if self.settings.gate:
            self.gate.start()

    def publish(self, change: Change, review: Review) -> None:
        request, space = self.request, self.space
        # Recorded first, since a member can reject a finding as soon as its thread is there.
        record_raised(space, request.name, review.findings)
        failures = self._post(change, review)
        if has_tries_left(space, f"post:{request.iid}", bool(failures), MAX_POSTS):
            raise failures[0]
        for failure in failures:
            log.warning("A thread of %s was given up: %s", request.url, failure)
        discard(space, request.iid)

    def fail(self, summary: str) -> None:
        self._post(Change(()), Review(status="failed", summary=summary))

    def _post(self, change: Change, review: Review) -> list[UnavailableError]:
        failures = reconcile(self.request, change, review, self.settings)
        if self.settings.gate:
            self.gate.report(of_review(review, self.settings.gate))
        return failures


class _PipelineComment(Comment):
    def start(self) -> None:
        """No `running` status: if the pipeline died, nothing would end it."""


Publishers = Mapping[str, type[Publisher]]

PUBLISHERS: Publishers = {"comment": Comment, "shadow": Shadow, "approve": Approve}
# Nobody can release a review that is held in a pipeline's cache.
PIPELINE_PUBLISHERS: Publishers = {"comment": _PipelineComment, "shadow": Shadow, "approve": Shadow}
