"""Merge requests and their diffs."""

from dataclasses import replace

from app.sandbox.api import entities
from app.sandbox.api.calls import ApiError, Call, Reply, Routes, first, reply
from app.sandbox.diffs import DiffLimits, Patch, Version, within
from app.sandbox.hooks import Json
from app.sandbox.merge_request import MergeRequest

routes = Routes("/projects/:project/merge_requests")

_LARGEST_LEGACY_PAGE = 30


@routes.on("GET", "")
def merge_requests(call: Call) -> Reply:
    order = call.params.get("order_by", "created_at")
    if order not in ("created_at", "updated_at", *(() if call.instance.legacy else ("merged_at",))):
        raise ApiError(400, "Bad request - order_by does not have a valid value")
    found = sorted(
        (request for request in call.project.merge_requests if _passes(call, request)),
        key=lambda request: (getattr(request, order) or request.created_at, request.id),
        reverse=call.params.get("sort", "desc") == "desc",
    )
    return call.page(found, entities.merge_request)


@routes.on("GET", "/:iid")
def merge_request(call: Call) -> Json:
    shown = _details(call)
    call.merge_request.reads_until_ready = max(call.merge_request.reads_until_ready - 1, 0)
    return shown


@routes.on("GET", "/:iid/diffs")
def diffs(call: Call) -> Reply:
    if call.instance.legacy and call.number("per_page", 1) > _LARGEST_LEGACY_PAGE:
        raise ApiError(500, "Internal Server Error")
    shown = within(call.instance.limits, _patches(call))
    page = call.page(shown, lambda patch: entities.diff(call, patch))
    if call.instance.legacy:
        return replace(page, headers={"Content-Type": "application/json"})
    return page


@routes.on("GET", "/:iid/changes")
def changes(call: Call) -> Reply:
    limits, patches = call.instance.limits, _patches(call)
    if call.flag("access_raw_diffs"):
        limits = DiffLimits(file_bytes=limits.file_bytes)
    shown = [entities.diff(call, patch) for patch in within(limits, patches)]
    return reply(_details(call) | {"changes": shown, "overflow": len(shown) < len(patches)})


@routes.on("GET", "/:iid/raw_diffs")
def raw_diffs(call: Call) -> Reply:
    if call.instance.legacy:
        raise ApiError(404, "Not Found")
    latest = call.merge_request.ready_versions[-1:]
    content = b"".join(
        v.repository.git("diff", "--full-index", "-M", v.base, v.head) for v in latest
    )
    return Reply(200, content, {"Content-Type": "text/plain"})


@routes.on("GET", "/:iid/versions")
def versions(call: Call) -> Reply:
    return call.page(call.merge_request.ready_versions[::-1], _version)


@routes.on("GET", "/:iid/versions/:version")
def version(call: Call) -> Json:
    ready = call.merge_request.ready_versions
    found = first((v for v in ready if str(v.id) == call.names["version"]), "Version")
    shown = within(call.instance.limits, found.patches)
    return _version(found) | {
        "commits": [entities.commit(call.project, commit) for commit in found.commits],
        "diffs": [entities.diff(call, patch) for patch in shown],
    }


@routes.on("GET", "/:iid/commits")
def commits(call: Call) -> Reply:
    ready = call.merge_request.ready_versions
    found = ready[-1].commits if ready else []
    return call.page(found, lambda commit: entities.commit(call.project, commit))


def _passes(call: Call, request: MergeRequest) -> bool:
    wanted = call.params
    iids = [value for name, value in call.request.query if name == "iids[]"]
    return (
        wanted.get("state", "all") in ("all", request.state)
        and wanted.get("target_branch") in (None, request.target_branch)
        and wanted.get("source_branch") in (None, request.source_branch)
        and (not iids or str(request.iid) in iids)
        and call.between(request.updated_at, "updated_after", "updated_before")
        and call.between(request.created_at, "created_after", "created_before")
    )


def _patches(call: Call) -> list[Patch]:
    ready = call.merge_request.ready_versions
    return ready[-1].patches if ready else []


def _details(call: Call) -> Json:
    ready, patches = call.merge_request.ready_versions, _patches(call)
    shown = len(within(call.instance.limits, patches))
    count = f"{shown}+" if shown < len(patches) else str(shown)
    pipeline = call.merge_request.head_pipeline
    return entities.merge_request(call.merge_request) | {
        "diff_refs": ready[-1].refs if ready else None,
        "changes_count": count if patches else None,
        "head_pipeline": entities.pipeline(pipeline) if pipeline else None,
    }


def _version(found: Version) -> Json:
    return {
        "id": found.id,
        "base_commit_sha": found.base,
        "start_commit_sha": found.start,
        "head_commit_sha": found.head,
        "created_at": found.created_at,
        "state": "collected",
    }
