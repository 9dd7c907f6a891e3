"""The JSON forms that several endpoints share."""

from app.sandbox.accounts import User
from app.sandbox.api.calls import Call
from app.sandbox.diffs import Patch
from app.sandbox.hooks import Json
from app.sandbox.merge_request import MergeRequest
from app.sandbox.pipelines import Pipeline
from app.sandbox.project import Project
from app.sandbox.repository import Commit


def user(person: User) -> Json:
    return {
        "id": person.id,
        "username": person.username,
        "name": person.username,
        "state": "active",
    }


def commit(project: Project, found: Commit) -> Json:
    return {
        "id": found.id,
        "short_id": found.id[:8],
        "parent_ids": found.parents,
        "title": found.title,
        "message": found.message,
        "author_name": found.author,
        "author_email": found.email,
        "authored_date": found.authored_at,
        "committed_date": found.committed_at,
        "created_at": found.committed_at,
        "web_url": f"{project.web_url}/-/commit/{found.id}",
    }


def diff(call: Call, patch: Patch) -> Json:
    body, legacy = patch.body, call.instance.legacy
    if body.startswith("@@") and (legacy or call.flag("unidiff")):
        old = "/dev/null" if patch.status == "A" else f"a/{patch.old_path}"
        new = "/dev/null" if patch.status == "D" else f"b/{patch.new_path}"
        body = f"--- {old}\n+++ {new}\n{body}"
    generated = patch.new_path.endswith(("package-lock.json", ".min.js", ".pb.go"))
    flags = {
        "collapsed": patch.collapsed,
        "too_large": patch.too_large,
        "generated_file": generated,
    }
    return {
        "old_path": patch.old_path,
        "new_path": patch.new_path,
        "a_mode": patch.old_mode,
        "b_mode": patch.new_mode,
        "new_file": patch.status == "A",
        "renamed_file": patch.status == "R",
        "deleted_file": patch.status == "D",
        "diff": body,
        **({} if legacy else flags),
    }


def pipeline(found: Pipeline) -> Json:
    return {
        "id": found.id,
        "project_id": found.project.id,
        "sha": found.sha,
        "ref": found.ref,
        "status": found.status,
        "source": found.source,
    }


def merge_request(request: MergeRequest) -> Json:
    """As lists give it: without `diff_refs`."""
    merged_by = user(request.merged_by) if request.merged_by else None
    ready = request.ready_versions
    return {
        "id": request.id,
        "iid": request.iid,
        "project_id": request.project.id,
        "title": request.title,
        "description": request.description or None,
        "state": request.state,
        "draft": request.draft,
        "work_in_progress": request.draft,
        "author": user(request.author),
        "labels": request.labels,
        "source_branch": request.source_branch,
        "target_branch": request.target_branch,
        "source_project_id": request.source.id,
        "target_project_id": request.project.id,
        "sha": ready[-1].head if ready else request.head,
        "merge_commit_sha": request.merge_commit,
        "squash_commit_sha": request.squash_commit,
        "squash": bool(request.squash_commit),
        "created_at": request.created_at,
        "updated_at": request.updated_at,
        "merged_at": request.merged_at,
        "merged_by": merged_by,
        "merge_user": merged_by,
        "user_notes_count": len(request.notes),
        "reference": f"!{request.iid}",
        "references": {"short": f"!{request.iid}", "full": f"{request.project.path}!{request.iid}"},
        "web_url": request.web_url,
    }
