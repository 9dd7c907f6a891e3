"""Rejecting a finding, turning advice off and lifting either, and what the bot says of each."""

from collections.abc import Sequence

from app.bot.authority import has_taught, is_maintainer
from app.bot.job import MergeRequestJob
from app.bot.progress import Rejection
from app.bot.publishers import PIPELINE_PUBLISHERS
from app.gitlab.commands import Command, finding_ids, named_ids
from app.gitlab.comments import bullets, citation, order, paragraphs
from app.gitlab.markdown import code, inline
from app.gitlab.resources import Discussion, Note, User
from app.learner import dismiss, raised_fingerprints, raised_from, record_raised
from app.learner.outcomes import dismissed_fingerprints
from app.learner.silences import Silenced, find_silences, lift, still_muted
from app.reviewer import Finding
from memory_engine import Glyph, Precedent, PrecedentError
from memory_engine.detectors.undoes import UNDOES
from memory_engine.glyph import Scope, is_protected

VERBS = ("reject", "never", "lift")

_NEEDS_MAINTAINER = "a Maintainer, or whoever taught it"
_CACHE = "Outside this merge request, that lasts only as long as the pipeline's cache."


class Silencing:
    """The store may lack some of the `findings` that the merge request shows."""

    def __init__(self, job: MergeRequestJob, findings: Sequence[Finding] = ()) -> None:
        self.job, self.findings = job, findings
        self.request, self.space, self.progress = job.request, job.space, job.progress
        self.in_pipeline = job.publishers is PIPELINE_PUBLISHERS

    def carry_out(self, command: Command, thread: Discussion, note: Note) -> str:
        """Gives the reply."""
        if command.verb == "lift":
            return self._lift(command.text, thread, note.author)
        named = self.named(command.text, thread)
        if not named:
            advice = (
                f"Say `{command.verb}` in its thread, or with the id that my summary gives for it."
            )
            return f"That names no finding here. {advice}"
        replies = []
        for fingerprint in named:
            is_for_good = command.verb == "never"
            if is_for_good and not self._may_turn_off(self._cited_ids(fingerprint), note.author):
                replies.append(f"Turning it off for the project needs {_NEEDS_MAINTAINER}.")
                is_for_good = False
            replies.append(
                self.reject(fingerprint, "reply", note, "project" if is_for_good else "local")
            )
        if self.request.fingerprint(thread) in named:
            self.job.publisher.resolve(thread)
        return paragraphs(*replies)

    def reject(self, fingerprint: str, how: Rejection, note: Note, scope: Scope = "local") -> str:
        """Gives the reply. For a thumbs-down, the note is the finding's own."""
        silence = self._dismiss(fingerprint, how, note, scope)
        undo = f"say {order(self.request, f'lift {silence.id}')}"
        if how == "thumbs-down":
            undo = f"remove the 👎, or {undo}"
        lasts = _CACHE if self.in_pipeline else ""
        return paragraphs(
            self._what_is_silenced(silence), f"{lasts} To take this back, {undo}.".strip()
        )

    def reject_as_forgotten(self, fingerprint: str, note: Note) -> str:
        """Gives a sentence for the reply. A model could otherwise say the same on its own."""
        silence = self._dismiss(fingerprint, "reply", note, "local")
        return (
            f"This finding is rejected too, which silences its advice {inline(silence.extent)},"
            f" even if it is taught again. To take that back, say"
            f" {order(self.request, f'lift {silence.id}')}."
        )

    def _dismiss(self, fingerprint: str, how: Rejection, note: Note, scope: Scope) -> Silenced:
        self._record_raised(fingerprint)
        dismiss(self.space, self.request.name, fingerprint, self.request.note_url(note), scope)
        self.progress.rejected[fingerprint] = how
        if fingerprint in self.progress.lifted:
            self.progress.lifted.remove(fingerprint)
        return find_silences(self.space, fingerprint, self.request.name)[0]

    def note_lifts(self) -> None:
        """A rejection may have been lifted elsewhere, or lost with a store that was replaced."""
        if not self.progress.rejected:
            return
        in_force = dismissed_fingerprints(self.space, self.request.name)
        for fingerprint in sorted(self.progress.rejected.keys() - in_force):
            del self.progress.rejected[fingerprint]
            self.progress.lifted.append(fingerprint)
            self.progress.read_afresh()

    def _what_is_silenced(self, silence: Silenced) -> str:
        muted = self._glyphs(silence.muted)
        if silence.scope == "project":
            because = "It was rejected in another merge request too, so " * (
                silence.cause == "rejections"
            )
            said = f"Understood. {because}I won't raise this advice again in this project."
        else:
            where = code(silence.path) if silence.path else "this file"
            said = (
                "Understood. I won't raise this advice again in this merge request, or on similar"
                f" lines of {where}. Elsewhere it still applies. {self._how_to_mute(silence)}"
            )
        undoing = "A change that undoes the fix itself is still flagged"
        if silence.advice.startswith(UNDOES):
            undoing += f", except on similar lines of {code(silence.path)}"
        has_fix = any(glyph.kind == "change" for glyph in muted)
        return paragraphs(
            said,
            bullets("Muted for the project:", map(self._cite, muted)),
            f"{undoing}." if has_fix else "",
        )

    def _how_to_mute(self, silence: Silenced) -> str:
        never = order(self.request, f"never {silence.fingerprint[:8]}")
        first = self.space.get(silence.cited[0]) if silence.cited else None
        if silence.cited and (first is None or is_protected(first)):
            return f"To turn it off for the project, {_NEEDS_MAINTAINER}, can say {never}."
        return "A rejection in another merge request would mute it for the project."

    def _lift(self, text: str, thread: Discussion, user: User) -> str:
        names = named_ids(text) or [self.request.fingerprint(thread)]
        found = {
            s.id: s for name in names for s in find_silences(self.space, name, self.request.name)
        }
        silences = list(found.values())
        if not silences:
            return "That names no silence. Say `lift` with its id, or in a rejected thread."
        by_maintainer = [each for each in silences if each.cause in ("never", "muted")]
        if not all(self._may_turn_off(each.cited, user) for each in by_maintainer):
            return f"Nothing was lifted. That silence needs {_NEEDS_MAINTAINER}."
        try:
            lift(self.space, silences)
        except PrecedentError as error:
            return f"Nothing was lifted. {inline(str(error))}"
        self.note_lifts()
        self.progress.outdated = self.progress.review is not None
        others = still_muted(self.space, silences)
        return paragraphs(
            bullets("Lifted:", map(self._describe, silences)),
            bullets("These still mute it for the project:", map(self._describe, others[:10])),
        )

    def _describe(self, silence: Silenced) -> str:
        return (
            f"{code(silence.id)} {inline(silence.advice, 200)} (silenced {inline(silence.extent)})"
        )

    def _may_turn_off(self, cited: Sequence[str], user: User) -> bool:
        project, glyphs = self.request.project, self._glyphs(cited)
        if is_maintainer(project, user):
            return True
        protected = [glyph for glyph in glyphs if is_protected(glyph)]
        is_all_known = bool(protected) and len(glyphs) == len(cited)
        return is_all_known and all(has_taught(project, user, glyph) for glyph in protected)

    def named(self, text: str, thread: Discussion) -> list[str]:
        """The findings that the text names by id, or else the thread's."""
        starts = tuple(filter(None, finding_ids(text) or [self.request.fingerprint(thread)]))
        known = {*raised_fingerprints(self.space, self.request.name)}
        known |= {finding.fingerprint for finding in self.findings}
        return sorted(fingerprint for fingerprint in known if fingerprint.startswith(starts))

    def _cited_ids(self, fingerprint: str) -> tuple[str, ...]:
        self._record_raised(fingerprint)
        return raised_from(self.space, self.request.name, fingerprint)

    def _record_raised(self, fingerprint: str) -> None:
        shown = (finding for finding in self.findings if finding.fingerprint == fingerprint)
        record_raised(self.space, self.request.name, shown)

    def _glyphs(self, ids: Sequence[str]) -> list[Glyph]:
        return list(filter(None, map(self.job.glyph, ids)))

    def _cite(self, glyph: Glyph) -> str:
        return citation(Precedent.of(glyph), self.request.project.url)
