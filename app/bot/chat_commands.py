"""What each command does, and what the bot says about it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from app.bot.authority import may_overrule
from app.bot.group_lessons import group_above, promote, reach_of
from app.bot.job import MergeRequestJob
from app.bot.remembering import parse_lesson
from app.bot.reviews import review_and_publish
from app.bot.silencing import VERBS, Silencing
from app.gitlab.commands import Command, named_ids
from app.gitlab.comments import bullets, citation, paragraphs
from app.gitlab.diffs import read_change
from app.gitlab.errors import UnavailableError
from app.gitlab.files import DefaultBranch
from app.gitlab.markdown import code, inline, prose
from app.gitlab.project import MAINTAINER
from app.gitlab.resources import Discussion, Note
from app.learner import answer, raised_from, teach
from app.learner.copies import copies_of
from app.learner.lessons import Kept, ProtectedError, confirm
from app.learner.teaching import Check, check
from app.runs import Step
from memory_engine import Glyph, Precedent, PrecedentError, StoreError
from memory_engine.code.text import one_line
from memory_engine.space import holds

MAX_CITED = 3
MAX_LESSON_CHARACTERS = 4000
SHORTEST_ID = 6

_TO_GROUP = re.compile(r"\bto +`?([\w./-]*\w)")

_STILL_SHARED = (
    "Other projects share a copy, which I still cite. Only an administrator can forget it:"
)

HELP = """\
Mention me with a question, or with one of these. They need Developer access.

| Say | To |
|---|---|
| `review` | review everything again, even in a draft |
| `remember …` | teach a lesson. `bad:` and `good:` lines, or a `diff` block, give it a rule |
| `forget` | erase what a thread cites; or add a lesson's id or words |
| `confirm ID` | make a proposed lesson active |
| `promote ID` | move a lesson to this project's group, or `to` a named one above it |
| `reject` | turn down a thread's finding, or one by id, here and on similar lines of its file |
| `never` | turn that advice off for the project. It needs a Maintainer, or whoever taught it |
| `lift` | take back a thread's rejection, or a silence named by id |
| `why` | see what a finding, or this review, rests on |
| `pause`, `resume` | stop and restart reviews of this merge request |

To turn down a finding that has a thread, react with 👎 or reply that it doesn't apply."""


class Reply(NamedTuple):
    text: str
    """Markdown."""
    needs_review: bool = False
    """The command has made the latest review, or the gate's status, wrong."""


