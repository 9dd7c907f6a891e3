"""Finds where members have turned findings down: by a reply, a thumbs-down or a command."""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial

from app.bot.job import MergeRequestJob
from app.bot.progress import Progress, Rejection
from app.bot.silencing import VERBS, Silencing
from app.bot.tasks import ThumbsDownTask
from app.gitlab.commands import Command, without_quotes
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Discussion, Note, User
from app.jobs.job import Task
from app.learner import rejects, undismiss
from app.reviewer import Finding


def take_rejections(job: MergeRequestJob, findings: Sequence[Finding] = ()) -> bool:
    """Reads every thread, because not every rejection comes with an event. True if any is new.

    The store may lack some of the `findings` that the merge request shows.
    """
    request, progress, silencing = job.request, job.progress, Silencing(job, findings)
    silencing.note_lifts()
    known, threads = set(progress.rejected), request.discussions()
    for thread in filter(request.fingerprint, threads):
        _take_thumbs(silencing, thread)
    # In the order in which they were written, since a later note may lift an earlier one.
    notes = [(note, thread) for thread in threads for note in thread.notes]
    for note, thread in sorted(notes, key=lambda pair: pair[0].id):
        command = request.command(note)
        if command and command.verb in VERBS:
            _take_command(silencing, thread, note, command)
        elif _is_unweighed(request, thread, note, progress):
            _weigh(silencing, thread, note)
    for thread in threads:
        _watch_thumbs_again(job, thread)
    job.save_progress()
    return not known.issuperset(progress.rejected)


def _take_thumbs(silencing: Silencing, thread: Discussion) -> None:
    request, progress = silencing.request, silencing.progress
    fingerprint, note = request.fingerprint(thread), thread.notes[0]
    how = progress.rejected.get(fingerprint)
    if how == "reply" or fingerprint in progress.lifted:
        return
    users = request.thumbs_down(note)
    if how and users == []:
        _withdraw(silencing.job, fingerprint)
    elif not how and _objector(request, users or []):
        _reject(silencing, thread, note, "thumbs-down")


def _watch_thumbs_again(job: MergeRequestJob, thread: Discussion) -> None:
    """Once a finding whose rejection was lifted has no thumbs-down, the next one is new."""
    fingerprint, lifted = job.request.fingerprint(thread), job.progress.lifted
    if fingerprint in lifted and job.request.thumbs_down(thread.notes[0]) == []:
        lifted.remove(fingerprint)


def _withdraw(job: MergeRequestJob, fingerprint: str) -> None:
    undismiss(job.space, job.request.name, fingerprint)
    del job.progress.rejected[fingerprint]
    job.progress.read_afresh()
    job.progress.outdated = job.progress.review is not None


def _take_command(silencing: Silencing, thread: Discussion, note: Note, command: Command) -> None:
    """Outside a finding's thread, the service answers it in the note's own job."""
    job, progress = silencing.job, silencing.progress
    if note.id in progress.answered or not job.request.is_from_developer(note):
        return
    if note.id not in progress.unsent:
        if command.verb != "lift" and not silencing.named(command.text, thread):
            return  # The next review may yet tell which finding it means.
        progress.keep_reply(thread, note, silencing.carry_out(command, thread, note))
        job.save_progress()  # A second `lift` would find nothing to lift, and say so.
    # In a finding's thread, the answer to a later rejection must not come before this one.
    is_due = silencing.in_pipeline or job.request.fingerprint(thread)
    if is_due or job.request.has_reply(thread, note):
        job.publisher.reply(thread, note, progress.unsent[note.id])
        progress.note_answered(note)


def _weigh(silencing: Silencing, thread: Discussion, note: Note) -> None:
    job, progress = silencing.job, silencing.progress
    is_rejection: bool | None = False
    # What is said of a rejected finding must not reject it again once that is lifted.
    if job.request.fingerprint(thread) not in progress.rejected:
        is_rejection = rejects(without_quotes(note.body), thread.notes[0].body, job.context.model)
    if is_rejection:
        _reject(silencing, thread, note, "reply")
        progress.answered.append(note.id)
    elif is_rejection is not None:
        progress.weighed.append(_wording(note))


def _reject(silencing: Silencing, thread: Discussion, note: Note, how: Rejection) -> None:
    job = silencing.job
    reply = silencing.reject(job.request.fingerprint(thread), how, note)
    job.publisher.reply(thread, note, reply)
    job.publisher.resolve(thread)


def on_thumbs_down(task: ThumbsDownTask, job: MergeRequestJob) -> list[Task]:
    """Events can come in any order, so one counts alone only if emoji can't be read."""
    request, progress, silencing = job.request, job.progress, Silencing(job)
    threads = request.finding_threads().values()
    thread = next((thread for thread in threads if thread.notes[0].id == task.note), None)
    if not thread or (task.user and not request.is_developer(User(id=task.user))):
        return []
    silencing.note_lifts()
    fingerprint = request.fingerprint(thread)
    users = request.thumbs_down(thread.notes[0])
    is_down = not task.revoked if users is None else bool(_objector(request, users))
    if is_down and not task.revoked and fingerprint not in progress.rejected:
        _reject(silencing, thread, thread.notes[0], "thumbs-down")
    elif not is_down and progress.rejected.get(fingerprint) == "thumbs-down":
        _withdraw(job, fingerprint)
    else:
        _watch_thumbs_again(job, thread)
        job.save_progress()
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


def unweighed_replies(
    request: MergeRequest, thread: Discussion, progress: Progress
) -> Iterator[Note]:
    """Members' replies that may reject the thread's finding."""
    if request.fingerprint(thread) not in progress.rejected:
        yield from (note for note in thread.notes if _is_unweighed(request, thread, note, progress))


def _is_unweighed(
    request: MergeRequest, thread: Discussion, note: Note, progress: Progress
) -> bool:
    """A command is no reply to the finding."""
    if not request.fingerprint(thread):
        return False
    command = request.command(note)
    is_new = _wording(note) not in progress.weighed and note.id not in progress.answered
    return is_new and (not command or command.verb == "ask") and request.is_from_developer(note)


def _wording(note: Note) -> str:
    """An edit makes it a new reply."""
    return f"{note.id}:{zlib.crc32(note.body.encode(errors='replace'))}"


def _objector(request: MergeRequest, users: list[User]) -> User | None:
    return next(filter(request.is_developer, users), None)
