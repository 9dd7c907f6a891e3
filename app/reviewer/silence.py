"""Advice that the team has rejected, and which must not come back in any file."""

from collections.abc import Sequence

from pydantic import BaseModel

from app.reviewer.findings import Finding
from app.reviewer.places import fingerprint, fingerprint_of
from app.reviewer.similarity import ALIKE, alike, overlap
from memory_engine import Space
from memory_engine.space import rejected

ALIKE_ON_ALIKE_LINES = 0.2
MAX_REJECTIONS = 500
"""The latest rejections are compared by wording. Those of a precedent count for ever."""


class Silence(BaseModel):
    precedents: set[str] = set()
    """Those rejected at least as often as followed, unless someone has pinned them."""
    rejections: list[tuple[str, str, str]] = []
    """The precedent (or nothing), line and message of each rejected finding, latest first."""
    fingerprints: set[str] = set()
    """A line has one thread, so a new finding there would reopen the one that was rejected."""

    @classmethod
    def of(cls, space: Space) -> "Silence":
        unwanted, dismissed = rejected(space, MAX_REJECTIONS)
        return cls(
            precedents=unwanted,
            rejections=[
                (next(iter(outcome.glyphs), ""), outcome.code[1:], outcome.message)
                for outcome in dismissed
                if outcome.message
            ],
            fingerprints=set(map(fingerprint_of, dismissed)),
        )

    def covers(self, finding: Finding) -> bool:
        cited = {precedent.id for precedent in finding.precedents}
        if finding.precedents and finding.precedents[0].id in self.precedents:
            return True
        if (finding.fingerprint or fingerprint(finding)) in self.fingerprints:
            return True
        return any(
            (glyph in cited and alike(code, finding.code))
            or (finding.origin == "model" and _same_advice(finding, code, message))
            for glyph, code, message in self.rejections
        )

    def nearest(self, findings: Sequence[Finding], limit: int) -> list[str]:
        """The rejected messages most like these findings, for a model to tell paraphrases by."""
        said = "\n".join(f"{finding.code} {finding.message}" for finding in findings)
        ranked = sorted(self.rejections, key=lambda r: -overlap(f"{r[1]} {r[2]}", said))
        return list(dict.fromkeys(message for _, _, message in ranked))[:limit]


def _same_advice(finding: Finding, code: str, message: str) -> bool:
    enough = ALIKE_ON_ALIKE_LINES if alike(code, finding.code) else ALIKE
    return overlap(message, finding.message) >= enough
