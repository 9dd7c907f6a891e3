"""Every silence in a project, as people see it, and how one is lifted."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from app.learner.outcomes import reopen
from app.reviewer.places import fingerprint_of
from app.reviewer.silence import MAX_REJECTIONS, Rejection, Silence
from app.reviewer.similarity import alike
from memory_engine import Glyph, Outcome, PrecedentError, Space
from memory_engine.layers import holds, muted_lessons, rejected

ID_LENGTH = 8
SHORTEST_ID = 6

Cause = Literal["rejection", "rejections", "never", "format 1", "muted"]

_CAUSES: dict[Cause, str] = {
    "rejection": "rejected once",
    "rejections": "rejected in two merge requests",
    "never": "turned off with `never`",
    "format 1": "rejected before rejections had a scope",
    "muted": "muted by hand",
}


@dataclass(frozen=True, slots=True)
class Silenced:
    """A rejection that is in force, or a lesson that someone muted."""

    id: str
    advice: str
    scope: Literal["local", "similar lines", "project"]
    extent: str
    """The scope in words."""
    cause: Cause
    at: float
    url: str | None
    """The note that asked for it, or else its merge request."""
    merge_request: str = ""
    fingerprint: str = ""
    path: str = ""
    code: str = ""
    cited: list[str] = field(default_factory=list)
    muted: list[str] = field(default_factory=list)
    """Those of the cited that are muted for the project."""

    @property
    def why(self) -> str:
        return _CAUSES[self.cause]


def silences(space: Space) -> list[Silenced]:
    """Latest first."""
    muted, dismissed = rejected(space)
    latest = list(map(Rejection.of, dismissed[:MAX_REJECTIONS]))
    in_force, project_url = Silence(precedents=muted, rejections=latest), space.url
    found = []
    for number, outcome in enumerate(dismissed):
        is_compared = number < MAX_REJECTIONS and bool(outcome.message)
        is_wide = is_compared and not outcome.glyphs and in_force.is_project_wide(latest[number])
        found.append(_of_outcome(outcome, muted, is_wide, project_url))
    found += [_of_lesson(lesson, at) for lesson, at in muted_lessons(space)]
    return sorted(found, key=lambda each: -each.at)


def find_silences(space: Space, name: str, merge_request: str = "") -> list[Silenced]:
    """By a silence's id, the id of what it cites, or a finding's id in this merge request."""
    if len(name) < SHORTEST_ID:
        return []
    found = []
    for each in silences(space):
        own_finding = each.fingerprint if each.merge_request == merge_request else ""
        if any(known.startswith(name) for known in (each.id, own_finding, *each.cited)):
            found.append(each)
    return found


def lift(space: Space, lifted: Sequence[Silenced]) -> None:
    for each in lifted:
        if is_shared(space, each):
            raise PrecedentError(
                f"Other projects share {each.id}. Lift it in the space that holds it."
            )
    ids = {each.id for each in lifted}
    reopen(space, [outcome for outcome in rejected(space)[1] if _id_of(outcome) in ids])
    for each in lifted:
        if each.cause == "muted" and (lesson := space.get(each.id)):
            space.edit(lesson.id, state="active" if lesson.teacher else None)


def is_shared(space: Space, silence: Silenced) -> bool:
    """Whether it is a lesson that was muted in the shared space, and not in this one."""
    if silence.cause != "muted":
        return False
    own = space.get(silence.id) if holds(space, silence.id) else None
    return not own or own.state != "muted"


def still_muted(space: Space, lifted: Sequence[Silenced]) -> list[Silenced]:
    """The other silences that keep the advice of these muted for the project."""
    cited = {glyph_id for each in lifted for glyph_id in each.cited}
    worded = [each.advice for each in lifted if not each.cited]

    def mutes(other: Silenced) -> bool:
        if other.cited:
            return bool(cited.intersection(other.muted))
        return other.scope == "project" and any(alike(other.advice, said) for said in worded)

    return list(filter(mutes, silences(space)))


def _id_of(outcome: Outcome) -> str:
    return hashlib.sha256(outcome.finding.encode()).hexdigest()[:ID_LENGTH]


def _of_outcome(
    outcome: Outcome, muted: set[str], is_wide: bool, project_url: str | None
) -> Silenced:
    own_muted = [glyph_id for glyph_id in outcome.glyphs if glyph_id in muted]
    scope: Literal["local", "similar lines", "project"] = "local"
    cause: Cause = "rejection"
    extent = f"in {outcome.subject}, and on similar lines of {outcome.path or 'its file'}"
    if is_wide or outcome.scope == "project" or muted.intersection(outcome.glyphs[:1]):
        scope, cause, extent = "project", "rejections", "in the whole project"
    elif outcome.scope is None and outcome.glyphs:
        scope, extent = "similar lines", "on similar lines of any file"
    if outcome.scope != "local":
        cause = "never" if outcome.scope else "format 1"
    number = outcome.subject.removeprefix("!")
    has_page = project_url and number.isdecimal()
    return Silenced(
        id=_id_of(outcome),
        advice=outcome.message.partition("\n\n")[0],
        scope=scope,
        extent=extent,
        cause=cause,
        at=outcome.at,
        url=outcome.url or (f"{project_url}/-/merge_requests/{number}" if has_page else None),
        merge_request=outcome.subject,
        fingerprint=fingerprint_of(outcome),
        path=outcome.path,
        code=outcome.code[1:],
        cited=list(outcome.glyphs),
        muted=own_muted,
    )


def _of_lesson(lesson: Glyph, at: float) -> Silenced:
    extent, ids = "in the whole project", [lesson.id]
    return Silenced(
        lesson.id, lesson.text, "project", extent, "muted", at, None, cited=ids, muted=ids
    )
