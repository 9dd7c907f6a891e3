"""The opt-in commit status. It succeeds only for a review that read all that it should."""

from collections.abc import Sequence
from contextlib import suppress

from app.gitlab.errors import UnavailableError
from app.gitlab.merge_request import MergeRequest
from app.reviewer import Finding, Review, Severity
from memory_engine.code.text import counted


def report_start(request: MergeRequest) -> None:
    with suppress(UnavailableError):  # The review must not wait for its status.
        request.set_status("running", "Reviewing")


def report_review(request: MergeRequest, review: Review, gate: Severity) -> None:
    if objection := _objection(review.findings, gate):
        request.set_status("failed", objection)
    elif review.is_complete:
        request.set_status("success", review.summary)
    else:
        request.set_status("failed", f"Not fully reviewed. {review.summary}")


def report_pause(request: MergeRequest, findings: Sequence[Finding], gate: Severity) -> None:
    """A pause gets a merge past a review that can't finish, but not past a finding."""
    if objection := _objection(findings, gate):
        request.set_status("failed", f"Reviews are paused. The last one had {objection}")
    else:
        request.set_status("skipped", "Not fully reviewed, because a member paused reviews.")


def _objection(findings: Sequence[Finding], gate: Severity) -> str:
    blocking = sum(finding.reaches(gate) for finding in findings)
    return f"{counted(blocking, 'finding')} of severity {gate} or worse." if blocking else ""
