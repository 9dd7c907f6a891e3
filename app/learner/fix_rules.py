"""The rule of a fix: what it says of other code, if anything."""

from dataclasses import replace
from functools import cache, partial
from textwrap import dedent
from typing import NamedTuple, Protocol

from app.learner.lessons import Draft, keep
from app.learner.rule_writing import Written, question, write_rule
from app.models import Model, estimate_tokens
from app.reviewer import briefing
from app.reviewer.citations import vetted
from app.reviewer.project import DEFAULT_SETTINGS, ProjectSettings
from app.runs import Recorder
from memory_engine import Change, FileDiff, Glyph, PrecedentError, Rule, Space
from memory_engine.code.edits import edits
from memory_engine.code.intent import fix_likeness, is_housekeeping, is_replacement
from memory_engine.code.paths import is_generated, is_source, is_supporting
from memory_engine.code.secrets import redact, redact_change
from memory_engine.code.text import clip
from memory_engine.rules.checks import breadth_flaw, mended
from memory_engine.rules.languages import language_of
from memory_engine.rules.running import Hit
from memory_engine.rules.sweeping import SWEEP_SECONDS, Standing, Tree, sweep

MAX_CHANGED_LINES = 300

_MARK = "rule/"
_TASK = """\
This change fixes something, or gives up a way of writing code. Write a rule that finds where else \
the project may have the same mistake, now or later. Decline, with an empty rule, only if no call, \
member, constant, keyword or construct marks the places at risk, as when one value, condition or \
message was wrong.

The rule must match the code as it was before the fix, and not as it is after. A reviewer will \
judge each match in its context, so the rule only has to find the suspects: up to a few dozen in \
the whole project is fine, and none is a waste. Keep it short and general:
- Name the kind of mistake first, and then match the one construct that carries it. Add at most \
the condition that tells it from the corrected code. If the fix adds something, match what lacks it.
- Cover the siblings that fail in the same way, such as the other functions of the same family.
- Never test the names of variables, or the function or type around the code, and do not try to \
prove the bug from nearby statements.

Each line of the diff is shown as its number, its mark (+ added, - removed), a bar, and its text.

Reply with JSON: {"rule": "YAML, or empty", "lesson": "one imperative sentence that stands by \
itself, with no links or people", "reason": "what goes wrong otherwise"}"""


class Files(Protocol):
    def read(self, path: str) -> str | None: ...


class FixRule(NamedTuple):
    lesson: Draft
    standing: list[Standing] | None
    """Its matches in the tree. None if the tree could not be read."""


def says_fix(title: str, description: str) -> bool:
    return fix_likeness(title, description) > 0 and not is_housekeeping(title)


def may_teach(title: str, description: str) -> bool:
    """A fix, or a change that gives up one way of writing code for another."""
    return says_fix(title, description) or is_replacement(title)


def fixing_part(change: Change, project: ProjectSettings = DEFAULT_SETTINGS) -> Change | None:
    """The code from which to write a rule. Of a large change, its least changed files."""
    if not may_teach(change.title, change.description):
        return None
    change = redact_change(change)
    edited = [file for file in change.files if _is_edited_code(file, project)]
    shipped = [file for file in edited if not is_supporting(file.path)] or edited
    files, room = [], MAX_CHANGED_LINES
    for file in sorted(shipped, key=_changed_lines):
        room -= _changed_lines(file)
        if room >= 0:
            files.append(file)
    return replace(change, files=tuple(files)) if files else None


def _changed_lines(file: FileDiff) -> int:
    return sum(line.mark != " " for line in file.lines())


def _is_edited_code(file: FileDiff, project: ProjectSettings) -> bool:
    is_code = is_source(file.path) and not (file.generated or is_generated(file.path))
    is_edited = bool(file.hunks) and file.status in ("modified", "renamed")
    return is_code and is_edited and not project.ignores(file.path)


def input_tokens(fix: Change) -> int:
    asked = question(_TASK, _prompt(fix))
    return estimate_tokens(asked.instructions + asked.prompt)


def rule_of_fix(
    fix: Change, files: Files, tree: Tree, model: Model, recorder: Recorder
) -> FixRule | None:
    """None if the model declines, or its rule fails twice. Raises ModelError.

    `fix` is what `fixing_part` gave, and `files` are as the fix leaves them. The `tree` shows
    whether the rule is too broad.
    """
    prompt = _prompt(fix)
    passed: list[FixRule] = []
    read = cache(partial(_read, files))

    def check(rule: Rule, reply: Written) -> str:
        text = vetted(reply.lesson or "", [], prompt)
        if not text:
            return "it has no `lesson`, or that names a change that was not shown"
        found = mended(rule, fix.files, read)
        if isinstance(found, str):
            return found
        reason = vetted(reply.reason or "", [], prompt) or ""
        draft = _draft(rule, clip(text, 400), clip(reason, 800), *found)
        standing, flaw = _standing(draft, tree)
        passed.append(FixRule(draft, standing))
        return flaw

    return passed[-1] if write_rule(_TASK, prompt, check, model, recorder).rule else None


def still_fits(lesson: Draft, fix: Change, files: Files) -> bool:
    """Whether the fix, which a push may have changed, still removes what the rule matches."""
    rule = lesson.as_lesson().rule
    assert rule
    return not isinstance(mended(rule, fix.files, partial(_read, files)), str)


def _read(files: Files, path: str) -> str | None:
    return redact(files.read(path) or "") or None


def is_tried(space: Space, commit: str | None) -> bool:
    return bool(space.mark(f"{_MARK}{commit}"))


def keep_rule(draft: Draft | None, change: Change, space: Space) -> Glyph | None:
    """Store a landed fix's rule, if it has one, and note that the fix needs no further try."""
    lesson = None
    if draft:
        draft.source = change.source or (change.commit or "")[:8]
        draft.url, draft.commit = change.url, change.commit
        lesson = keep(draft, space, at=change.time or None).lesson
    space.set_mark(f"{_MARK}{change.commit}", True)
    return lesson


def _prompt(fix: Change) -> str:
    return briefing.sections(change=briefing.show_purpose(fix), diff=briefing.show_files(fix.files))


def _draft(rule: Rule, text: str, reason: str, file: FileDiff, hit: Hit) -> Draft:
    """Its examples, which reviews quote, are the fix's own lines nearest the match."""
    edit = min(edits(file), key=lambda edit: abs(edit.old - hit.first))
    bad = dedent("\n".join(edit.before[:8])) or clip(hit.code, 400)
    good = dedent("\n".join(edit.after[:8]))
    language = rule.language or language_of(file.path)
    draft = Draft(text=text, reason=reason, bad=bad, good=good, language=language, state="proposed")
    return draft.with_rule(rule)


def _standing(draft: Draft, tree: Tree) -> tuple[list[Standing] | None, str]:
    lesson = draft.as_lesson()
    try:
        swept = sweep([lesson], tree, SWEEP_SECONDS)
    except PrecedentError:
        return None, ""
    flaw = next(iter(swept.failures.values()), "") or breadth_flaw(lesson, swept)
    samples = "; ".join(f"`{each.code}`" for each in swept.found[:: len(swept.found) // 4 + 1])
    return swept.found, flaw and f"{flaw}. Such as: {samples}"
