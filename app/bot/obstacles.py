"""Why a review would not be posted or run now, in words for whoever asked for it."""

from app.bot.held import Held
from app.bot.job import MergeRequestJob
from app.gitlab.merge_request import MergeRequest

_STATES = {"closed": "was closed", "merged": "was merged", "locked": "is being merged"}


def why_not_open(request: MergeRequest) -> str:
    """Empty if it is open."""
    state = _STATES.get(request.info.state, "is not open")
    return "" if request.is_open else f"{request.name} {state}."


def why_not_release(job: MergeRequestJob, held: Held) -> str:
    request = job.request
    if not request.is_open:
        return why_not_open(request)
    if request.info.version != held.version:
        return f"{request.name} has changed since this review."
    return "" if held.of_draft else _why_not_draft(job)


def why_not_review(job: MergeRequestJob) -> str:
    if not job.request.is_open:
        return why_not_open(job.request)
    if job.progress.paused:
        return f"Reviews of {job.request.name} are paused. Say `resume` on it."
    return _why_not_draft(job)


def _why_not_draft(job: MergeRequestJob) -> str:
    if job.request.info.is_draft and not job.settings.drafts:
        return f"{job.request.name} is a draft, and this project does not review drafts."
    return ""
