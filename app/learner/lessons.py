"""Adds a lesson to what is known: a near-duplicate merges, and a contrary one supersedes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec
from pydantic import BaseModel

from app.reviewer.similarity import words
from memory_engine import Glyph, Link, PrecedentError, Rule, Space
from memory_engine.code.text import clip, one_line
from memory_engine.code.tokens import squeeze
from memory_engine.glyph import Severity, State, is_protected, state_of
from memory_engine.space import learn_lesson
from memory_engine.store import writes

REVERSES = "reverses"
"""Links a proposal to a person's lesson that confirming it would retire."""
ADMINISTRATOR = "administrator"
"""The teacher of a lesson that was confirmed outside GitLab."""

_NEIGHBOURS = 5
_ENFORCED = frozenset(("state", "severity", "good"))
"""The fields by which saying a lesson again could weaken it, or undo its muting."""

# Symbols stay in their words, as `C#` is not `C`. Only the punctuation of prose is left out.
_TERM = re.compile(r"[^\s`\"]*[^\s`\".,;:!]")
_NEGATIONS = frozenset(words("never not no avoid don't mustn't shouldn't", _TERM))
_EMPHASIS = frozenset(words("always do must should ever longer"))


class Draft(BaseModel):
    """A lesson that is not yet stored."""

    text: str
    reason: str = ""
    path: str | None = None
    bad: str = ""
    good: str = ""
    source: str = ""
    url: str | None = None
    commit: str | None = None
    state: State = "active"
    more_bad: list[str] = []
    more_good: list[str] = []
    language: str = ""
    severity: Severity | None = None
    rule: dict[str, str] | None = None
    """The fields of a `Rule`."""
    same_as: str | None = None
    """The id of a lesson that, by a model's reading, says the same."""
    replaces: list[str] = []
    teacher: str = ""

    def with_examples(self, bad: Sequence[str], good: Sequence[str]) -> Self:
        wrong, right = ([code for code in side if code.strip()] or [""] for side in (bad, good))
        first = {"bad": wrong[0], "good": right[0]}
        return self.model_copy(update=first | {"more_bad": wrong[1:], "more_good": right[1:]})

    def with_rule(self, rule: Rule) -> Self:
        return self.model_copy(update={"rule": msgspec.to_builtins(rule)})

    def lesson_fields(self) -> dict[str, Any]:
        fields = self.model_dump(exclude={"same_as", "replaces"}, exclude_none=True)
        fields |= {"more_bad": tuple(self.more_bad), "more_good": tuple(self.more_good)}
        return fields | {"rule": Rule(**self.rule) if self.rule else None}

    def as_lesson(self) -> Glyph:
        """To run its rule before it is kept."""
        return Glyph("draft", "lesson", **self.lesson_fields())


MayOverrule = Callable[[Glyph], bool]
"""Whether the teacher may change or reverse a lesson that is already known."""


class ProtectedError(PrecedentError):
    """The teacher may not overrule a lesson that a person taught or pinned."""

    def __init__(self, lesson: Glyph) -> None:
        who = "only a Maintainer or whoever taught it"
        super().__init__(f"It would overrule {_named(lesson)}, which {who} can do.")


@dataclass(frozen=True, slots=True)
class Kept:
    lesson: Glyph
    is_merged: bool
    """The lesson was already known."""
    retired: list[Glyph]
    outranked_by: list[Glyph]
    """Contrary lessons that stay in force."""
    keeps_edit: bool = False
    """The draft is what the lesson said before someone edited it."""
    is_muted: bool = False

    @property
    def remarks(self) -> list[str]:
        """What it did to other lessons, for whoever taught it."""
        merged = "It was merged with this lesson, which was already known."
        if self.keeps_edit:
            merged = "This lesson was taught in those words and then edited. The edit is kept."
        return [
            *[merged] * self.is_merged,
            *(f"It retired {_named(old)}." for old in self.retired),
            *(f"It contradicts {_named(old)}, which stays in force." for old in self.outranked_by),
            *["It is muted, and raises nothing until its silence is lifted."] * self.is_muted,
        ]


def _named(lesson: Glyph) -> str:
    return f"{lesson.id} (“{clip(one_line(lesson.text), 200)}”)"


def as_administrator(_: Glyph) -> bool:
    return True


def keep(
    draft: Draft,
    space: Space,
    at: float | None = None,
    may_overrule: MayOverrule = as_administrator,
) -> Kept:
    """With `at`, what people have done to the lesson since then stands."""
    known = _neighbours(draft, space)
    twin = next((g for g in known if g.id == draft.same_as or _repeats(draft, g)), None)
    contrary = [g for g in known if g.id in draft.replaces or _contradicts(draft, g)]
    twin = None if twin in contrary else twin
    if draft.state == "active":
        _refuse_if_protected(draft, twin, contrary, space, may_overrule)
    lesson = _reinforced(twin, draft, space) if twin else learn_lesson(space, draft.as_lesson(), at)

    retired, outranking = [], []
    for old in contrary:
        if old.id == lesson.id or lesson.retired or lesson.forgotten:
            continue
        if _outranks(old, draft, at):
            outranking.append(old)
            if is_protected(old) and draft.state == "proposed":
                lesson = space.relate(lesson.id, REVERSES, old.id)
        else:
            lesson = _supersede(old, lesson, space, draft.source)
            retired.append(old)
    keeps_edit = _began_as(lesson, draft) and writes.was_reworded(lesson)
    is_muted = space.standing(lesson.id).muted
    return Kept(lesson, bool(twin) or keeps_edit, retired, outranking, keeps_edit, is_muted)


