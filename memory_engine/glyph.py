"""What the memory holds (glyphs and outcomes) and what it answers with (precedents)."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct

from memory_engine.code.footprint import Footprint

Kind = Literal["change", "lesson", "symbol", "doc"]
Verdict = Literal["raised", "accepted", "dismissed", "reopened"]
"""`reopened` takes a dismissal back, and counts as `raised`."""
Time = Annotated[float, Meta(ge=0, le=1e11)]
"""Unix seconds, within what a calendar can show."""

SCANNED: tuple[Kind, ...] = ("symbol", "doc")


class Link(Struct, frozen=True, array_like=True, order=True):
    """An association from one glyph to another, such as `imports` or `supersedes`."""

    label: str
    target: str


class Glyph(Struct, frozen=True, omit_defaults=True):
    """One thing remembered."""

    id: str
    kind: Kind
    text: str = ""
    """A change's title, a lesson's rule, or the start of a symbol or section."""
    name: str = ""
    """A symbol's qualified name or a section's heading."""
    reason: str = ""
    """Why: a change's description, or a lesson's rationale."""
    source: str = ""
    url: str | None = None
    commit: str | None = None
    path: str | None = None
    """The file of a scanned glyph, or the glob where a lesson applies."""
    line: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None
    bad: str = ""
    good: str = ""
    footprint: Footprint | None = None
    links: tuple[Link, ...] = ()
    created: Time = 0.0
    used: Time = 0.0
    pinned: bool = False
    retired: str = ""
    """Why the glyph is no longer cited. Empty while it is in force."""
    forgotten: bool = False

    @property
    def digest(self) -> str:
        """A hash of what the glyph says, whatever its origin and state."""
        parts = (self.text, self.reason, self.bad, self.good)
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()


class Outcome(Struct, frozen=True, omit_defaults=True):
    """What became of one finding. Counts and strength derive from these."""

    finding: str
    """Unique in the space: the merge request and the finding's fingerprint."""
    verdict: Verdict
    at: Time
    glyphs: tuple[str, ...] = ()
    path: str = ""
    code: str = ""
    message: str = ""


@dataclass(frozen=True, slots=True)
class Precedent:
    """A glyph as an answer. `before` and `after` are the lines that made it one."""

    id: str
    kind: Kind
    text: str
    source: str = ""
    commit: str | None = None
    url: str | None = None
    path: str | None = None
    line: int | None = None
    score: float = 0.0
    reason: str = ""
    before: str = ""
    after: str = ""
    space: str = ""

    @classmethod
    def of(cls, glyph: Glyph, score: float = 0.0, space: str = "") -> "Precedent":
        return cls(
            id=glyph.id,
            kind=glyph.kind,
            text=glyph.text,
            source=glyph.source,
            commit=glyph.commit,
            url=glyph.url,
            path=glyph.path,
            line=glyph.line,
            score=score,
            reason=glyph.reason,
            before=glyph.bad,
            after=glyph.good,
            space=space,
        )


@dataclass(frozen=True, slots=True)
class Match:
    """A line of a change to which earlier fixes or lessons may apply."""

    path: str
    line: int
    side: Literal["new", "old"]
    relation: Literal["undoes", "repeats", "breaks"]
    """It undoes a fix, repeats a fixed mistake, or breaks a lesson."""
    sure: bool
    """Certain enough to say with no model. The others are for a model to judge."""
    score: float
    precedents: tuple[Precedent, ...]
    grave: bool = True
    """The evidence speaks of a defect. Otherwise it shows only that similar code was changed."""
    message: str = ""
    """What to tell the author, as plain text."""


@dataclass(frozen=True, slots=True)
class Recollection:
    """What memory has to say about a change. Each list is best first."""

    lessons: tuple[Precedent, ...] = ()
    history: tuple[Precedent, ...] = ()
    matches: tuple[Match, ...] = ()
