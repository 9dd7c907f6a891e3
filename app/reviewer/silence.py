"""The advice that the team has rejected, and how far each rejection reaches."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from pydantic import BaseModel

from app.reviewer.findings import Finding
from app.reviewer.places import fingerprint, fingerprint_of
from app.reviewer.similarity import ALIKE, alike, overlap
from memory_engine import Change, Outcome, Space
from memory_engine.detectors.undoes import UNDOES
from memory_engine.glyph import Scope
from memory_engine.layers import rejected

ALIKE_ON_ALIKE_LINES = 0.2
MAX_REJECTIONS = 500
"""Only the latest are compared by wording beyond their own merge request and file."""


class Rejection(NamedTuple):
    """The runs of format 1 hold only the first three fields."""

    precedent: str
    code: str
    message: str
    scope: Scope | None = None
    subject: str = ""
    path: str = ""
    glyphs: tuple[str, ...] = ()

    @classmethod
    def of(cls, outcome: Outcome) -> "Rejection":
        first = next(iter(outcome.glyphs), "")
        where = (outcome.scope, outcome.subject, outcome.path)
        return cls(first, outcome.code[1:], outcome.message, *where, outcome.glyphs)

    def is_on_line_like(self, finding: Finding) -> bool:
        return self.path == finding.path and alike(self.code, finding.code)


class Silence(BaseModel):
    """What is silenced in the review of one change."""

    subject: str = ""
    """The change's merge request, if it has one."""
    precedents: set[str] = set()
    """Those that are muted for the project."""
    rejections: list[Rejection] = []
    """Latest first."""
    fingerprints: set[str] = set()
    """A line has one thread, so a new finding there would reopen the one that was rejected."""

    @classmethod
    def of(cls, space: Space, change: Change) -> "Silence":
        muted, dismissed = rejected(space)
        paths = {file.path for file in change.files}
        older = dismissed[MAX_REJECTIONS:]
        nearby = [o for o in older if o.path in paths or o.subject == change.source]
        kept = [*dismissed[:MAX_REJECTIONS], *nearby]
        whole_lines = [o for o in kept if o.subject == change.source or not (o.scope and o.message)]
        return cls(
            subject=change.source,
            precedents=muted,
            rejections=[Rejection.of(outcome) for outcome in kept if outcome.message],
            fingerprints=set(map(fingerprint_of, whole_lines)),
        )

    def covers(self, finding: Finding) -> bool:
        if (finding.fingerprint or fingerprint(finding)) in self.fingerprints:
            return True
        if finding.origin == "memory" and finding.message.startswith(UNDOES):
            return any(_excuses_undoing(rejection, finding) for rejection in self.rejections)
        if finding.precedents and finding.precedents[0].id in self.precedents:
            return True
        return any(
            self._covers_precedent(rejection, finding) or self._covers_wording(rejection, finding)
            for rejection in self.rejections
        )

    def nearest(self, findings: Sequence[Finding], limit: int) -> list[str]:
        """The rejected messages most like these findings, for a model to tell paraphrases by."""
        said = "\n".join(f"{finding.code} {finding.message}" for finding in findings)
        ranked = sorted(self.rejections, key=lambda r: -overlap(f"{r.code} {r.message}", said))
        reaching = (r for r in ranked if any(self._reaches(r, finding) for finding in findings))
        return list(dict.fromkeys(rejection.message for rejection in islice(reaching, limit)))

    def is_project_wide(self, rejection: Rejection) -> bool:
        """Whether its wording is silenced in every file."""
        if rejection.scope != "local":
            return True
        if rejection.glyphs:
            return self.precedents.issuperset(rejection.glyphs)
        return any(is_same_advice_again(rejection, other) for other in self.rejections)

    def _is_local_to(self, rejection: Rejection, finding: Finding) -> bool:
        is_same_request = bool(self.subject) and rejection.subject == self.subject
        return is_same_request or rejection.is_on_line_like(finding)

    def _reaches(self, rejection: Rejection, finding: Finding) -> bool:
        if rejection.scope is None or self._is_local_to(rejection, finding):
            return True
        # A lesson is muted by the rule for precedents, and not by a likeness of words.
        cites_lesson = any(precedent.kind == "lesson" for precedent in finding.precedents)
        return not cites_lesson and self.is_project_wide(rejection)

    def _covers_precedent(self, rejection: Rejection, finding: Finding) -> bool:
        cited = [precedent.id for precedent in finding.precedents]
        if rejection.scope is None:
            return rejection.precedent in cited and alike(rejection.code, finding.code)
        is_same_advice = bool(cited) and cited[0] in rejection.glyphs
        return is_same_advice and self._is_local_to(rejection, finding)

    def _covers_wording(self, rejection: Rejection, finding: Finding) -> bool:
        if finding.origin != "model":
            return False
        enough = ALIKE_ON_ALIKE_LINES if alike(rejection.code, finding.code) else ALIKE
        is_alike = overlap(rejection.message, finding.message) >= enough
        return is_alike and self._reaches(rejection, finding)


def is_same_advice_again(one: Rejection, other: Rejection) -> bool:
    """Whether two merge requests rejected the same advice, which cited nothing."""
    if one.glyphs or other.glyphs or one.subject == other.subject:
        return False
    return alike(one.message, other.message)


def _excuses_undoing(rejection: Rejection, finding: Finding) -> bool:
    is_same_fix = rejection.precedent == finding.precedents[0].id
    return (
        rejection.message.startswith(UNDOES) and is_same_fix and rejection.is_on_line_like(finding)
    )
