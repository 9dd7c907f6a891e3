"""Commit statuses. Each belongs to one pipeline, and only the head pipeline decides a merge."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal

from pydantic import BaseModel

from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import DEVELOPER, MAINTAINER, Project
from app.gitlab.resources import Commit, CommitStatus, Pipeline, ProjectInfo
from memory_engine.code.text import clip, one_line

STATUS_NAME = "precedent"
CI_FILE = ".gitlab-ci.yml"
RECENT_PIPELINES = 20
RECENT_MERGES = 5

FROM_FORK = (
    "The pipeline belongs to a fork, where the bot may not set a status. A member can run a "
    "pipeline in this project, from the merge request's Pipelines tab."
)
FROM_PROTECTED_BRANCH = "The source branch is protected. Allow the bot to merge into it."

State = Literal["running", "success", "failed", "skipped", "canceled"]


class Place(BaseModel):
    """Where a status goes: to a pipeline, or else to the branch's external pipeline."""

    project: int
    sha: str
    pipeline: int | None
    head: str
    """The merge request's head. The `sha` of a merged-results pipeline is a merge of it."""


def head_pipeline(request: MergeRequest) -> Pipeline | None:
    """After a push, GitLab goes on showing the old head's pipeline until there is a new one."""
    pipeline, head = request.info.head_pipeline, request.info.head
    if not pipeline or pipeline.sha == head:
        return pipeline
    if not pipeline.is_for_merge_request or pipeline.ref.endswith("/head"):
        return None
    try:
        path = f"/projects/{_owner(request, pipeline)}/repository/commits/{pipeline.sha}"
        merged = request.gitlab.get(Commit, path).parent_ids[1:]
    except NoAccessError:
        return pipeline
    # A train may rebase or squash, so that no head is among its commit's parents.
    is_rewritten = pipeline.ref.endswith("/train") and not any(map(request.has_had, merged))
    return pipeline if head in merged or is_rewritten else None


def place_of(request: MergeRequest, pipeline: Pipeline | None) -> Place:
    """A fork's branch is the fork's: in the target, its name may be that of another branch."""
    head = request.info.head
    if pipeline and not pipeline.is_external:
        project = _owner(request, pipeline)
        return Place(project=project, sha=pipeline.sha, pipeline=pipeline.id, head=head)
    project = request.info.source_project_id or request.project.id
    return Place(project=project, sha=head, pipeline=None, head=head)


def share_place(request: MergeRequest, other: MergeRequest, place: Place) -> bool:
    """Whether a status that one merge request posts there also decides the other's merge."""
    is_same_branch = request.info.source_branch == other.info.source_branch
    return is_same_branch and place_of(other, head_pipeline(other)) == place


def post_status(request: MergeRequest, place: Place, state: State, description: str) -> str:
    """Gives the reason if GitLab refuses it."""
    try:
        _post(request, place, state, description)
    except GitLabError as error:
        if error.status not in (400, 403, 404, 422):
            raise
        if error.status == 400 and state == "running":
            return ""  # It is running already.
        return _why_refused(request, place, error.status)
    return ""


def obstacle(request: MergeRequest) -> str:
    """Why GitLab would refuse a status, as far as that can be told without posting one."""
    project, bot = request.project, request.gitlab.bot.id
    if request.info.source_project_id not in (None, project.id):
        request.refresh()  # Lists leave out the head pipeline.
        owner = place_of(request, head_pipeline(request)).project
        fork = Project(request.gitlab, ProjectInfo(id=owner))
        return "" if owner == project.id or fork.access(bot) >= DEVELOPER else FROM_FORK
    with suppress(NoAccessError):
        branch = project.branch(request.info.source_branch)
        if branch.protected and not (branch.can_push or branch.developers_can_merge):
            return "" if project.access(bot) >= MAINTAINER else FROM_PROTECTED_BRANCH
    return ""


def has_other_jobs(request: MergeRequest, pipeline: Pipeline) -> bool:
    """Whether anything but the gate has run in the pipeline, or is going to."""
    found = _other_jobs(request, _owner(request, pipeline), pipeline.sha, pipeline_id=pipeline.id)
    return any(job.pipeline_id in (None, pipeline.id) for job in found)


def has_ci(request: MergeRequest) -> bool:
    """Whether the project has pipelines of its own, from GitLab CI or from another system."""
    project, info = request.project, request.info
    if project.info.builds_access_level != "disabled" and _has_gitlab_ci(request):
        return True
    return any(_other_jobs(request, project.id, info.diff_refs.start_sha or info.head))


def tests_merge_requests(project: Project) -> bool:
    """Whether the latest merges had pipelines. A project's CI may serve only its main branch."""
    with suppress(NoAccessError):
        for info in islice(project.merge_requests(state="merged"), RECENT_MERGES):
            merged = MergeRequest.find(project, info.iid)
            pipeline = merged.info.head_pipeline
            if pipeline and (not pipeline.is_external or has_other_jobs(merged, pipeline)):
                return True
    return False


def _post(request: MergeRequest, place: Place, state: State, description: str) -> None:
    def send(state: State) -> None:
        request.gitlab.post(
            f"/projects/{place.project}/statuses/{place.sha}",
            name=STATUS_NAME,
            state=state,
            description=clip(one_line(description), 255),
            target_url=request.url,
            **where,
        )

    where: dict[str, object] = {"pipeline_id": place.pipeline}
    if not place.pipeline:
        where = {"ref": request.info.source_branch}
    try:
        send(state)
    except GitLabError as error:
        if (state, error.status) != ("skipped", 400):
            raise
        send("canceled")  # A running status can't become skipped.
        send("skipped")


def _why_refused(request: MergeRequest, place: Place, status: int) -> str:
    if place.project != request.project.id:
        return FROM_FORK
    if status == 403:
        return (
            "GitLab refused the status (HTTP 403). The bot needs the Developer role and, if the "
            "source branch is protected, the right to merge into it."
        )
    return f"GitLab refused the status (HTTP {status})."


def _has_gitlab_ci(request: MergeRequest) -> bool:
    project = request.project
    # A path of the project's choice may be in another project, or be a URL.
    if project.info.ci_config_path not in ("", CI_FILE):
        return True
    for ref in (request.info.head, request.info.target_branch):
        if project.read(ref, CI_FILE) is not None:
            return True
    with suppress(NoAccessError):
        listed = request.gitlab.each(Pipeline, f"{project.api}/pipelines", RECENT_PIPELINES)
        if latest := list(islice(listed, RECENT_PIPELINES)):
            return any(not pipeline.is_external for pipeline in latest)
    # Self-managed instances switch it on for all projects, though it runs in few.
    return project.info.auto_devops_enabled


def _other_jobs(
    request: MergeRequest, project: int, sha: str, **query: object
) -> Iterator[CommitStatus]:
    with suppress(NoAccessError):
        path = f"/projects/{project}/repository/commits/{sha}/statuses"
        for job in request.gitlab.each(CommitStatus, path, 100, **query):
            if job.name != STATUS_NAME and job.status not in ("skipped", "manual"):
                yield job


def _owner(request: MergeRequest, pipeline: Pipeline) -> int:
    return pipeline.project_id or request.project.id
