"""Adds a lesson to what is known: a near-duplicate merges, and a contrary one supersedes."""

import re
from collections.abc import Sequence
from typing import Any, Self

import msgspec
from pydantic import BaseModel

from app.reviewer.similarity import words
from memory_engine import Glyph, Link, Rule, Space
from memory_engine.code.tokens import squeeze
from memory_engine.glyph import Severity, State, state_of

_NEIGHBOURS = 5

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


def keep(draft: Draft, space: Space, at: float | None = None) -> Glyph:
    """The stored lesson, new or old. With `at`, what people have done to it since then stands."""
    known = _neighbours(draft, space)
    twin = next((g for g in known if g.id == draft.same_as or _repeats(draft, g)), None)
    contrary = [g for g in known if g.id in draft.replaces or _contradicts(draft, g)]
    if twin and twin not in contrary:
        lesson = _reinforced(twin, draft, space)
    else:
        lesson = space.learn(**draft.lesson_fields(), at=at)
    for old in contrary:
        # A pin is a person's decision, which only a person undoes.
        # An old merge that is learned late must not overrule what the team has decided since.
        outranked = old.pinned or (at is not None and old.commit and old.created > at)
        if old.id != lesson.id and not outranked and not (lesson.retired or lesson.forgotten):
            lesson = space.relate(lesson.id, "supersedes", old.id)
            space.edit(old.id, retired=f"superseded by {draft.source or lesson.id}")
    return lesson


def _neighbours(draft: Draft, space: Space) -> list[Glyph]:
    """Lessons of this space only: a project can't rewrite the shared ones."""
    query = "\n".join((draft.text, draft.bad, draft.good))
    near = [precedent.id for precedent in space.recall(query, _NEIGHBOURS, ["lesson"])]
    wanted = list(dict.fromkeys(filter(None, [draft.same_as, *draft.replaces, *near])))
    own = space.known(wanted)
    glyphs = (space.get(glyph_id) for glyph_id in wanted if glyph_id in own)
    return [glyph for glyph in glyphs if glyph and glyph.kind == "lesson" and not glyph.retired]


def _reinforced(twin: Glyph, draft: Draft, space: Space) -> Glyph:
    gaps = {name: getattr(draft, name) for name in ("reason", "bad", "good")}
    gaps = {name: text for name, text in gaps.items() if text and not getattr(twin, name)}
    if draft.state == "active" and state_of(twin) != "active":
        gaps["state"] = "active"  # A person has now said it.
    if draft.severity and draft.severity != twin.severity:
        gaps["severity"] = draft.severity
    if draft.rule and not twin.rule and state_of(twin) == "proposed":
        gaps["rule"] = draft.as_lesson().rule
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
