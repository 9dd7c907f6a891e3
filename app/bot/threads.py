"""What members said in review, as the learner takes it."""

from app.gitlab.commands import without_quotes
from app.gitlab.files import FilesAt
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Discussion, Note, Position
from app.learner import Thread
from memory_engine.code.paths import may_hold_secrets

MAX_THREADS = 30


def members_threads(request: MergeRequest) -> list[Thread]:
    """Those that led to a change come first."""
    said = _said(request)
    said.sort(key=lambda pair: not _led_to_change(request, *pair))
    return [_thread(request, discussion, notes) for discussion, notes in said[:MAX_THREADS]]


def heeded_threads(request: MergeRequest) -> list[Thread]:
    """Only those that led to a change, which saves reading the files of the rest."""
    heeded = [pair for pair in _said(request) if _led_to_change(request, *pair)]
    return [_thread(request, discussion, notes) for discussion, notes in heeded[:MAX_THREADS]]


def _said(request: MergeRequest) -> list[tuple[Discussion, list[Note]]]:
    """Leaves out the bot's threads whole: replies there would teach it its own findings."""
    return [
        (discussion, notes)
        for discussion in request.discussions()
        if not request.is_own(discussion.notes[0])
        and (notes := [note for note in discussion.notes if _teaches(request, note)])
    ]


def _teaches(request: MergeRequest, note: Note) -> bool:
    """An internal note could come back as a lesson in a public comment."""
    if note.internal or note.confidential or not without_quotes(note.body):
        return False
    return not request.command(note) and request.is_from_developer(note)


def _thread(request: MergeRequest, discussion: Discussion, notes: list[Note]) -> Thread:
    place = discussion.notes[0].position
    return Thread(
        comments=tuple(without_quotes(note.body) for note in notes),
        path=place.new_path if place else "",
        code=_line(request, place) if place else "",
        url=request.note_url(notes[0]),
        led_to_change=_led_to_change(request, discussion, notes),
    )


def _led_to_change(request: MergeRequest, discussion: Discussion, notes: list[Note]) -> bool:
    """GitLab moves a thread along with each push until its line is changed, and then says so."""
    first = discussion.notes[0]
    if first is not notes[0] or not first.position:
        return False
    told = any(note.system and note.body.startswith("changed this") for note in discussion.notes)
    return told or first.position.head_sha != request.info.head


def _line(request: MergeRequest, place: Position) -> str:
    if not place.new_line or may_hold_secrets(place.new_path):
        return ""
    lines = (FilesAt(request.project, place.head_sha).read(place.new_path) or "").split("\n")
    return "".join(lines[place.new_line - 1 : place.new_line])
