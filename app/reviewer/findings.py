"""One type for a review, whether it goes to GitLab, a terminal, CI or the backtest."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from app.runs import Usage
from memory_engine import Precedent

Severity = Literal["info", "minor", "major", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "minor", "major", "critical")

Side = Literal["new", "old"]

MAX_OTHER_PLACES = 10


class Suggestion(BaseModel):
    """Replaces the new side's lines `first` to `last`, both included."""

    first: int
    last: int
    code: str

    @property
    def lines(self) -> str:
        one = self.first == self.last
        return f"line {self.first}" if one else f"lines {self.first} to {self.last}"


class Finding(BaseModel):
    path: str
    line: int | None
    side: Side = "new"
    severity: Severity
    message: str
    """Plain text, which a model may have written. Links and quotes are in `precedents`."""
    origin: Literal["memory", "model"]
    precedents: list[Precedent] = []
    code: str = ""
    """The line itself."""
    fingerprint: str = ""
    """Hex digits that stay the same across pushes while the finding stands."""
    suggestion: Suggestion | None = None
    also: list[str] = []
    """Some other places with the same mistake, each as `path:line`."""
    neighbours: str = ""
    """For memory's findings, a digest of the lines around, which tells whether a push left them."""
    is_proposal: bool = False
    """A model made it, and it cites only proposed lessons. It fails no gate."""
    later: Literal["mended", "standing", "gone"] | None = None
    """Only in a backtest: what had become of the line by the end of the history."""
    mended_in: str | None = None
    """The commit that mended it."""

    @property
    def place(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"

    def add_place(self, twin: "Finding") -> None:
        if twin.place not in (self.place, *self.also):
            self.also = [*self.also, twin.place][:MAX_OTHER_PLACES]

    @property
    def is_guess(self) -> bool:
        """Whether memory raised it from an earlier change, and not from a rule."""
        return self.origin == "memory" and self.precedents[0].kind == "change"

    def reaches(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.severity) >= SEVERITIES.index(severity)

    def fails(self, gate: Severity) -> bool:
        return self.reaches(gate) and not self.is_proposal


@dataclass(frozen=True, slots=True)
class Related(Precedent):
    """A precedent that is worth a look, and raised no finding."""

    place: str = ""
    """The `path:line` of this change that brought it up, if one did."""
    note: str = ""
    """What it has to do with that line, as plain text."""


class NotReviewed(BaseModel):
    path: str
    reason: str


class Sibling(BaseModel):
    """A place that the change leaves as it is, with the mistake that it fixes elsewhere."""

    path: str
    line: int
    code: str
    function: str = ""
    """The start of the function around it, by which it is known when lines move."""
    why: str = ""


class Sweep(BaseModel):
    lesson: str
    places: list[Sibling]


class Review(BaseModel):
    status: Literal["reviewed", "partial", "skipped", "failed"]
    summary: str
    """Plain text: what was and wasn't checked, and why."""
    findings: list[Finding] = []
    related: list[Related] = []
    """At most three, best first."""
    advice: list[Precedent] = []
    """Lessons for the changed paths that no rule or model has checked."""
    lessons: list[Precedent] = []
    history: list[Precedent] = []
    not_reviewed: list[NotReviewed] = []
    usage: Usage = Usage()
    judged: list[str] = []
    """Digests of the hunks that a model has read, so that the next review can pass over them."""
    withdrawn: list[str] = []
    """The fingerprints of memory's findings that the model has withdrawn."""
    has_notes: bool = False
    """Whether the summary names a problem, or says more than that nothing was found."""
    retry: bool = False
    """The model failed in a way that may pass, so reviewing again may say more."""
    sweep: Sweep | None = None
    """Where a merge request's fix may also apply. These are not findings."""

    @property
    def is_complete(self) -> bool:
        """Whether nothing went unread but what nobody expects a review to read."""
        return self.status in ("reviewed", "skipped")

    @property
    def has_nothing_to_say(self) -> bool:
        said = (self.findings, self.related, self.advice, self.sweep, self.has_notes)
        return self.is_complete and not any(said)
