"""Doing what a member asks of the bot, and answering once."""

from app.bot.chat_commands import carry_out
from app.bot.job import MergeRequestJob
from app.bot.mention import Mention
from app.bot.progress import Progress
from app.bot.rejections import take_rejections
from app.bot.tasks import NoteTask
from app.gitlab.commands import Command, is_to_one_user
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Discussion, Note
from app.jobs.job import Task


def on_note(task: NoteTask, job: MergeRequestJob) -> list[Task]:
    request = job.request
    found = ((d, note) for d in request.discussions() for note in d.notes if note.id == task.note)
    discussion, note = next(found, (None, None))
    if not (discussion and note):
        return []
    if request.fingerprint(discussion):
        take_rejections(job)
    following = []
    if command := open_command(request, discussion, note, job.progress):
        following = _answer(job, discussion, note, command)
    is_outdated = job.progress.outdated or job.progress.shows_rejected_finding
    return job.review_again() if is_outdated else following


def _answer(
    job: MergeRequestJob, discussion: Discussion, note: Note, command: Command
) -> list[Task]:
    """The reply is saved before it is sent, so that a retry does not repeat the command."""
    progress = job.progress
    if note.id in progress.unsent:
        following = job.review_if_due()
    else:
        reply = carry_out(command, Mention(job, discussion, note))
        progress.keep_reply(discussion, note, reply.text)
        following = job.review_again() if reply.needs_review else []
        job.save_progress()
    job.publisher.reply(discussion, note, progress.unsent[note.id])
    _resolve_if_done(job, discussion)
    progress.note_answered(note)
    job.save_progress()
    return following


def _resolve_if_done(job: MergeRequestJob, answered: Discussion) -> None:
    """An open thread can block the merge, so leave open only what is a finding or people's talk."""
    request = job.request
    if request.fingerprint(answered):
        return
    # Read again, since people may have joined in during a long command.
    for thread in request.discussions():
        if thread.id != answered.id:
            continue
        notes = [note for note in thread.notes if note.id not in job.progress.plain]
        if not any(_is_for_people(request, note) for note in notes):
            job.publisher.resolve(thread)


def _is_for_people(request: MergeRequest, note: Note) -> bool:
    if note.system or request.is_own(note):
        return False
    command = request.command(note)
    if not (command and is_to_one_user(note.body)):
        return True
    # A doubt about a line is a review comment, whoever is asked.
    return command.verb == "ask" and note.position is not None


def open_command(
    request: MergeRequest, discussion: Discussion, note: Note, progress: Progress
) -> Command | None:
    """What the note asks of the bot, if that is still to do. Strangers get no answer at all."""
    if note.id in progress.answered:
        return None
    if request.has_reply(discussion, note) and note.id not in progress.unsent:
        return None
    command = request.command(note)
    if command and request.is_from_person(note) and request.project.access(note.author.id):
        return command
    return None