class ChatCommands:
    """One note to the bot. The caller saves the job's progress."""

    def __init__(self, job: MergeRequestJob, discussion: Discussion, note: Note) -> None:
        self.job, self.discussion, self.note = job, discussion, note
        self.request, self.space = job.request, job.space
        self._key, self._url = f"note-{note.id}", job.request.note_url(note)

    def carry_out(self, command: Command) -> Reply:
        if not self.request.is_from_developer(self.note):
            return Reply("Commands and questions need Developer access to this project.")
        if command.verb in VERBS:
            return self._silence(command)
        commands: dict[str, Callable[[str], Reply]] = {
            "review": self._review,
            "remember": self._remember,
            "forget": self._forget,
            "confirm": self._confirm,
            "promote": self._promote,
            "why": self._why,
            "pause": self._pause,
            "resume": self._resume,
            "help": lambda _: Reply(HELP),
            "ask": self._answer,
        }
        return commands[command.verb](command.text)

    def _review(self, _: str) -> Reply:
        result = review_and_publish(self.job, self._key, asked=True)
        if not self.request.is_open:
            return Reply("This merge request is no longer open, so I did not review it.")
        if result.ending == "superseded":
            text = "The code changed while I was reading it, so I did not finish."
            return Reply(text, needs_review=True)
        is_quiet = self.job.settings.quiet and self.job.publisher.posts_reviews
        if is_quiet and result.review and result.review.has_nothing_to_say:
            return Reply(f"I have looked again. {inline(result.review.summary, 1_000)}")
        return Reply(self.job.publisher.after_review)

    def _pause(self, _: str) -> Reply:
        progress = self.job.progress
        progress.paused = True
        text = "Paused. I won't review this merge request until someone says `resume`."
        # That review is passed over, and says so in the gate's status.
        is_complete = progress.review and progress.review.is_complete
        is_current = progress.is_current(self.request.info) and not self.job.gate.is_unfinished
        return Reply(text, needs_review=not (is_complete and is_current))

    def _resume(self, _: str) -> Reply:
        self.job.progress.paused = False
        return Reply("Resumed.", needs_review=True)

    def _remember(self, text: str) -> Reply:
        if not any(map(str.isalnum, text)):
            return Reply(
                "Tell me what to remember, such as `remember to keep money in whole cents`."
            )
        if len(text) > MAX_LESSON_CHARACTERS:
            return Reply(f"Not remembered: a lesson may have {MAX_LESSON_CHARACTERS:,} characters.")
        project, model = self.request.project, self.job.context.model
        tree = DefaultBranch(project.gitlab, project.id)
        steps: list[Step] = []
        try:
            draft = parse_lesson(text)
            draft.source, draft.url = self.request.name, self._url
            draft.teacher = str(self.note.author.id)
            with self.job.record("distil", self._key, self._url, steps.append) as recorder:
                kept = teach(draft, self.space, model, tree, recorder, self._may_overrule)
        except StoreError:
            raise
        except PrecedentError as error:
            return Reply(f"Not remembered. {inline(str(error))}")
        checks = check([each.lesson for each in kept], self.space, tree)
        rows = map(self._with_check, kept, checks)
        failures = [step.data["reason"] for step in steps if step.kind == "error"]
        note = f"The model could not help with it: {inline(failures[0])}." if failures else ""
        return Reply(paragraphs(bullets("Remembered for this project:", rows), note))

    def _forget(self, text: str) -> Reply:
        meant = self._described(text) if text else self._cited()[:1] or self._taught()
        if text and len(meant) != 1:
            near = meant or self._glyphs(p.id for p in self.space.recall(text, 3, ["lesson"]))
            advice = "Nothing was forgotten. Say `forget` with one of these ids:"
            return Reply(bullets(advice, map(self._with_id, near[:10])) or "I have no such lesson.")
        if not meant:
            return Reply("This thread cites nothing. Say `forget` with a lesson's id or words.")
        if not any(holds(self.space, glyph.id) for glyph in meant):
            return Reply("That is not this project's own, so only an administrator can forget it.")
        if guarded := [glyph for glyph in meant if not self._may_overrule(glyph)]:
            advice = "Nothing was forgotten. Only a Maintainer, or whoever taught it, can forget:"
            return Reply(bullets(advice, map(self._with_id, guarded)))
        fingerprint = "" if text else self.request.fingerprint(self.discussion)
        if fingerprint:
            Silencing(self.job).reject(fingerprint, "reply", self.note)
            self.job.publisher.resolve(self.discussion)
        self.space.forget(glyph.id for glyph in meant)
        forgotten = bullets("Forgotten:", map(self._with_id, meant))
        copies = (copy for glyph in meant for copy in copies_of(self.space, glyph))
        shared = [self._with_id(copy.lesson) for copy in copies if copy.is_in_force]
        text = paragraphs(forgotten, bullets(_STILL_SHARED, shared))
        return Reply(text, needs_review=self.job.progress.review is not None)

    def _confirm(self, text: str) -> Reply:
        lessons = self._named_lessons(text)
        if not lessons:
            return Reply("That names no lesson. Say `confirm` with a lesson's id.")
        rows = [self._confirmed(lesson) for lesson in lessons]
        return Reply(paragraphs(*rows), needs_review=self.job.progress.review is not None)

    def _confirmed(self, lesson: Glyph) -> str:
        named = self._with_id(lesson)
        if not holds(self.space, lesson.id):
            return f"{named} is not this project's own, so only an administrator can confirm it."
        if self.space.standing(lesson.id).muted:
            return f"Not confirmed: {named} is muted. Say `lift` with its id first."
        try:
            kept = confirm(lesson, self.space, str(self.note.author.id), self._may_overrule)
        except ProtectedError as error:
            return f"Not confirmed: {named}. {inline(str(error))}"
        return f"Confirmed, and now active: {named}. {inline(' '.join(kept.remarks))}".rstrip()

    def _promote(self, text: str) -> Reply:
        project, lessons = self.request.project, self._named_lessons(text)
        if len(lessons) != 1:
            return Reply("Say `promote` with the id of one lesson.")
        named = _TO_GROUP.search(text)
        try:
            group = group_above(project, named[1] if named else "")
            if group.access(self.note.author.id) < MAINTAINER:
                return Reply(f"Not promoted. That needs a Maintainer of {code(group.path)}.")
            target = promote(lessons[0], project, group, self.job.context.memory)
        except (StoreError, UnavailableError):
            raise
        except PrecedentError as error:
            return Reply(f"Not promoted. {inline(str(error))}")
        return Reply(f"{self._with_id(lessons[0])} now applies to {inline(reach_of(target))}.")

    def _named_lessons(self, text: str) -> list[Glyph]:
        """By id, or else those that the thread cites or taught."""
        named = [lesson for name in named_ids(text) for lesson in self._with_id_like(name)]
        meant = named if text else self._cited()[:1] or self._taught()
        return [each for each in meant if each.kind == "lesson" and not each.retired]

    def _silence(self, command: Command) -> Reply:
        reply = Silencing(self.job).carry_out(command, self.discussion, self.note)
        return Reply(reply, needs_review=self.job.progress.outdated)

    def _may_overrule(self, glyph: Glyph) -> bool:
        return may_overrule(self.request.project, self.note.author, glyph)

    def _why(self, _: str) -> Reply:
        if self.request.fingerprint(self.discussion):
            cited = bullets("This finding rests on:", map(self._with_record, self._cited()))
            nothing = "This finding rests on the code alone, and on nothing in my memory."
            return Reply(cited or nothing)
        recalled = self.space.examine(read_change(self.request), MAX_CITED)
        shown = self.job.publisher.posts_reviews and self.job.progress.review
        lacking = "I have posted no review here." if self.request.is_open else "My review is over."
        text = paragraphs(
            prose(shown.summary) if shown else lacking,
            bullets("The nearest fixes and lessons:", map(self._cite, recalled.lessons)),
            bullets("Changes that shaped these lines:", map(self._cite, recalled.history)),
        )
        return Reply(text)

    def _answer(self, question: str) -> Reply:
        request, change = self.request, read_change(self.request)
        earlier = [
            note.body
            for note in self.discussion.notes
            if note.id < self.note.id and (request.is_own(note) or request.is_from_developer(note))
        ]
        with self.job.record("answer", self._key, self._url) as recorder:
            said = answer(
                question,
                self.space,
                self.job.context.model,
                change=change,
                thread=earlier,
                project=self.job.settings_for(change),
                recorder=recorder,
            )
        cited = bullets("", map(self._with_reason, said.precedents))
        return Reply(paragraphs(prose(said.text), cited))

    def _cited(self) -> list[Glyph]:
        """The precedents of this thread's finding."""
        fingerprint = self.request.fingerprint(self.discussion)
        cited = raised_from(self.space, self.request.name, fingerprint)
        return list(filter(None, map(self.job.citable.get, cited)))

    def _taught(self) -> list[Glyph]:
        """The lessons that came from this thread."""
        urls = set(map(self.request.note_url, self.discussion.notes))
        return [lesson for lesson in self.space.glyphs(kinds=["lesson"]) if lesson.url in urls]

    def _described(self, text: str) -> list[Glyph]:
        """Erasing needs more than a likeness: an id, or words that the lesson really has."""
        words = one_line(text.strip("`'\". ").casefold())
        if len(words) < SHORTEST_ID:
            return []
        lessons = self.space.glyphs(kinds=["lesson"])
        return self._glyphs([words]) or [
            lesson
            for lesson in lessons
            if lesson.id.startswith(words) or words in one_line(lesson.text.casefold())
        ]

    def _with_id_like(self, name: str) -> list[Glyph]:
        start = f"lesson-{name.removeprefix('lesson-')}"
        return self._glyphs([start]) or [
            lesson for lesson in self.space.glyphs(kinds=["lesson"]) if lesson.id.startswith(start)
        ]

    def _glyphs(self, ids: Iterable[str]) -> list[Glyph]:
        return list(filter(None, map(self.space.get, ids)))

    def _with_record(self, glyph: Glyph) -> str:
        record = self.space.standing(glyph.id)
        counts = f"{record.raised} raised, {record.accepted} accepted, {record.dismissed} dismissed"
        return f"{self._with_reason(Precedent.of(glyph))} _Findings from it: {counts}._"

    def _with_id(self, glyph: Glyph) -> str:
        return f"{self._cite(Precedent.of(glyph))} · id {code(glyph.id)}"

    def _with_check(self, kept: Kept, checked: Check) -> str:
        places = (f"\n  - {code(f'{p.path}:{p.line}')} {code(p.code)}" for p in checked.places)
        said = " ".join((*kept.remarks, checked.message))
        return f"{self._with_id(kept.lesson)}. {inline(said, 2_000)}{''.join(places)}"

    def _with_reason(self, precedent: Precedent) -> str:
        return f"{self._cite(precedent)} {inline(precedent.reason, 300)}".rstrip()

    def _cite(self, precedent: Precedent) -> str:
        return citation(precedent, self.request.project.url)
