"""The bodies of webhook events."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from app.sandbox.accounts import User
from app.sandbox.hooks import Json
from app.sandbox.repository import Commit

if TYPE_CHECKING:
    from app.sandbox.merge_request import MergeRequest
    from app.sandbox.notes import Award, Note
    from app.sandbox.pipelines import Pipeline
    from app.sandbox.project import Project

_STATE_IDS = {"opened": 1, "closed": 2, "merged": 3}
_MOST_PUSHED_COMMITS = 20


def merge_request(request: MergeRequest, by: User, changes: Json, **attributes: str) -> Json:
    return _envelope("merge_request", request.project, by) | {
        "object_attributes": _merge_request(request) | attributes,
        "labels": [{"title": label} for label in request.labels],
        "changes": changes,
    }


def note(written: Note, action: str) -> Json:
    return _envelope("note", written.request.project, written.author) | {
        "project_id": written.request.project.id,
        "object_attributes": _note(written) | {"action": action},
        "merge_request": _merge_request(written.request),
    }


def emoji(on: Note, award: Award, action: str) -> Json:
    return _envelope("emoji", on.request.project, award.user) | {
        "event_type": action,
        "project_id": on.request.project.id,
        "object_attributes": {
            "id": award.id,
            "user_id": award.user.id,
            "name": award.name,
            "awardable_type": "Note",
            "awardable_id": on.id,
            "created_at": _time(award.created_at),
            "action": action,
        },
        "note": _note(on),
        "merge_request": _merge_request(on.request),
    }


def pipeline(run: Pipeline) -> Json:
    return {
        "object_kind": "pipeline",
        "object_attributes": {
            "id": run.id,
            "ref": run.request.source_branch if run.request else run.ref,
            "tag": False,
            "sha": run.sha,
            "source": run.source,
            "status": run.status,
        },
        "merge_request": _merge_request(run.request) if run.request else None,
        "project": _project(run.project),
    }


def push(project: Project, branch: str, before: str | None, after: str, by: User) -> Json:
    commits = project.repository.log("--reverse", f"{before}..{after}" if before else after)
    return {
        "object_kind": "push",
        "event_name": "push",
        "before": before or "0" * 40,
        "after": after,
        "checkout_sha": after,
        "ref": f"refs/heads/{branch}",
        "ref_protected": branch in project.protected,
        "user_id": by.id,
        "user_username": by.username,
        "project_id": project.id,
        "project": _project(project),
        "commits": [_commit(project, commit) for commit in commits[-_MOST_PUSHED_COMMITS:]],
        "total_commits_count": len(commits),
    }


def _envelope(kind: str, project: Project, by: User) -> Json:
    user = {"id": by.id, "name": by.username, "username": by.username, "email": "[REDACTED]"}
    return {"object_kind": kind, "event_type": kind, "user": user, "project": _project(project)}


def _project(project: Project) -> Json:
    namespace, _, name = project.path.rpartition("/")
    return {
        "id": project.id,
        "name": name,
        "namespace": namespace.rpartition("/")[2],
        "path_with_namespace": project.path,
        "default_branch": project.default_branch,
        "web_url": project.web_url,
        "git_http_url": f"{project.web_url}.git",
    }


def _merge_request(request: MergeRequest) -> Json:
    project = request.project
    return {
        "id": request.id,
        "iid": request.iid,
        "title": request.title,
        "description": request.description,
        "author_id": request.author.id,
        "state": request.state,
        "state_id": _STATE_IDS[request.state],
        "draft": request.draft,
        "work_in_progress": request.draft,
        "source_branch": request.source_branch,
        "target_branch": request.target_branch,
        "source_project_id": request.source.id,
        "target_project_id": project.id,
        "source": _project(request.source),
        "target": _project(project),
        "last_commit": _commit(project, project.repository.show(request.head)),
        "merge_commit_sha": request.merge_commit,
        "squash_commit_sha": request.squash_commit,
        "created_at": _time(request.created_at),
        "updated_at": _time(request.updated_at),
        "url": request.web_url,
    }


def _note(written: Note) -> Json:
    thread, request = written.thread, written.request
    return {
        "id": written.id,
        "note": written.body,
        "author_id": written.author.id,
        "project_id": request.project.id,
        "noteable_type": "MergeRequest",
        "noteable_id": request.id,
        "discussion_id": thread.id,
        "type": thread.note_type,
        "position": thread.position,
        "system": written.system,
        "created_at": _time(written.created_at),
        "updated_at": _time(written.updated_at),
        "url": f"{request.web_url}#note_{written.id}",
    }


def _commit(project: Project, commit: Commit) -> Json:
    return {
        "id": commit.id,
        "title": commit.title,
        "message": commit.message,
        "timestamp": commit.committed_at.isoformat(),
        "url": f"{project.web_url}/-/commit/{commit.id}",
        "author": {"name": commit.author, "email": commit.email},
    }


def _time(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S UTC")
