"""Teach lessons."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Self

import msgspec
from msgspec.structs import asdict, replace

from app.learner.lessons import Draft as Taught
from app.learner.lessons import Kept
from app.learner.teaching import Check, check, teach
from app.memory.lesson_lists import split_lessons
from app.models import build_model
from app.runs import Runs, Step, recording
from memory_engine import Precedent, PrecedentError, Space
from memory_engine.glyph import Severity
from memory_engine.rules.sweeping import Tree
from memory_engine.space import guard_of, with_guard

if TYPE_CHECKING:
    from app.settings import Settings

_DECORATION = re.compile(r"#+ |```|[-=*]{3,}$")
_JSON = re.compile(r'\[?\{(?:["\s]|$)')
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True, slots=True)
class Effect:
    """What a lesson did to those that were known."""

    merged: bool
    retired: list[str]
    outranked_by: list[str]
    """The ids of contrary lessons that stay in force."""
    message: str

    @classmethod
    def of(cls, kept: Kept) -> Self:
        retired, outranking = (
            [old.id for old in each] for each in (kept.retired, kept.outranked_by)
        )
        return cls(kept.is_merged, retired, outranking, " ".join(kept.remarks))


@dataclass(frozen=True, slots=True)
class Learned:
    space: str
    lessons: list[Precedent]
    """Each text as it was given, then what a model distilled from it."""
    note: str = ""
    """Why the model did not do its part, although a provider is set."""
    checks: list[Check] = field(default_factory=list)
    """For each lesson: whether it has a rule, and what that matches today."""
    effects: list[Effect] = field(default_factory=list)
    """For each lesson."""


class Draft(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A lesson to be. These are also the keys of a line of JSON."""

    content: str
    source: str = ""
    path: str | None = None
    bad: str | list[str] = ""
    good: str | list[str] = ""
    language: str = ""
    severity: Severity | None = None


def learn(
    space: Space,
    drafts: Iterable[Draft],
    *,
    tree: Tree | None = None,
    settings: "Settings | None" = None,
    ledger: Space | None = None,
    runs: Runs | None = None,
) -> Learned:
    """Keep the lessons, and check their rules on the `tree`. The `ledger` counts the daily cap."""
    guard = guard_of(space)
    guard.check_write(space.name)
    space, may_overrule = (
        with_guard(space, guard.for_teaching()),
        partial(guard.may_overrule, space.name),
    )
    model = build_model(settings, ledger or space) if settings else None
    steps: list[Step] = []
    kept: list[Kept] = []
    for draft in drafts:
        with recording(
            runs if model else None,
            "distil",
            space.name,
            draft.source or "A lesson",
            secrets=settings.secrets() if settings else (),
            listeners=[steps.append],
        ) as recorder:
            kept += teach(_as_taught(draft), space, model, tree, recorder, may_overrule)
    notes = (f"Kept, but not distilled. {step.text}" for step in steps if step.kind == "error")
    lessons = [each.lesson for each in kept]
    cited = [Precedent.of(lesson, space=space.name) for lesson in lessons]
    checks, effects = check(lessons, space, tree), list(map(Effect.of, kept))
    return Learned(space.name, cited, next(notes, ""), checks, effects)


def _as_taught(draft: Draft) -> Taught:
    taught = Taught(
        text=draft.content,
        source=draft.source,
        path=(draft.path or "").strip() or None,
        language=draft.language.strip(),
        severity=draft.severity,
    )
    return taught.with_examples(_listed(draft.bad), _listed(draft.good))


def _listed(examples: str | list[str]) -> list[str]:
    return [examples] if isinstance(examples, str) else examples


def solved(error: str, solution: str) -> str:
    """The text of a lesson that the error's own words will recall."""
    if not (error.strip() and solution.strip()):
        raise PrecedentError("Give both the error and its solution.")
    return f"{solution.strip()}\n\nThis solves the error:\n{_COLOUR.sub('', error).strip()}"


def each_line(text: str, defaults: Draft) -> list[Draft]:
    """A draft for each line or list item, less headings. If one line is JSON, all must be."""
    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    said = {number: line for number, line in lines if line and not _DECORATION.match(line)}
    distinct = set(said.values())
    first = next(iter(said.values()), "")
    if not _JSON.match(first):
        lessons = split_lessons(text)
        # JSON in an example is part of its lesson, and an item may start with a brace.
        if not any(_JSON.match(each) and each in distinct for each in lessons):
            return [replace(defaults, content=lesson) for lesson in lessons]
    return [_from_json(number, line, defaults) for number, line in said.items()]


def _from_json(number: int, line: str, defaults: Draft) -> Draft:
    try:
        given = msgspec.json.decode(line, type=dict)
        draft = msgspec.convert({**asdict(defaults), "content": "", **given}, Draft)
    except (msgspec.DecodeError, RecursionError) as error:
        raise PrecedentError(f"Line {number} is not a lesson as a JSON object: {error}.") from None
    if not draft.content.strip():
        raise PrecedentError(f"Line {number} has no `content`.")
    return draft
