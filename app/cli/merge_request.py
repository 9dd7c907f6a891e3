"""`precedent review --mr`: a review with no service, such as in a pipeline."""

import os
import re
import uuid
from urllib.parse import unquote

from app.bot.context import Context
from app.bot.job import MergeRequestJob
from app.bot.publishers import PIPELINE_PUBLISHERS
from app.bot.reviews import review_and_publish, review_only
from app.cli import output
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.retries import Backoff
from app.reviewer import Review
from app.settings import Settings
from memory_engine import PrecedentError, Space

MAX_ATTEMPTS = 3
MAX_WAIT_SECONDS = 60

_ADDRESS = re.compile(r"/(?P<project>[^?#]+?)(?:/-)?/merge_requests/(?P<iid>\d{1,18})(?:[/?#].*)?")
_WHY_NOT = {
    "closed": "is not open",
    "draft": "is a draft, and the project has not set `drafts: true`",
    "paused": "has its reviews paused",
    "superseded": "has changed in the meantime",
}


def review_merge_request(url: str | None, space: Space, context: Context, *, post: bool) -> Review:
    """With no `url`, the merge request of the pipeline that this runs in."""
    gitlab, key = context.gitlab, uuid.uuid4().hex
    project, iid = _locate(url, gitlab.url) if url else _of_pipeline(context.settings)

    def attempt() -> Review:
        request = MergeRequest.find(Project.find(gitlab, project), iid)
        if post:
            request.project.keep_ledger(space)
        job = MergeRequestJob(
            request, space, context, key, PIPELINE_PUBLISHERS, is_preview=not post
        )
        return _post(job, in_pipeline=not url) if post else review_only(job)

    return Backoff(MAX_ATTEMPTS, context.settings.retry_seconds, MAX_WAIT_SECONDS).run(attempt)


def _post(job: MergeRequestJob, *, in_pipeline: bool) -> Review:
    ending, review = review_and_publish(job, job.key)
    why_not = f"{job.request.name} {_WHY_NOT.get(ending)}"
    if ending == "draft" and in_pipeline:
        # Leaving draft starts no pipeline, so this one may decide the merge.
        review = review_only(job)
    if not review:
        return Review(status="skipped", summary=f"Nothing was reviewed or posted: {why_not}.")
    if ending != "published":
        output.warn(f"Nothing was posted, because {why_not}.")
    elif job.publisher.posts_reviews:
        output.warn(f"Posted on {job.request.url}", "green")
    else:
        output.warn(f"Nothing was posted, because the project's mode is `{job.settings.mode}`.")
    return review


def _of_pipeline(settings: Settings) -> tuple[str, int]:
    # Otherwise a self-managed instance's token would go to gitlab.com, the default.
    server = os.environ.get("CI_SERVER_URL", settings.gitlab_url)
    if "gitlab_url" not in settings.model_fields_set and server != settings.gitlab_url:
        raise PrecedentError(
            "This pipeline is on another instance. Set GITLAB_URL: $CI_SERVER_URL."
        )
    project = os.environ.get("CI_MERGE_REQUEST_PROJECT_ID", "")
    iid = os.environ.get("CI_MERGE_REQUEST_IID", "")
    if not iid:  # A branch's pipeline has a list such as `group/shop!12,group/shop!13`.
        first, _, others = os.environ.get("CI_OPEN_MERGE_REQUESTS", "").partition(",")
        project, _, iid = first.rpartition("!")
        if others:
            output.warn(f"Only {first} is reviewed, and not {others} from the same branch.")
    if not (project and iid.isdecimal()):
        raise PrecedentError(
            "Outside a pipeline with an open merge request, --mr needs the merge request's URL."
        )
    return project, int(iid)


def _locate(url: str, gitlab_url: str) -> tuple[str, int]:
    if "/merge_requests/" in url and not url.lower().startswith(f"{gitlab_url.lower()}/"):
        raise PrecedentError(
            f"{url} is not on {gitlab_url}, the only place that GITLAB_TOKEN is sent. "
            "Set GITLAB_URL to the merge request's instance."
        )
    if not (found := _ADDRESS.fullmatch(url[len(gitlab_url) :])):
        example = f"{gitlab_url}/group/project/-/merge_requests/1"
        raise PrecedentError(f"{url} is not a merge request's URL, such as {example}.")
    return unquote(found["project"]), int(found["iid"])
