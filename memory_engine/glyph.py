"""What the memory holds (glyphs and outcomes) and what it answers with (precedents)."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct

from memory_engine.code.footprint import Footprint

Kind = Literal["change", "lesson", "symbol", "doc"]
Verdict = Literal["raised", "accepted", "dismissed", "reopened"]
"""`reopened` takes a dismissal back, and counts as `raised`."""
Scope = Literal["local", "project"]
"""A `local` dismissal holds in its merge request, and on similar lines of its file."""
LAST_TIME = 1e11
Time = Annotated[float, Meta(ge=0, le=LAST_TIME)]
"""Unix seconds, within what a calendar can show."""

Severity = Literal["info", "minor", "major", "critical"]
State = Literal["active", "proposed", "muted"]
"""An active lesson's matches are findings. A proposed one's are only candidates."""
Closeness = Literal["exact", "weak"]

SCANNED: tuple[Kind, ...] = ("symbol", "doc")
ERASED = "(Forgotten)"
"""Stands where an outcome or a mark quoted a glyph that has been forgotten."""
_ACCEPTED_TO_CONFIRM = 2


class Link(Struct, frozen=True, array_like=True, order=True):
    """An association from one glyph to another, such as `imports` or `supersedes`."""

    label: str
    target: str


class Rule(Struct, frozen=True, omit_defaults=True):
    """What finds a lesson's mistake in code: an ast-grep rule, or else a regex."""

    language: str = ""
    """As ast-grep names it. For a regex, any kind of file, such as `sql`; empty for all."""
    config: str = ""
    """JSON with ast-grep's `rule`, and any `constraints`, `utils` and `transform`."""
    fix: str | None = None
    """What replaces a match. It may use the rule's metavariables."""
    regex: str = ""
    """In RE2's syntax, which takes linear time."""
    unless: str = ""
    """A regex that excuses a match of `regex` when their statement has it too."""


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
    more_bad: tuple[str, ...] = ()
    more_good: tuple[str, ...] = ()
    """A lesson's further examples."""
    language: str = ""
    """The only language that a lesson is about. If empty, any that its examples fit."""
    severity: Severity = "major"
    rule: Rule | None = None
    """A rule that someone wrote. Without one, rules are worked out from the examples."""
    no_rule: str = ""
    """Why the lesson is only advice, if its rule failed a check."""
    state: State | None = None
    """None for a lesson of format 1. `state_of` gives the one in force."""
    teacher: str = ""
    """The GitLab user id of the member who taught or confirmed a lesson, or `administrator`."""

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
    scope: Scope | None = None
    """How far a dismissal reaches. None in format 1, where one could mute what it cited."""
    url: str | None = None
    """The note that dismissed it."""
    replaced: Time = 0.0
    """When its space was last replaced. It wins over every verdict from before then."""
    removed: bool = False
    """A tombstone: the store that replaced its space lacked it."""

    @property
    def subject(self) -> str:
        """Its merge request, such as `!12`."""
        return self.finding.rpartition(":")[0]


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
    created: float = 0.0
    """When it landed or was taught, in Unix seconds. 0 if that is unknown."""
    match: Closeness | None = None
    """From recall: it has the id or the very string asked for, or only a few of the words."""

    @classmethod
    def of(
        cls, glyph: Glyph, score: float = 0.0, space: str = "", match: Closeness | None = None
    ) -> "Precedent":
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
            created=glyph.created,
            match=match,
        )


@dataclass(frozen=True, slots=True)
class Fix:
    """Whole lines to put in place of the lines `first` to `last`."""

    first: int
    last: int
    code: str


@dataclass(frozen=True, slots=True)
class Match:
    """A line of a change to which earlier fixes or lessons may apply."""

    path: str
    line: int
    side: Literal["new", "old"]
    relation: str
    """It `undoes` a fix, `repeats` a fixed mistake, or `breaks` a lesson.

    It `reverts` an earlier change when it undoes it and says so.
    """
    sure: bool
    """Certain enough to say with no model. The others are only worth a look."""
    score: float
    precedents: tuple[Precedent, ...]
    grave: bool = True
    """The evidence speaks of a defect. Otherwise it shows only that similar code was changed."""
    message: str = ""
    """What to tell the author, as plain text."""
    severity: Severity | None = None
    """The lesson's own. Otherwise `grave` decides between major and minor."""
    fix: Fix | None = None


@dataclass(frozen=True, slots=True)
class Recollection:
    """What memory has to say about a change. Each list is best first."""

    lessons: tuple[Precedent, ...] = ()
    history: tuple[Precedent, ...] = ()
    matches: tuple[Match, ...] = ()
    problems: tuple[str, ...] = ()
    """Sentences on what could not be checked, such as a rule that is invalid."""
    advice: tuple[Precedent, ...] = ()
    """Lessons with no rule whose path matches a changed file."""
    candidates: tuple[Match, ...] = ()
    """Looser matches, each of one precedent, for a model to sift. Only when asked for."""


def state_of(lesson: Glyph, accepted: int = 0, muted: bool = False) -> State:
    """Given how many of its findings were accepted, and whether rejections have muted it."""
    if muted or lesson.state == "muted":
        return "muted"
    if lesson.pinned or accepted >= _ACCEPTED_TO_CONFIRM:
        return "active"
    # In format 1, only a lesson that was drawn from a merge has a commit.
    return lesson.state or ("proposed" if lesson.commit else "active")


def is_protected(glyph: Glyph) -> bool:
    """Whether a person taught, confirmed or pinned it. Other members' rejections don't mute it."""
    return glyph.pinned or (glyph.kind == "lesson" and state_of(glyph) != "proposed")
