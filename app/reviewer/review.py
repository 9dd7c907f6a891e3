"""One type for a review, whether it goes to GitLab, a terminal, CI or the backtest."""

from typing import Literal

from pydantic import BaseModel

from memory_engine import Precedent

Severity = Literal["info", "minor", "major", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "minor", "major", "critical")


class Suggestion(BaseModel):
    """Replaces the new side's lines `first` to `last`, both included."""

    first: int
    last: int
    code: str


class Finding(BaseModel):
    path: str
    line: int | None
    side: Literal["new", "old"] = "new"
    severity: Severity
    message: str
    origin: Literal["memory", "model"]
    precedents: list[Precedent] = []
    code: str = ""
    """The line itself."""
    fingerprint: str = ""
    """Hex digits that stay the same across pushes while the finding stands."""
    suggestion: Suggestion | None = None


class NotReviewed(BaseModel):
    path: str
    reason: str


class Review(BaseModel):
    status: Literal["reviewed", "partial", "skipped", "failed"]
    summary: str
    """Plain text: what was and wasn't checked, and why."""
    findings: list[Finding] = []
    lessons: list[Precedent] = []
    history: list[Precedent] = []
    not_reviewed: list[NotReviewed] = []
