"""One note to the bot, with what every command needs to know of it."""

from typing import NamedTuple

from app.bot.authority import may_overrule
from app.bot.job import MergeRequestJob
from app.gitlab.comments import citation
from app.gitlab.markdown import code
from app.gitlab.resources import Discussion, Note
from app.learner import raised_from
from memory_engine import Glyph, Precedent


class Reply(NamedTuple):
    text: str
    """Markdown."""
    needs_review: bool = False
    """The command has made the latest review, or the gate's status, wrong."""


class Mention:
    def __init__(self, job: MergeRequestJob, discussion: Discussion, note: Note) -> None:
        self.job, self.discussion, self.note = job, discussion, note
        self.request, self.space = job.request, job.space
        self.key, self.url = f"note-{note.id}", job.request.note_url(note)

    def may_overrule(self, glyph: Glyph) -> bool:
        return may_overrule(self.request.project, self.note.author, glyph)

    def cited_ids(self) -> tuple[str, ...]:
        """Of the precedents of this thread's finding."""
        fingerprint = self.request.fingerprint(self.discussion)
        return raised_from(self.space, self.request.name, fingerprint)

    def cited(self) -> list[Glyph]:
        """Those that are still there."""
        return list(filter(None, map(self.job.glyph, self.cited_ids())))

    def cite(self, precedent: Precedent) -> str:
        return citation(precedent, self.request.project.url)

    def with_id(self, glyph: Glyph) -> str:
        return f"{self.cite(Precedent.of(glyph))} · id {code(glyph.id)}"
