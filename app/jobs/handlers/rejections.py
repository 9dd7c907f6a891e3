"""Members turning findings down, by a reply or a thumbs-down."""

import zlib
from collections.abc import Iterator
from typing import Literal

from app.gitlab.commands import parse_command, without_quotes
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import DEVELOPER
from app.gitlab.resources import Discussion, Note
from app.jobs.handlers.progress import Progress
from app.jobs.handlers.settings import project_settings
from app.jobs.handlers.tasks import ThumbsDownTask
from app.learner import dismiss, rejects, undismiss
from app.models import Model
from memory_engine import Space

ACKNOWLEDGEMENT = "Understood. I won't raise this again in this project."


def take_rejections(
    request: MergeRequest, space: Space, model: Model | None, progress: Progress
) -> None:
    """Reads every finding's thread, because not every rejection comes with an event."""
    for thread in request.discussions():
        fingerprint = request.fingerprint(thread)
        if not fingerprint or fingerprint in progress.rejected:
            continue
        if reply := _rejecting_reply(request, thread, model, progress):
            reject(request, thread, space, progress, "reply", reply)
            progress.answered.append(reply.id)
        elif any(_may_reject(request, user.id) for user in request.thumbs_down(thread.notes[0])):
            reject(request, thread, space, progress, "thumbs-down")
    progress.save(space, request.iid)


def take_thumbs_down(task: ThumbsDownTask, request: MergeRequest, space: Space) -> None:
    """Goes by the event, which is all there is if emoji can't be read."""
    thread = next((d for d in request.discussions() if d.notes[0].id == task.note), None)
    fingerprint = request.fingerprint(thread) if thread else ""
    if not (thread and fingerprint and _may_reject(request, task.user)):
        return
    progress = Progress.load(space, request.iid)
    if not task.revoked and fingerprint not in progress.rejected:
        reject(request, thread, space, progress, "thumbs-down")
    elif task.revoked and progress.rejected.get(fingerprint) == "thumbs-down":
        undismiss(space, request.name, fingerprint)
        del progress.rejected[fingerprint]
        progress.read_afresh()
        progress.outdated = True
    progress.save(space, request.iid)


def reject(
    request: MergeRequest,
    thread: Discussion,
    space: Space,
    progress: Progress,
    how: Literal["reply", "thumbs-down"],
    to_acknowledge: Note | None = None,
) -> None:
    fingerprint = request.fingerprint(thread)
    dismiss(space, request.name, fingerprint)
    if project_settings(request).mode != "shadow":
        if to_acknowledge:
            request.reply(thread, to_acknowledge, ACKNOWLEDGEMENT)
        if not thread.notes[0].resolved:
            request.resolve(thread, True)
    progress.rejected[fingerprint] = how
    progress.outdated = True


def unweighed_replies(
    request: MergeRequest, thread: Discussion, progress: Progress
) -> Iterator[Note]:
    """Members' replies that may reject the thread's finding. A command does not."""
    fingerprint = request.fingerprint(thread)
    for note in thread.notes[1:] if fingerprint and fingerprint not in progress.rejected else ():
        command = parse_command(note.body, request.gitlab.bot.username)
        is_new = _wording(note) not in progress.weighed and note.id not in progress.answered
        if is_new and (not command or command.verb == "ask") and request.is_from_developer(note):
            yield note


def _rejecting_reply(
    request: MergeRequest, thread: Discussion, model: Model | None, progress: Progress
) -> Note | None:
    for note in unweighed_replies(request, thread, progress):
        verdict = rejects(without_quotes(note.body), thread.notes[0].body, model)
        if verdict:
            return note
        if verdict is not None:
            progress.weighed.append(_wording(note))
    return None


def _wording(note: Note) -> str:
    """An edit makes it a new reply."""
    return f"{note.id}:{zlib.crc32(note.body.encode(errors='replace'))}"


def _may_reject(request: MergeRequest, user: int) -> bool:
    return user != request.gitlab.bot.id and request.project.access(user) >= DEVELOPER
