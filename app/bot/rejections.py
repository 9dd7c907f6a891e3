"""Members turning findings down, by a reply, a thumbs-down or the command `reject`."""

import zlib
from collections.abc import Iterator
from functools import partial
from typing import Literal

from app.bot.progress import Progress
from app.bot.settings import project_settings
from app.bot.tasks import ThumbsDownTask
from app.gitlab.commands import finding_ids, parse_command, without_quotes
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import DEVELOPER
from app.gitlab.resources import Discussion, Note, User
from app.learner import dismiss, raised_fingerprints, rejects, undismiss
from app.models import Model
from memory_engine import Space

ACKNOWLEDGEMENT = "Understood. I won't raise this again in this project."


def take_rejections(
    request: MergeRequest, space: Space, model: Model | None, progress: Progress
) -> None:
    """Reads every thread, because not every rejection comes with an event."""
    for thread in request.discussions():
        for note in thread.notes:
            command = parse_command(note.body, request.gitlab.bot.username)
            if command and command.verb == "reject" and request.is_from_developer(note):
                reject_named(request, thread, command.text, space, progress)
        fingerprint = request.fingerprint(thread)
        if not fingerprint or fingerprint in progress.rejected:
            continue
        if reply := _rejecting_reply(request, thread, model, progress):
            reject(request, thread, space, progress, "reply", reply)
            progress.answered.append(reply.id)
        elif _objector(request, request.thumbs_down(thread.notes[0]) or []):
            reject(request, thread, space, progress, "thumbs-down")
    progress.save(space, request.iid)


def take_thumbs_down(task: ThumbsDownTask, request: MergeRequest, space: Space) -> None:
    """Goes by the event, which is all there is if emoji can't be read."""
    thread = next(
        (t for t in request.finding_threads().values() if t.notes[0].id == task.note), None
    )
    if not thread or (task.user and not _may_reject(request, task.user)):
        return
    fingerprint, progress = request.fingerprint(thread), Progress.load(space, request.iid)
    if not task.revoked and fingerprint not in progress.rejected:
        reject(request, thread, space, progress, "thumbs-down")
    elif task.revoked and progress.rejected.get(fingerprint) == "thumbs-down":
        undismiss(space, request.name, fingerprint)
        del progress.rejected[fingerprint]
        progress.read_afresh()
        progress.outdated = True
    progress.save(space, request.iid)


def missed_thumbs(
    request: MergeRequest, progress: Progress, occasion: str
) -> Iterator[ThumbsDownTask]:
    """The events that would bring `progress` in line with the emoji that GitLab shows."""
    watched = progress.swayed_by_emoji
    for fingerprint, thread in request.finding_threads().items():
        note = thread.notes[0]
        if fingerprint not in watched or (users := request.thumbs_down(note)) is None:
            continue
        task = partial(
            ThumbsDownTask,
            project=request.project.id,
            iid=request.iid,
            note=note.id,
            occasion=occasion,
        )
        if fingerprint in progress.rejected:
            yield from [] if users else [task(user=None, revoked=True)]
        elif user := _objector(request, users):
            yield task(user=user.id)


def reject_named(
    request: MergeRequest, thread: Discussion, text: str, space: Space, progress: Progress
) -> bool:
    """Reject the findings that the text names by id, or else the thread's. False if none."""
    starts = tuple(filter(None, finding_ids(text) or [request.fingerprint(thread)]))
    named = [key for key in raised_fingerprints(space, request.name) if key.startswith(starts)]
    for fingerprint in named:
        if fingerprint not in progress.rejected:
            dismiss(space, request.name, fingerprint)
            progress.rejected[fingerprint], progress.outdated = "reply", True
    return bool(named)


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


def _objector(request: MergeRequest, users: list[User]) -> User | None:
    return next((user for user in users if _may_reject(request, user.id)), None)


def _may_reject(request: MergeRequest, user: int) -> bool:
    return user != request.gitlab.bot.id and request.project.access(user) >= DEVELOPER