def confirm(
    lesson: Glyph,
    space: Space,
    teacher: str = ADMINISTRATOR,
    may_overrule: MayOverrule = as_administrator,
) -> Kept:
    """Make a lesson active, and retire those that it was proposed to reverse."""
    targets = (space.get(link.target) for link in lesson.links if link.label == REVERSES)
    contrary = [old for old in targets if old and not old.retired]
    for old in (lesson, *contrary) if lesson.state == "muted" else contrary:
        if not may_overrule(old):
            raise ProtectedError(old)
    if state_of(lesson) != "active":
        lesson = space.edit(lesson.id, state="active", teacher=lesson.teacher or teacher)
    retired = [old for old in contrary if not old.pinned]
    for old in retired:
        lesson = _supersede(old, lesson, space, lesson.source)
    return Kept(lesson, False, retired, [old for old in contrary if old.pinned])


def _refuse_if_protected(
    draft: Draft, twin: Glyph | None, contrary: list[Glyph], space: Space, may_overrule: MayOverrule
) -> None:
    """Saying a lesson again is free, unless that would change it or bring it back."""
    same = twin or space.get(writes.lesson(draft.as_lesson()).id)
    changed = []
    if same and (same.retired or _gaps(same, draft).keys() & _ENFORCED):
        changed.append(same)
    for old in (*changed, *contrary):
        if not may_overrule(old):
            raise ProtectedError(old)


def _outranks(old: Glyph, draft: Draft, at: float | None) -> bool:
    if old.pinned or (draft.state == "proposed" and is_protected(old)):
        return True
    # An old merge that is learned late must not overrule what the team has decided since.
    return at is not None and bool(old.commit) and old.created > at


def _supersede(old: Glyph, lesson: Glyph, space: Space, source: str) -> Glyph:
    space.edit(old.id, retired=f"superseded by {source or lesson.id}")
    return space.relate(lesson.id, "supersedes", old.id)


def _neighbours(draft: Draft, space: Space) -> list[Glyph]:
    """Lessons of this space only: a project can't rewrite the shared ones."""
    query = "\n".join((draft.text, draft.bad, draft.good))
    near = [precedent.id for precedent in space.recall(query, _NEIGHBOURS, ["lesson"])]
    wanted = list(dict.fromkeys(filter(None, [draft.same_as, *draft.replaces, *near])))
    own = space.known(wanted)
    glyphs = (space.get(glyph_id) for glyph_id in wanted if glyph_id in own)
    return [glyph for glyph in glyphs if glyph and glyph.kind == "lesson" and not glyph.retired]


def _gaps(twin: Glyph, draft: Draft) -> dict[str, Any]:
    """What the draft adds to a lesson that says the same."""
    if draft.state == "proposed" and is_protected(twin):
        # An example would give a person's lesson a rule that nobody has confirmed.
        return {"reason": draft.reason} if draft.reason and not twin.reason else {}
    # If the lesson began as this very draft, an example that it lacks was taken out on purpose.
    wanted = ("reason",) if _began_as(twin, draft) else ("reason", "bad", "good")
    gaps = {name: getattr(draft, name) for name in wanted}
    gaps = {name: text for name, text in gaps.items() if text and not getattr(twin, name)}
    if draft.state == "active" and state_of(twin) != "active":
        gaps |= {"state": "active", "teacher": twin.teacher or draft.teacher}
    if draft.severity and draft.severity != twin.severity:
        gaps["severity"] = draft.severity
    if draft.rule and not twin.rule and state_of(twin) == "proposed":
        gaps["rule"] = draft.as_lesson().rule
    return gaps


def _began_as(lesson: Glyph, draft: Draft) -> bool:
    return lesson.id == writes.lesson(draft.as_lesson()).id


def _reinforced(twin: Glyph, draft: Draft, space: Space) -> Glyph:
    gaps = _gaps(twin, draft)
    link = Link("confirmed-by", draft.commit or "")
    if draft.commit and draft.commit != twin.commit and link not in twin.links:
        gaps["links"] = (*twin.links, link)
    if gaps:
        twin = space.edit(twin.id, **gaps)
    if (draft.source, draft.commit) != (twin.source, twin.commit):
        space.use([twin.id])
    return twin


def _repeats(draft: Draft, old: Glyph) -> bool:
    """The same rule in the same place, with no example that merging would lose."""
    examples = ((draft.bad, old.bad), (draft.good, old.good))
    compatible = all(not new or not was or squeeze(new) == squeeze(was) for new, was in examples)
    if not {*draft.more_bad} <= {*old.more_bad} or not {*draft.more_good} <= {*old.more_good}:
        return False
    return compatible and _same_place(draft, old) and _claim(draft.text) == _claim(old.text)


def _contradicts(draft: Draft, old: Glyph) -> bool:
    """The same rule with the opposite sign, or with its bad and good code swapped."""
    (mine, i_forbid), (theirs, they_forbid) = _claim(draft.text), _claim(old.text)
    examples = [squeeze(draft.bad), squeeze(draft.good)]
    swapped = all(examples) and examples == [squeeze(old.good), squeeze(old.bad)]
    return _same_place(draft, old) and (swapped or (mine == theirs and i_forbid != they_forbid))


def _same_place(draft: Draft, old: Glyph) -> bool:
    return (draft.path or None) == old.path and draft.language == old.language


def _claim(rule: str) -> tuple[Sequence[str], bool]:
    """The rule's words in order, and whether it opens by forbidding."""
    said = [word for word in words(rule.replace("\u2019", "'"), _TERM) if word not in _EMPHASIS]
    forbids = bool(said) and said[0] in _NEGATIONS
    return said[forbids:] or [rule], forbids
