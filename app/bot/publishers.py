"""What the bot may write on a merge request: one publisher for each `mode` of a project."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from app.bot.delivery import Delivery
from app.bot.gate import Gate
from app.bot.held import Held, hold, was_discarded
from app.bot.progress import has_tries_left
from app.bot.unshown import note_unshown
from app.gitlab.errors import UnavailableError
from app.gitlab.gate import of_pause, of_review
from app.gitlab.merge_request import MergeRequest
from app.gitlab.reconcile import reconcile
from app.gitlab.resources import Discussion, Note
from app.learner import raised_fingerprints, record_raised
from app.reviewer import Finding, ProjectSettings, Review
from memory_engine import Change, Space
from memory_engine.code.secrets import redact
from memory_engine.code.text import counted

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

    def publish(self, change: Change, review: Review, delivery: Delivery) -> None:
        """A review has ended."""
        delivery.set_fate("not posted")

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

    def publish(self, change: Change, review: Review, delivery: Delivery) -> None:
        delivery.set_fate("shadow", "It was only recorded, and nothing was posted.")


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
    """Reviews are held until a Maintainer or an administrator releases them."""

    after_review = "The review is waiting for a Maintainer or an administrator to release it."

    def publish(self, change: Change, review: Review, delivery: Delivery) -> None:
        if was_discarded(self.space, self.request.iid, self.request.info.version):
            delivery.set_fate("discarded", "An administrator discarded the review of this diff.")
            return
        held = Held(
            iid=self.request.iid,
            title=redact(self.request.info.title),
            url=self.request.url,
            version=self.request.info.version,
            held_at=self.space.clock(),
            review=review,
            of_draft=self.request.info.is_draft,
            run=delivery.token,
        )
        delivery.set_fate("held")
        hold(self.space, held)


class Comment(_Conversing):
    """Reviews are posted at once."""

    posts_reviews = True
    after_review = "I have looked again. My summary on this merge request has the result."

    def start(self) -> None:
        if self.settings.gate:
            self.gate.start()

    def publish(self, change: Change, review: Review, delivery: Delivery) -> None:
        request, space = self.request, self.space
        failures = self._post(change, review, delivery)
        self._report_to_gate(review)
        if has_tries_left(space, f"post:{request.iid}", bool(failures), MAX_POSTS):
            raise failures[0]
        for failure in failures:
            log.warning("A thread of %s was given up: %s", request.url, failure)

    def fail(self, summary: str) -> None:
        review = Review(status="failed", summary=summary)
        reconcile(self.request, Change(()), review, self.settings)
        self._report_to_gate(review)

    def _post(self, change: Change, review: Review, delivery: Delivery) -> list[UnavailableError]:
        request, space, ledger = self.request, self.space, self.request.project.ledger
        found = {finding.fingerprint for finding in review.findings}
        new = found.difference(raised_fingerprints(space, request.name))
        earlier_threads = ledger.threads(request.iid)
        # Recorded first, since a member can reject a finding as soon as its thread is there.
        note_unshown(space, request.name, missing=new)
        record_raised(space, request.name, review.findings)
        try:
            failures = reconcile(request, change, review, self.settings)
        except Exception:
            threads = ledger.threads(request.iid)
            note_unshown(space, request.name, shown=threads)
            if threads - earlier_threads:
                delivery.set_fate("partly posted")
            raise
        note_unshown(space, request.name, shown=found)
        threadless = len(found - ledger.threads(request.iid))
        note = f"Only in the summary: {counted(threadless, 'finding')}." if threadless else ""
        if failures:
            delivery.set_fate("partly posted", f"{failures[0]} {note}".strip())
        elif self._kept_quiet(review):
            delivery.set_fate("not posted", "There was nothing to say, and the project is `quiet`.")
        else:
            delivery.set_fate("posted", note)
        return failures

    def _kept_quiet(self, review: Review) -> bool:
        """An earlier summary is brought up to date even so."""
        is_quiet = self.settings.quiet and review.has_nothing_to_say
        return is_quiet and not self.request.summary(self.request.discussions())

    def _report_to_gate(self, review: Review) -> None:
        if self.settings.gate:
            self.gate.report(of_review(review, self.settings.gate))


class _PipelineComment(Comment):
    def start(self) -> None:
        """No `running` status: if the pipeline died, nothing would end it."""


Publishers = Mapping[str, type[Publisher]]

PUBLISHERS: Publishers = {"comment": Comment, "shadow": Shadow, "approve": Approve}
# Nobody can release a review that is held in a pipeline's cache.
PIPELINE_PUBLISHERS: Publishers = {"comment": _PipelineComment, "shadow": Shadow, "approve": Shadow}
