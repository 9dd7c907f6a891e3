"""A person's lesson: kept first, then given a rule, which is checked."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from app.learner.distilling import distil_note
from app.learner.lessons import Draft, Kept, MayOverrule, as_administrator, keep
from app.learner.rule_writing import Written, write_rule
from app.models import Model, ModelError
from app.reviewer import briefing
from app.runs import Recorder
from memory_engine import Glyph, PrecedentError, Rule, Space
from memory_engine.code.globs import refuse_if_unmatchable
from memory_engine.code.text import clip, counted
from memory_engine.rules.breaches import applying
from memory_engine.rules.checks import breadth_flaw, example_flaw, written_flaw
from memory_engine.rules.languages import GRAMMARS, family, known_language, language_of
from memory_engine.rules.lessons import Examples, is_advice, needs_line_matcher, rule_for
from memory_engine.rules.running import OUT_OF_TIME
from memory_engine.rules.sweeping import SWEEP_SECONDS, Standing, Sweep, Tree, sweep

MAX_SHOWN = 5
MAX_SENTENCE_CHARACTERS = 1_000
"""A longer text with no example is a note, and only the lessons drawn from it get rules."""

_TASK = """\
A member teaches a convention. Write a rule that finds code which breaks it, or decline, with an \
empty rule, if syntax can't show a breach.

The rule must match every bad example and no good one. Beyond them, follow what the convention \
means: cover the other usual ways to commit the same breach, such as sibling functions, aliases \
and other constructs, and leave alone the other usual ways to comply and code that only looks \
alike. A false alarm is worse than a miss. Examples may be fragments: write for real files, \
in which variables and receivers have any name, so never test those names.

Reply with JSON: {"rule": "YAML, or empty", "bad": "...", "good": "..."}. Only if no bad example \
is given, write a short `bad` and `good` of your own, on which the rule will be checked."""


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    line: int
    code: str


@dataclass(frozen=True, slots=True)
class Check:
    """What to tell whoever taught a lesson."""

    lesson: str
    has_rule: bool
    message: str
    matches: int | None = None
    """In today's code. None if that was not read."""
    places: list[Place] = field(default_factory=list)
    """The first few."""


def teach(
    draft: Draft,
    space: Space,
    model: Model | None = None,
    tree: Tree | None = None,
    recorder: Recorder | None = None,
    may_overrule: MayOverrule = as_administrator,
) -> list[Kept]:
    """The lesson, then any that a model draws from its text. Give them to `check` next.

    The text is kept first, so a model's failure loses nothing and is only recorded.
    """
    refuse_if_unmatchable(draft.path)
    draft.language = draft.language and known_language(draft.language)
    kept = keep(draft, space, may_overrule=may_overrule)
    lesson, drawn = kept.lesson, []
    if lesson.no_rule:  # Teaching it again tries again.
        lesson = space.edit(lesson.id, no_rule="")
    if model:
        recorder = recorder or Recorder()
        drawn = [] if lesson.bad else distil_note(lesson, space, model, recorder, may_overrule)
        if not lesson.rule and (lesson.bad or len(lesson.text) <= MAX_SENTENCE_CHARACTERS):
            with suppress(ModelError):
                lesson = _with_written_rule(lesson, space, model, tree, recorder)
    return [dataclasses.replace(kept, lesson=lesson), *drawn]


