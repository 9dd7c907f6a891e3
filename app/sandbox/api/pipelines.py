"""Pipelines and commit statuses."""

from app.sandbox.accounts import Role
from app.sandbox.api import entities
from app.sandbox.api.calls import ApiError, Call, Reply, Routes, first
from app.sandbox.hooks import Json
from app.sandbox.pipelines import Pipeline
from app.sandbox.repository import text

routes = Routes("/projects/:project")

_STATES = ("pending", "running", "success", "failed", "canceled", "skipped")


@routes.on("GET", "/pipelines")
def pipelines(call: Call) -> Reply:
    return call.page(call.project.pipelines[::-1], entities.pipeline)


@routes.on("POST", "/statuses/:sha", Role.DEVELOPER)
def set_status(call: Call) -> Json:
    sha, state = call.commit(call.names["sha"]), call.needs("state")
    name = call.params.get("name") or call.params.get("context") or "default"
    if state not in _STATES:
        raise ApiError(400, "Bad request - state does not have a valid value")
    if len(call.params.get("description") or "") > 255:
        raise ApiError(400, "Bad request - description is too long (maximum is 255 characters)")
    found = _matching(call, sha)
    ref = found.ref if found else call.params.get("ref") or _containing_branch(call, sha)
    if call.project.protects(found.request.source_branch if found and found.request else ref):
        call.require(Role.MAINTAINER)
    pipeline = found or Pipeline(call.project, "external", ref, sha, sha)
    if not pipeline.allows(name, state):
        raise ApiError(400, f"Cannot transition status from :{pipeline.jobs[name]}")
    status = {"id": next(call.instance.ids), "ref": ref} | _status(pipeline, name, state)
    status |= {key: call.params.get(key) for key in ("description", "target_url")}
    call.project.statuses.append(status)
    pipeline.report(name, state)
    return status


@routes.on("GET", "/repository/commits/:sha/statuses")
def statuses(call: Call) -> Reply:
    sha = call.commit(call.names["sha"])
    found = [pipeline for pipeline in call.project.pipelines if pipeline.sha == sha]
    return call.page([_status(each, *job) for each in found for job in each.jobs.items()], dict)


def _matching(call: Call, sha: str) -> Pipeline | None:
    """The newest of the commit's pipelines that has the given ref and id."""
    ref, wanted = call.params.get("ref"), call.number("pipeline_id", 0)
    found = (p for p in call.project.pipelines[::-1] if p.sha == sha and ref in (None, p.ref))
    if wanted:
        return first((pipeline for pipeline in found if pipeline.id == wanted), "Pipeline")
    return next(found, None)


def _containing_branch(call: Call, sha: str) -> str:
    listed = call.project.repository.git("branch", "--format=%(refname:short)", "--contains", sha)
    return first(text(listed).split(), "References for commit")


def _status(pipeline: Pipeline, name: str, state: str) -> Json:
    return {"sha": pipeline.sha, "pipeline_id": pipeline.id, "name": name, "status": state}
