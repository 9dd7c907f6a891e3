"""What each command does, and what the bot says about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from app.bot.context import Context
from app.bot.progress import Progress
from app.bot.rejections import ACKNOWLEDGEMENT, reject, reject_named
from app.bot.reviews import review_now
from app.bot.settings import project_settings
from app.gitlab.commands import Command
from app.gitlab.comments import bullets, citation, paragraphs
from app.gitlab.diffs import read_change
from app.gitlab.markdown import code, inline, prose
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Discussion, Note
from app.learner import answer, raised_from, teach
from memory_engine import Glyph, Precedent, Space

MAX_CITED = 3
MAX_LESSON_CHARACTERS = 4000
SHORTEST_ID = 6

HELP = """\
Mention me with a question, or with one of these. They need Developer access.

| Say | To |
|---|---|
| `review` | review everything again, even in a draft |
| `remember …` | teach this project a lesson |
| `forget` | erase what a thread cites; or add a lesson's id or words |
| `reject ID` | turn down a finding that stands in the summary |
| `why` | see what a finding, or this review, rests on |
| `pause`, `resume` | stop and restart reviews of this merge request |

To turn down a finding that has a thread, react with 👎 or reply that it doesn't apply."""


@dataclass(frozen=True)
class ChatCommands:
    """One note to the bot. The caller saves `progress`."""

    request: MergeRequest
    discussion: Discussion
    note: Note
    space: Space
    context: Context
    progress: Progress

    def carry_out(self, command: Command) -> str:
        """Gives the reply, as Markdown."""
        if not self.request.is_from_developer(self.note):
            return "Commands and questions need Developer access to this project."
        actions: dict[str, Callable[[], str]] = {
            "review": self._review,
            "remember": lambda: self._remember(command.text),
            "forget": lambda: self._forget(command.text),
            "reject": lambda: self._reject(command.text),
            "why": self._why,
            "pause": self._pause,
            "resume": self._resume,
            "help": lambda: HELP,
            "ask": lambda: self._answer(command.text),
        }
        return actions[command.verb]()

    @property
    def _key(self) -> str:
        return f"note-{self.note.id}"

    def _review(self) -> str:
        review_now(self.request, self.space, self.context, self.progress, self._key, asked=True)
        if not self.request.is_open:
            return "This merge request is no longer open, so I did not review it."
        if self.progress.outdated:
            return "The code changed while I was reading it, so I did not finish."
        if project_settings(self.request).mode == "approve":
            return "The review is waiting for an administrator to release it."
        return "I have looked again. My summary on this merge request has the result."

    def _pause(self) -> str:
        progress = self.progress
        progress.paused = True
        # The review that this calls for is passed over, and says so in the gate's status.
        progress.outdated |= not (progress.review and progress.review.is_complete)
        return "Paused. I won't review this merge request until someone says `resume`."

    def _resume(self) -> str:
        self.progress.paused, self.progress.outdated = False, True
        return "Resumed."

    def _remember(self, text: str) -> str:
        if not any(map(str.isalnum, text)):
            return "Tell me what to remember, such as `remember to keep money in whole cents`."
        if len(text) > MAX_LESSON_CHARACTERS:
            return f"Not remembered: a lesson may have {MAX_LESSON_CHARACTERS:,} characters."
        name, url = self.request.name, self.request.note_url(self.note)
        runs, model = self.context.runs, self.context.model
        with runs.record("distil", self.space.name, name, url=url, key=self._key) as recorder:
            lessons = teach(text, self.space, model, source=name, url=url, recorder=recorder)
        return bullets("Remembered for this project:", map(self._with_id, lessons))

    def _forget(self, text: str) -> str:
        meant = self._described(text) if text else self._cited()[:1] or self._taught()
        if text and len(meant) != 1:
            near = meant or self._glyphs(p.id for p in self.space.recall(text, 3, ["lesson"]))
            advice = "Nothing was forgotten. Say `forget` with one of these ids:"
            return bullets(advice, map(self._with_id, near[:10])) or "I have no such lesson."
        if not meant:
            return "This thread cites nothing. Say `forget` with a lesson's id or words."
        if not self.space.known(glyph.id for glyph in meant):
            return "Every project shares that lesson, so only an administrator can forget it."
        if not text and self.request.fingerprint(self.discussion):
            reject(self.request, self.discussion, self.space, self.progress, "reply")
        self.space.forget(glyph.id for glyph in meant)
        self.progress.outdated = self.progress.review is not None
        return bullets("Forgotten:", map(self._with_id, meant))

    def _reject(self, text: str) -> str:
        if reject_named(self.request, self.discussion, text, self.space, self.progress):
            return ACKNOWLEDGEMENT
        return "That names no finding here. Say `reject` with the id that my summary gives for it."

    def _why(self) -> str:
        if self.request.fingerprint(self.discussion):
            cited = bullets("This finding rests on:", map(self._with_record, self._cited()))
            return cited or "This finding rests on the code alone, and on nothing in my memory."
        recalled = self.space.examine(read_change(self.request), MAX_CITED)
        shown = project_settings(self.request).mode == "comment" and self.progress.review
        lacking = "I have posted no review here." if self.request.is_open else "My review is over."
        return paragraphs(
            prose(shown.summary) if shown else lacking,
            bullets("The nearest fixes and lessons:", map(self._cite, recalled.lessons)),
            bullets("Changes that shaped these lines:", map(self._cite, recalled.history)),
        )

    def _answer(self, question: str) -> str:
        request, change = self.request, read_change(self.request)
        earlier = [
            note.body
            for note in self.discussion.notes
            if note.id < self.note.id and (request.is_own(note) or request.is_from_developer(note))
        ]
        url, runs = request.note_url(self.note), self.context.runs
        with runs.record("answer", self.space.name, request.name, url=url, key=self._key) as run:
            said = answer(
                question,
                self.space,
                self.context.model,
                change=change,
                thread=earlier,
                project=project_settings(request, change),
                recorder=run,
            )
        return paragraphs(prose(said.text), bullets("", map(self._with_reason, said.precedents)))

    def _cited(self) -> list[Glyph]:
        """The precedents of this thread's finding."""
        fingerprint = self.request.fingerprint(self.discussion)
        return self._glyphs(raised_from(self.space, self.request.name, fingerprint))

    def _taught(self) -> list[Glyph]:
        """The lessons that came from this thread."""
        urls = set(map(self.request.note_url, self.discussion.notes))
        return [lesson for lesson in self.space.glyphs(kinds=["lesson"]) if lesson.url in urls]

    def _described(self, text: str) -> list[Glyph]:
        """Erasing needs more than a likeness: an id, or words that the lesson really has."""
        words = " ".join(text.strip("`'\". ").casefold().split())
        if len(words) < SHORTEST_ID:
            return []
        lessons = self.space.glyphs(kinds=["lesson"])
        return self._glyphs([words]) or [
            lesson
            for lesson in lessons
            if lesson.id.startswith(words) or words in " ".join(lesson.text.casefold().split())
        ]

    def _glyphs(self, ids: Iterable[str]) -> list[Glyph]:
        return list(filter(None, map(self.space.get, ids)))

    def _with_record(self, glyph: Glyph) -> str:
        record = self.space.standing(glyph.id)
        counts = f"{record.raised} raised, {record.accepted} accepted, {record.dismissed} dismissed"
        return f"{self._with_reason(Precedent.of(glyph))} _Findings from it: {counts}._"

    def _with_id(self, glyph: Glyph) -> str:
        return f"{self._cite(Precedent.of(glyph))} · id {code(glyph.id)}"

    def _with_reason(self, precedent: Precedent) -> str:
        return f"{self._cite(precedent)} {inline(precedent.reason, 300)}".rstrip()

    def _cite(self, precedent: Precedent) -> str:
        return citation(precedent, self.request.project.url)
