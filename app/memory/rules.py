"""List lessons' rules, export them, and sweep a tree with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

from app.learner.lessons import Kept
from app.learner.lessons import confirm as confirm_lesson
from app.learner.silences import find_silences, lift
from app.memory.glyphs import own_glyph
from app.reviewer.findings import Finding
from app.reviewer.places import fingerprint
from app.reviewer.remembered import suggestion_of
from memory_engine import Glyph, Precedent, PrecedentError, Space
from memory_engine.detectors.breaks import message_of
from memory_engine.glyph import State, state_of
from memory_engine.rules import lessons as lesson_rules
from memory_engine.rules import sweeping
from memory_engine.rules.checks import example_flaw
from memory_engine.rules.rule_files import as_yaml, exported
from memory_engine.rules.sweeping import Standing, Tree
from memory_engine.space import guard_of

_EXPORTED = "lesson-*.yml"
_HEADER = "# Written by `precedent rules export`, which will replace it.\n"


@dataclass(frozen=True, slots=True)
class Described:
    id: str
    text: str
    state: State
    severity: str
    path: str | None
    matching: str
    """`written`, `examples`, `tokens` or `advice`."""
    languages: list[str]
    """Those with a grammar in which it has a rule."""
    rule: str
    """As YAML, for one language."""
    note: str
    """Why it is advice, or what the upgrade from format 1 did to it."""
    raised: int
    accepted: int
    dismissed: int


@dataclass(frozen=True, slots=True)
class Swept:
    findings: list[Finding]
    problems: list[str]
    rules: int
    files: int


def lessons_of(spaces: Sequence[Space]) -> list[Glyph]:
    found = {g.id: g for space in reversed(spaces) for g in space.glyphs(kinds=["lesson"])}
    return sorted((g for g in found.values() if not g.retired), key=lambda g: g.created)


def state_in(space: Space, lesson: Glyph) -> State:
    standing = space.standing(lesson.id)
    return state_of(lesson, standing.accepted, standing.muted)


def proposals(spaces: Sequence[Space]) -> list[Glyph]:
    """Latest first, by the outcomes of the first space."""
    lessons = reversed(lessons_of(spaces))
    return [lesson for lesson in lessons if state_in(spaces[0], lesson) == "proposed"]


def confirm(space: Space, lesson_id: str) -> Kept:
    """This also lifts whatever mutes it for the project."""
    lesson = own_glyph(space, lesson_id)
    if lesson.kind != "lesson":
        raise PrecedentError(f"{lesson.id} is a {lesson.kind}, and only a lesson is confirmed.")
    kept = confirm_lesson(
        lesson, space, may_overrule=partial(guard_of(space).may_overrule, space.name)
    )
    lift(space, [each for each in find_silences(space, lesson.id) if lesson.id in each.muted])
    return kept


def active_rules(spaces: Sequence[Space], guests: Sequence[Glyph] = ()) -> list[Glyph]:
    """By the outcomes of the first space."""
    with_rules = [g for g in (*lessons_of(spaces), *guests) if not lesson_rules.is_advice(g)]
    return [lesson for lesson in with_rules if state_in(spaces[0], lesson) == "active"]


def describe(space: Space, lesson: Glyph) -> Described:
    record, state = space.standing(lesson.id), state_in(space, lesson)
    languages = lesson_rules.grammars_of(lesson)
    shown = lesson.rule or lesson_rules.rule_for(lesson, next(iter(languages), lesson.language))
    flaw = "" if lesson.rule or lesson_rules.is_advice(lesson) else example_flaw(lesson)
    if flaw or lesson_rules.is_advice(lesson):
        matching, shown = "advice", None
    else:
        matching = "written" if lesson.rule else "examples" if languages else "tokens"
    why = flaw or lesson.no_rule
    notes = [why and f"Advice, as {why}.", _upgrade(lesson, matching, state)]
    return Described(
        id=lesson.id,
        text=lesson.text,
        state=state,
        severity=lesson.severity,
        path=lesson.path,
        matching=matching,
        languages=languages,
        rule=as_yaml(shown) if shown else "",
        note=" ".join(filter(None, notes)),
        raised=record.raised,
        accepted=record.accepted,
        dismissed=record.dismissed,
    )


def _upgrade(lesson: Glyph, matching: str, state: State) -> str:
    if lesson.state or not lesson.bad:
        return ""
    change = {
        "advice": "Changed by the upgrade: it no longer matches code.",
        "tokens": "It is matched by tokens, as before the upgrade.",
    }.get(matching, "Changed by the upgrade: it has a rule, and was matched by tokens.")
    unconfirmed = " It came from a merge, so it raises no findings until it is confirmed."
    return change + unconfirmed if state == "proposed" else change


def export(lessons: Sequence[Glyph], folder: Path) -> tuple[list[Path], list[Glyph]]:
    """The files written, and the lessons that ast-grep can't run. Our earlier files go."""
    texts = {lesson.id: exported(lesson) for lesson in lessons}
    folder.mkdir(parents=True, exist_ok=True)
    files = {folder / f"{quote(name, '')}.yml": text for name, text in texts.items() if text}
    for stale in set(folder.glob(_EXPORTED)) - files.keys():
        if stale.read_bytes().startswith(_HEADER.encode()):
            stale.unlink()
    for file, text in files.items():
        file.write_text(_HEADER + text, encoding="utf-8")
    return list(files), [lesson for lesson in lessons if not texts[lesson.id]]


def sweep(
    spaces: Sequence[Space],
    tree: Tree,
    lesson_id: str = "",
    guests: Sequence[Glyph] = (),
    seconds: float = float("inf"),
) -> Swept:
    """One lesson in any state, or all the active ones."""
    lessons = [_named(spaces, lesson_id, guests)] if lesson_id else active_rules(spaces, guests)
    swept = sweeping.sweep(lessons, tree, seconds)
    findings = [_finding(standing, spaces[0]) for standing in swept.found]
    return Swept(findings, swept.problems, len(lessons), len(swept.paths))


def _named(spaces: Sequence[Space], lesson_id: str, guests: Sequence[Glyph]) -> Glyph:
    named = [lesson for lesson in guests if lesson_id in (lesson.id, lesson.name)]
    lesson = named[0] if named else spaces[0].find(lesson_id)
    if lesson.kind != "lesson":
        raise PrecedentError(f"{lesson.id} is a {lesson.kind}, and only a lesson has a rule.")
    if lesson_rules.is_advice(lesson):
        why = lesson.no_rule or "it has no bad example"
        raise PrecedentError(f"{lesson.id} has no rule to run: {why}.")
    return lesson


def _finding(standing: Standing, space: Space) -> Finding:
    breach, lesson = standing.breach, standing.breach.lesson
    cited = Precedent.of(lesson, space=space.name)
    finding = Finding(
        path=breach.path,
        line=breach.first,
        severity=lesson.severity,
        message=message_of(cited),
        origin="memory",
        precedents=[cited],
        code=standing.code,
        suggestion=suggestion_of(breach.fix),
    )
    finding.fingerprint = fingerprint(finding)
    return finding
