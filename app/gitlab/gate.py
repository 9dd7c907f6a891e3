"""What the merge gate says. It passes only a review that read all that it should."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from app.gitlab.comments import paragraphs
from app.gitlab.markdown import inline
from app.gitlab.markers import SUMMARY
from app.gitlab.merge_request import MergeRequest
from app.gitlab.pipelines import State
from app.reviewer import Finding, Review, Severity
from memory_engine.code.text import counted

REFUSED = "**The merge gate could not be set, so this review does not decide the merge.**"

# Only at the start of the summary, where no quoted text can stand.
_REFUSAL = re.compile(rf"\A{re.escape(REFUSED)}.*\n*")


class Status(NamedTuple):
    state: State
    description: str


RUNNING = Status("running", "Reviewing")
BROKEN_OFF = Status(
    "failed", "The review did not finish. Say `review` to try again, or `pause` to go without."
)
OBSOLETE = Status("canceled", "The merge request changed or was closed during the review.")
UNTESTED = Status("canceled", "Nothing blocks the merge, but no tests have run. Run a pipeline.")


def of_review(review: Review, gate: Severity) -> Status:
    if objection := _objection(review.findings, gate):
        return Status("failed", objection)
    if review.is_complete:
        return Status("success", review.summary)
    return Status("failed", f"Not fully reviewed. {review.summary}")


def of_pause(findings: Sequence[Finding], gate: Severity) -> Status:
    """A pause gets a merge past a review that can't finish, but not past a finding."""
    if objection := _objection(findings, gate):
        return Status("failed", f"Reviews are paused. The last one had {objection}")
    return Status("skipped", "Not fully reviewed, because a member paused reviews.")


def of_other(other: MergeRequest, status: Status) -> Status:
    """The status of another merge request, as a pipeline that both share shows it."""
    if status == RUNNING:
        return status
    return Status(status.state, f"{other.name}, from the same branch: {status.description}")


def show_refusal(request: MergeRequest, status: Status, reason: str) -> None:
    """Put the reason at the top of the summary or, if there is none, take the old one out."""
    notice = f"{REFUSED} {reason}" if reason else ""
    if summary := request.summary(request.discussions()):
        marker, _, text = summary.body.partition("\n\n")
        request.edit(summary, paragraphs(marker, notice, _REFUSAL.sub("", text)))
    elif notice:
        request.comment(paragraphs(str(SUMMARY), notice, inline(status.description)))


def _objection(findings: Sequence[Finding], gate: Severity) -> str:
    blocking = sum(finding.fails(gate) for finding in findings)
    return f"{counted(blocking, 'finding')} of severity {gate} or worse." if blocking else ""
