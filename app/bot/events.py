"""From a webhook's payload to a decision, with no I/O.

A payload only says where to look: the jobs read everything else from the API.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from app.bot.tasks import GateTask, MergeTask, NoteTask, PipelineTask, ReviewTask, ThumbsDownTask
from app.gitlab.commands import mentions_anyone
from app.gitlab.markers import read_marker
from app.jobs.job import Task
from app.learner import rejects
from app.settings import Settings
from memory_engine import PrecedentError

Id = Annotated[int, Field(gt=0, lt=2**63)]
Sha = Annotated[str, Field(pattern=r"^[0-9A-Za-z]{0,64}$")]

_DRAFT_TITLE = re.compile(r"\s*(draft:|\[draft\]|\(draft\)|wip:|\[wip\])", re.IGNORECASE)


@dataclass(frozen=True)
class Ignored:
    reason: str


class _Commit(BaseModel):
    id: Sha = ""


class _Project(BaseModel):
    id: Id | None = None


class _MergeRequest(BaseModel):
    iid: Id
    target_project_id: Id | None = None
    action: str | None = None
    state: str | None = None
    oldrev: Sha | None = None
    last_commit: _Commit | None = None
    target_branch: str | None = None
    updated_at: str | None = None


class _Note(BaseModel):
    id: Id
    note: str | None = None
    system: bool | None = None


class _Emoji(BaseModel):
    id: Id | None = None
    name: str
    user_id: Id
    awardable_type: str
    awardable_id: Id
    action: str | None = None


class _Pipeline(BaseModel):
    id: Id | None = None
    ref: Annotated[str, Field(max_length=1024)] | None = None
    tag: bool | None = None
    source: str | None = None
    status: str | None = None


class _Event(BaseModel):
    project: _Project = _Project()

    def project_of(self, request: _MergeRequest) -> int:
        """A merge request from a fork belongs to its target."""
        if project := request.target_project_id or self.project.id:
            return project
        raise PrecedentError("The event names no project: target_project_id is missing.")


class _MergeRequestEvent(_Event):
    object_attributes: _MergeRequest
    changes: dict[str, Any] | None = None


class _NoteEvent(_Event):
    object_attributes: _Note
    merge_request: _MergeRequest


class _EmojiEvent(_Event):
    object_attributes: _Emoji
    merge_request: _MergeRequest
    event_type: str | None = None


class _PipelineEvent(_Event):
    object_attributes: _Pipeline = _Pipeline()
    merge_request: _MergeRequest | None = None


def decide(payload: object, settings: Settings, now: float) -> Task | Ignored:
    """Raises `PrecedentError` for an event of a handled kind that lacks what it needs."""
    if not isinstance(payload, dict):
        raise PrecedentError("The event must be a JSON object.")
    kind = payload.get("object_kind")
    try:
        if kind == "merge_request":
            event = _MergeRequestEvent.model_validate(payload)
            return _on_merge_request(event, now + settings.settle_seconds)
        if kind == "note" and payload.get("merge_request"):
            return _on_note(_NoteEvent.model_validate(payload))
        if kind == "emoji" and payload.get("merge_request"):
            return _on_emoji(_EmojiEvent.model_validate(payload))
        if kind == "pipeline":
            return _on_pipeline(_PipelineEvent.model_validate(payload))
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise PrecedentError(f"Not a valid {kind} event: {field}: {problem['msg']}.") from None
    return Ignored("not about a merge request")


def _on_merge_request(event: _MergeRequestEvent, settled: float) -> Task | Ignored:
    request = event.object_attributes
    project = event.project_of(request)
    # System hooks and old releases send no action, which leaves the state to go by.
    action = request.action or {"opened": "open", "merged": "merge"}.get(request.state or "")
    if action == "merge":
        # An event that came before the merge must not use up the key of the real one.
        occasion = _digest(request.state, request.updated_at)
        return MergeTask(project=project, iid=request.iid, occasion=occasion)
    if action not in ("open", "reopen", "update") or request.state in ("closed", "merged"):
        return Ignored("the merge request was neither opened, pushed to nor merged")
    if action == "update" and not (request.oldrev or _needs_review(event.changes or {})):
        return Ignored("the code did not change")
    return ReviewTask(
        project=project,
        iid=request.iid,
        head=request.last_commit.id if request.last_commit else "",
        replaces=request.oldrev or "",
        again=action != "open" and not request.oldrev,
        occasion=_digest(action, request.updated_at, request.target_branch),
        not_before=settled if request.oldrev else 0.0,
    )


def _needs_review(changes: dict[str, Any]) -> bool:
    """Whether the merge request left draft or was given another target."""
    changed = {name: values for name, values in changes.items() if isinstance(values, dict)}
    if "target_branch" in changed:
        return True
    if draft := changed.get("draft") or changed.get("work_in_progress"):
        return draft.get("current") is False
    title = changed.get("title", {})
    was_draft, is_draft = (_DRAFT_TITLE.match(str(title.get(t))) for t in ("previous", "current"))
    return bool(was_draft and not is_draft)


def _on_note(event: _NoteEvent) -> Task | Ignored:
    note, request = event.object_attributes, event.merge_request
    body = note.note or ""
    if note.system or read_marker(body):
        return Ignored("not written by a person")
    # A rejection that takes a model to recognise waits for the next review, merge or catch-up.
    if not (mentions_anyone(body) or rejects(body)):
        return Ignored("neither a mention nor a rejection")
    project = event.project_of(request)
    return NoteTask(project=project, iid=request.iid, note=note.id, occasion=_digest(body))


def _on_emoji(event: _EmojiEvent) -> Task | Ignored:
    emoji, request = event.object_attributes, event.merge_request
    if not (emoji.name.startswith("thumbsdown") and emoji.awardable_type == "Note"):
        return Ignored("not a thumbs-down on a note")
    return ThumbsDownTask(
        project=event.project_of(request),
        iid=request.iid,
        note=emoji.awardable_id,
        user=emoji.user_id,
        revoked=(emoji.action or event.event_type) == "revoke",
        occasion=str(emoji.id),
    )


def _on_pipeline(event: _PipelineEvent) -> Task | Ignored:
    """Each change of its status counts, so that a later event makes up for a lost one."""
    pipeline, request = event.object_attributes, event.merge_request
    if not pipeline.id or pipeline.tag or pipeline.source == "parent_pipeline":
        return Ignored("not a pipeline that can decide a merge")
    occasion = _digest(pipeline.status)
    if request and pipeline.source == "merge_request_event":
        project = event.project_of(request)
        return GateTask(project=project, iid=request.iid, pipeline=pipeline.id, occasion=occasion)
    if not (pipeline.ref and event.project.id):
        return Ignored("the pipeline has no branch")
    return PipelineTask(
        project=event.project.id, branch=pipeline.ref, pipeline=pipeline.id, occasion=occasion
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]
