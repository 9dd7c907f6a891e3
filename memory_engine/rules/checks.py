"""The checks that a rule must pass to be kept. Each gives the reason for a failure, or nothing."""

from collections.abc import Callable, Sequence

from memory_engine.code import versions
from memory_engine.code.change import FileDiff
from memory_engine.code.text import clip, counted, one_line
from memory_engine.code.tokens import squeeze
from memory_engine.glyph import Glyph, Rule
from memory_engine.rules import lessons
from memory_engine.rules.breaches import applying
from memory_engine.rules.languages import GRAMMARS, family, language_of
from memory_engine.rules.running import Hit, Runner
from memory_engine.rules.sweeping import Sweep

MANY_PLACES = 25
"""A rule with fewer matches is never too broad."""
MAX_SHARE_OF_FILES = 1 / 3
MAX_SHARE_OF_LINES = 1 / 20
_FEW_FILES = 10


class InvalidRuleError(Exception):
    """It can't run at all."""


def example_flaw(lesson: Glyph) -> str:
    """Why no rule can be worked out from the lesson's examples."""
    examples = lessons.Examples.of(lesson)
    if set(map(squeeze, examples.bad)) & set(map(squeeze, examples.good)):
        return "its bad example is also given as good"
    languages = family(lesson.language) if lesson.language else (*GRAMMARS, "")
    if any(lessons.rule_for(lesson, name) for name in languages) or lessons.line_matcher(lesson):
        return ""
    if examples.good:
        return "nothing in its bad example tells it from the good one, but for names and values"
    return "its bad example has no call, name or keyword to know the mistake by"


def written_flaw(rule: Rule, bad: Sequence[str], good: Sequence[str]) -> str:
    """A rule must match each bad example that is in its language, and no good one."""
    try:
        for code in good:
            if _hits(rule, _as_program(code, rule.language) or code, rule.language):
                return f"it matches the good example `{_short(code)}`"
        programs = {code: _as_program(code, rule.language) for code in bad}
        own = {code: program for code, program in programs.items() if program} or programs
        for code, program in own.items():
            if not _hits(rule, program or code, rule.language):
                return f"it does not match the bad example `{_short(code)}`"
    except InvalidRuleError as error:
        return f"it can't run: {error}"
    return ""


def mended(
    rule: Rule, files: Sequence[FileDiff], read: Callable[[str], str | None]
) -> tuple[FileDiff, Hit] | str:
    """A match in the code before a fix that is gone after it, or else the flaw."""
    first = None
    flaw = "it matches none of the code that the fix changed, as it was before"
    for file in files:
        language = language_of(file.path)
        if rule.language and language not in family(rule.language):
            continue
        text = versions.after(file, read(file.path)) or versions.as_shown(file)
        try:
            old, new = (_hits(rule, each, language) for each in (versions.before(file, text), text))
        except InvalidRuleError as error:
            return f"it can't run: {error}"
        added = {line.new for line in file.lines() if line.mark == "+"}
        if still := [hit for hit in new if hit.first in added]:
            return f"it matches the code after the fix: `{_short(still[0].code)}`"
        if len(old) > len(new):
            first = first or (file, min(old, key=lambda hit: _distance(hit, file)))
        elif old and _distance(min(old, key=lambda hit: _distance(hit, file)), file) < 3:
            flaw = "it matches the same places before and after the fix"
    return first or flaw


def breadth_flaw(lesson: Glyph, swept: Sweep) -> str:
    """A rule that matches much of the tree describes the project, and not a mistake in it."""
    found = swept.of(lesson)
    if len(found) < MANY_PLACES:
        return ""
    matching = {each.breach.path for each in found}
    languages = set(map(language_of, matching))
    files = [p for p in swept.paths if language_of(p) in languages and applying([lesson], p)]
    lines = sum(swept.lines[language] for language in languages)
    is_everywhere = len(matching) > max(MAX_SHARE_OF_FILES * len(files), _FEW_FILES)
    if not is_everywhere and len(found) <= MAX_SHARE_OF_LINES * lines:
        return ""
    where = f"{len(matching):,} of {counted(len(files), 'file')}"
    return f"its rule is too broad, as it matches {len(found):,} places in {where}"


def _hits(rule: Rule, text: str, language: str) -> list[Hit]:
    runner = Runner()
    hits = runner.run([rule], text, language, always=True)
    if runner.failures:
        raise InvalidRuleError(clip(runner.failures[rule], 400))
    return hits


def _as_program(example: str, language: str) -> str | None:
    from memory_engine.rules.inference.snippets import parse

    if language not in GRAMMARS:
        return example
    snippet = parse(example, language)
    return snippet.root.text() if snippet else None


def _distance(hit: Hit, file: FileDiff) -> int:
    """From a match in the old file to the nearest changed line."""
    changed = [line.old for line in file.lines() if line.mark != " "]
    return min((max(hit.first - line, line - hit.last, 0) for line in changed), default=0)


def _short(code: str) -> str:
    return clip(one_line(code), 120)
