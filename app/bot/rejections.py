"""Members turning findings down, by a reply, a thumbs-down or the command `reject`."""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial

from app.bot.job import MergeRequestJob
from app.bot.progress import Progress, Rejection
from app.bot.publishers import PIPELINE_PUBLISHERS
from app.bot.tasks import ThumbsDownTask
from app.gitlab.commands import finding_ids, without_quotes
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Discussion, Note, User
from app.jobs.job import Task
from app.learner import dismiss, raised_fingerprints, record_raised, rejects, undismiss
from app.reviewer import Finding

ACKNOWLEDGEMENT = "Understood. I won't raise this again in this project."
PIPELINE_ACKNOWLEDGEMENT = (
    "Understood. I won't raise this finding again on this merge request. On others, the advice "
    "can return if the pipeline's cache is lost."
)


def take_rejections(job: MergeRequestJob, findings: Sequence[Finding] = ()) -> bool:
    """Reads every thread, because not every rejection comes with an event. True if any is new.

    The store may lack some of the `findings` that the merge request shows.
    """
    request, progress = job.request, job.progress
    known = len(progress.rejected)
    in_pipeline = job.publishers is PIPELINE_PUBLISHERS
    acknowledgement = PIPELINE_ACKNOWLEDGEMENT if in_pipeline else ACKNOWLEDGEMENT
    for thread in request.discussions():
        for note in thread.notes:
            command = request.command(note)
            if command and command.verb == "reject" and request.is_from_developer(note):
                reject_named(job, thread, command.text, findings)
        fingerprint = request.fingerprint(thread)
        if not fingerprint or fingerprint in progress.rejected:
            continue
        if reply := _rejecting_reply(job, thread):
            reject_thread(job, thread, "reply", findings)
            job.publisher.reply(thread, reply, acknowledgement)
            progress.answered.append(reply.id)
        elif _objector(request, request.thumbs_down(thread.notes[0]) or []):
            reject_thread(job, thread, "thumbs-down", findings)
    job.save_progress()
    return len(progress.rejected) > known


def on_thumbs_down(task: ThumbsDownTask, job: MergeRequestJob) -> list[Task]:
    """Goes by the event, which is all there is if emoji can't be read."""
    request, progress = job.request, job.progress
    threads = request.finding_threads().values()
    thread = next((thread for thread in threads if thread.notes[0].id == task.note), None)
    if not thread or (task.user and not request.is_developer(User(id=task.user))):
        return []
    fingerprint = request.fingerprint(thread)
    if not task.revoked and fingerprint not in progress.rejected:
        reject_thread(job, thread, "thumbs-down")
    elif task.revoked and progress.rejected.get(fingerprint) == "thumbs-down":
        undismiss(job.space, request.name, fingerprint)
        del progress.rejected[fingerprint]
        progress.read_afresh()
    else:
        return job.review_if_due()  # An earlier attempt may have done it, and died.
    return job.review_again()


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
    job: MergeRequestJob, thread: Discussion, text: str, findings: Sequence[Finding] = ()
) -> bool:
    """Reject the findings that the text names by id, or else the thread's. False if none."""
    starts = tuple(filter(None, finding_ids(text) or [job.request.fingerprint(thread)]))
    known = {*raised_fingerprints(job.space, job.request.name), *(f.fingerprint for f in findings)}
    named = [fingerprint for fingerprint in known if fingerprint.startswith(starts)]
    for fingerprint in named:
        if fingerprint not in job.progress.rejected:
            _reject(job, fingerprint, "reply", findings)
    return bool(named)


def reject_thread(
    job: MergeRequestJob, thread: Discussion, how: Rejection, findings: Sequence[Finding] = ()
) -> None:
    _reject(job, job.request.fingerprint(thread), how, findings)
    job.publisher.resolve(thread)


def _reject(
    job: MergeRequestJob, fingerprint: str, how: Rejection, findings: Sequence[Finding]
) -> None:
    record_raised(
        job.space, job.request.name, (f for f in findings if f.fingerprint == fingerprint)
    )
    dismiss(job.space, job.request.name, fingerprint)
    job.progress.rejected[fingerprint] = how


def unweighed_replies(
    request: MergeRequest, thread: Discussion, progress: Progress
) -> Iterator[Note]:
    """Members' replies that may reject the thread's finding. A command does not."""
    fingerprint = request.fingerprint(thread)
    for note in thread.notes[1:] if fingerprint and fingerprint not in progress.rejected else ():
        command = request.command(note)
        is_new = _wording(note) not in progress.weighed and note.id not in progress.answered
        if is_new and (not command or command.verb == "ask") and request.is_from_developer(note):
            yield note


def _rejecting_reply(job: MergeRequestJob, thread: Discussion) -> Note | None:
    for note in unweighed_replies(job.request, thread, job.progress):
        is_rejection = rejects(without_quotes(note.body), thread.notes[0].body, job.context.model)
        if is_rejection:
            return note
        if is_rejection is not None:
            job.progress.weighed.append(_wording(note))
    return None


def _wording(note: Note) -> str:
    """An edit makes it a new reply."""
    return f"{note.id}:{zlib.crc32(note.body.encode(errors='replace'))}"


def _objector(request: MergeRequest, users: list[User]) -> User | None:
    return next(filter(request.is_developer, users), None)
