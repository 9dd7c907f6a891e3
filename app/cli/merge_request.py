"""`precedent review --mr`: a review with no service, such as in a pipeline."""

import os
import re
from functools import partial
from urllib.parse import unquote

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from app.bot.delivery import show
from app.bot.dispatch import retry_delay
from app.bot.progress import Progress
from app.bot.rejections import take_rejections
from app.bot.settings import noting_proposal, project_settings
from app.cli import output
from app.gitlab.client import GitLab
from app.gitlab.diffs import read_change
from app.gitlab.errors import UnavailableError
from app.gitlab.files import FilesAt
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.learner import record_raised
from app.models import Model
from app.reviewer import ProjectSettings, Review, review
from app.runs import Recorder
from app.settings import Settings
from memory_engine import Change, PrecedentError, Space

MAX_ATTEMPTS = 3
MAX_WAIT_SECONDS = 60

_ADDRESS = re.compile(r"/(?P<project>[^?#]+?)(?:/-)?/merge_requests/(?P<iid>\d{1,18})(?:[/?#].*)?")


def review_merge_request(
    url: str | None,
    space: Space,
    settings: Settings,
    *,
    model: Model | None,
    post: bool,
    top_k: int,
    recorder: Recorder,
) -> Review:
    """With no `url`, the merge request of the pipeline that this runs in."""
    project, iid = _locate(url, settings.gitlab_url) if url else _of_pipeline(settings.gitlab_url)
    retrying = Retrying(
        retry=retry_if_exception_type(UnavailableError),
        wait=lambda state: _delay(state, settings),
        stop=stop_after_attempt(MAX_ATTEMPTS),
        reraise=True,
    )
    request, change, rules = retrying(_read, GitLab(settings), project, iid)
    files = FilesAt(request.project, request.info.head)
    look = partial(
        review,
        change,
        space,
        model=model,
        files=files,
        project=rules,
        top_k=top_k,
        recorder=recorder,
    )
    if not post:
        return look()
    progress = Progress.load(space, iid)
    result = look(previous=progress.review)
    if rules.mode != "comment":
        output.warn(f"Nothing was posted, because the project's mode is `{rules.mode}`.")
    elif retrying(request.refresh):
        output.warn(f"Nothing was posted, because {request.name} has changed in the meantime.")
    else:
        # A pipeline's store may be new, so a finding must be raised here before it is dismissed.
        record_raised(space, request.name, result.findings)
        progress.outdated = False
        retrying(take_rejections, request, space, model, progress)
        progress.review = result = look(previous=result) if progress.outdated else result
        retrying(show, request, space, change, result, rules)
        progress.save(space, iid)
        output.warn(f"Posted on {request.url}", "green")
    return result


def _read(gitlab: GitLab, project: str, iid: int) -> tuple[MergeRequest, Change, ProjectSettings]:
    request = MergeRequest.find(Project.find(gitlab, project), iid)
    request.wait_for_diff()
    change = read_change(request)
    return request, change, noting_proposal(request, change, project_settings(request, change))


def _delay(state: RetryCallState, settings: Settings) -> float:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, UnavailableError)
    return min(
        retry_delay(error, state.attempt_number, settings.retry_seconds) or 0, MAX_WAIT_SECONDS
    )


def _of_pipeline(gitlab_url: str) -> tuple[str, int]:
    project, iid = (
        os.environ.get(f"CI_MERGE_REQUEST_{name}", "") for name in ("PROJECT_ID", "IID")
    )
    if not (project and iid.isdecimal()):
        raise PrecedentError(
            "Outside a merge request pipeline, --mr needs the merge request's URL."
        )
    # Otherwise a self-managed instance's token would go to gitlab.com, the default.
    if "GITLAB_URL" not in os.environ and os.environ.get("CI_SERVER_URL", gitlab_url) != gitlab_url:
        raise PrecedentError(
            "This pipeline is on another instance. Set GITLAB_URL: $CI_SERVER_URL."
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
