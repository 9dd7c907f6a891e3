"""Doing what a member asks of the bot, and answering once."""

from app.bot.chat_commands import ChatCommands
from app.bot.context import Context
from app.bot.progress import Progress
from app.bot.rejections import take_rejections
from app.bot.settings import project_settings
from app.bot.tasks import NoteTask
from app.gitlab.commands import Command, parse_command
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Discussion, Note
from memory_engine import Space


def on_note(task: NoteTask, request: MergeRequest, space: Space, context: Context) -> None:
    found = ((d, note) for d in request.discussions() for note in d.notes if note.id == task.note)
    discussion, note = next(found, (None, None))
    if not (discussion and note):
        return
    progress = Progress.load(space, request.iid)
    if request.fingerprint(discussion):
        take_rejections(request, space, context.model, progress)
    if not (command := open_command(request, discussion, note, progress)):
        return
    if note.id not in progress.unsent:
        text = ChatCommands(request, discussion, note, space, context, progress).carry_out(command)
        progress.unsent[note.id] = text
        progress.save(space, request.iid)
    if project_settings(request).mode != "shadow":
        request.reply(discussion, note, progress.unsent[note.id])
    del progress.unsent[note.id]
    progress.answered.append(note.id)
    progress.save(space, request.iid)


def open_command(
    request: MergeRequest, discussion: Discussion, note: Note, progress: Progress
) -> Command | None:
    """What the note asks of the bot, if that is still to do. Strangers get no answer at all."""
    if not request.is_from_person(note) or note.id in progress.answered:
        return None
    if request.has_reply(discussion, note) and note.id not in progress.unsent:
        return None
    command = parse_command(note.body, request.gitlab.bot.username)
    return command if command and request.project.access(note.author.id) else None