def _with_written_rule(
    lesson: Glyph, space: Space, model: Model, tree: Tree | None, recorder: Recorder
) -> Glyph:
    _, bad, good = Examples.of(lesson)

    def flaw_of(rule: Rule, reply: Written) -> str:
        if lesson.language and rule.language not in family(lesson.language):
            return f"it is not for {lesson.language}"
        if not (bad or reply.bad):
            return "it has no `bad` example to be checked on"
        own_good = () if bad or not reply.good else (reply.good,)
        if flaw := written_flaw(rule, bad or [reply.bad or ""], (*good, *own_good)):
            return flaw
        alone = replace(lesson, rule=rule, language=rule.language)
        swept, _ = _swept([alone], tree)
        return _flaw_in_tree(alone, swept) if swept else ""

    prompt = briefing.sections(
        convention=briefing.quoted(lesson.text, 4_000),
        language=lesson.language,
        files=briefing.quoted(lesson.path, 200) if lesson.path else "",
        languages_of_the_project=_languages(tree),
        bad_examples="\n".join(briefing.quoted(code, 2_000) for code in bad),
        good_examples="\n".join(briefing.quoted(code, 2_000) for code in good),
    )
    attempt = write_rule(_TASK, prompt, flaw_of, model, recorder)
    if attempt.rule:
        return space.edit(lesson.id, rule=attempt.rule)
    if bad:
        return lesson  # Its examples may yet give one.
    failure = f"the model's rule failed its check, as {attempt.flaw}"
    declined = "the model found nothing in the syntax to know a breach by"
    return space.edit(lesson.id, no_rule=clip(failure, 600) if attempt.flaw else declined)


def _languages(tree: Tree | None) -> str:
    files: Counter[str] = Counter()

    def count(path: str) -> bool:
        files[language_of(path)] += 1
        return False

    with suppress(PrecedentError):
        list(tree.each(count) if tree else ())
    return ", ".join([name for name, _ in files.most_common() if name in GRAMMARS][:4])


def check(lessons: Sequence[Glyph], space: Space, tree: Tree | None) -> list[Check]:
    """Make advice of those whose rule fails, and count the others' matches, in one pass."""
    flaws = {
        lesson.id: example_flaw(lesson)
        for lesson in lessons
        if not (lesson.rule or is_advice(lesson))
    }
    runnable = [lesson for lesson in lessons if not (is_advice(lesson) or flaws.get(lesson.id))]
    swept, unread = _swept(runnable, tree)
    checks = []
    for lesson in lessons:
        flaw = flaws.get(lesson.id) or (_flaw_in_tree(lesson, swept) if swept else "")
        if flaw:
            lesson = space.edit(lesson.id, no_rule=flaw)
        checks.append(_report(lesson, swept, unread))
    return checks


def _swept(lessons: Sequence[Glyph], tree: Tree | None) -> tuple[Sweep | None, str]:
    """Or else why the tree was not read."""
    if not tree or not lessons:
        return None, ""
    try:
        return sweep(lessons, tree, SWEEP_SECONDS), ""
    except PrecedentError as error:
        return None, str(error)


def _flaw_in_tree(lesson: Glyph, swept: Sweep) -> str:
    failure = swept.failures.get(lesson.id, OUT_OF_TIME)
    return (
        breadth_flaw(lesson, swept) if failure == OUT_OF_TIME else f"its rule can't run: {failure}"
    )


def _report(lesson: Glyph, swept: Sweep | None, unread: str) -> Check:
    if is_advice(lesson):
        why = lesson.no_rule or "it has no bad example"
        message = f"Kept as advice, which only a model can apply: {why}."
        found = swept.of(lesson) if swept else []
        return Check(lesson.id, False, message, len(found) or None, _places(found))
    if not swept or lesson.id in swept.failures:
        why = unread or (swept.failures[lesson.id].capitalize() + "." if swept else "")
        return Check(lesson.id, True, f"It has a rule. Today's code was not checked. {why}".strip())
    found = swept.of(lesson)
    if found:
        message = f"Its rule matches {counted(len(found), 'place')} in today's code."
    elif _reaches_a_file(lesson, swept):
        message = "Its rule matches nothing in today's code."
    else:
        scope = f"matches {lesson.path} and " if lesson.path else ""
        message = f"It has a rule, but no file here {scope}is in a language that it fits."
    return Check(lesson.id, True, message, len(found), _places(found))


def _reaches_a_file(lesson: Glyph, swept: Sweep) -> bool:
    languages = {language_of(path) for path in swept.paths if applying([lesson], path)}
    if any(rule_for(lesson, language) for language in languages):
        return True
    return bool(languages) and not lesson.rule and needs_line_matcher(lesson)


def _places(found: list[Standing]) -> list[Place]:
    return [Place(breach.path, breach.first, code) for breach, code in found[:MAX_SHOWN]]
