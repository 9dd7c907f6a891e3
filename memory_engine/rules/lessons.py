"""Which rule a lesson has in each language.

A rule that was written for the lesson holds in its own language. In any other, one is worked out
from the examples when it is first needed. Those are not stored, so they improve with Precedent.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from memory_engine.glyph import Glyph, Rule
from memory_engine.rules.examples import Example
from memory_engine.rules.languages import DATA_GRAMMARS, GRAMMARS, family
from memory_engine.rules.running import Runner

REPOSITORY_RULE = "rule:"
"""Starts the id of a lesson that is a rule in the repository, and in no store."""
WORD = re.compile(r"\w+")

_CACHED = 2**13
# These read nearly any words as a command or a value, which says little about an example.
_LENIENT = ("bash", "elixir", "ruby", *DATA_GRAMMARS)
_CALLED = re.compile(r"(\w+)[!?]?(?:<[^()]*>)?\(")
_LABEL = re.compile(r"[(,{]\s*[\"']?(\w+)[\"']?\s*[:=]")
_MEMBER = re.compile(r"(?:\.|::|->)(\w+)")
_OPERATOR = re.compile(r"[^\w\s()\[\]{},.;:\"']+")
_ORDINARY_CODE = """\
def total(items):
    result = []
    for item in items:
        if item.size > 0 and not done:
            result.append(compute(item, 2))
    return result
function load(name, options) {
  const value = cache[name] || { key: "text" };
  count += 1;
}""".splitlines()


class Examples(NamedTuple):
    text: str
    bad: tuple[str, ...]
    good: tuple[str, ...]

    @classmethod
    def of(cls, lesson: Glyph) -> "Examples":
        bad = tuple(filter(str.strip, (lesson.bad, *lesson.more_bad)))
        good = tuple(filter(str.strip, (lesson.good, *lesson.more_good)))
        return cls(lesson.text, bad, good)


def is_advice(lesson: Glyph) -> bool:
    return bool(lesson.no_rule) or not (lesson.rule or lesson.bad or lesson.more_bad)


def covers(lesson: Glyph, language: str) -> bool:
    """Whether the lesson may have something to look for in files of this language."""
    if is_advice(lesson) or (lesson.language and language not in family(lesson.language)):
        return False
    if lesson.id.startswith(REPOSITORY_RULE):  # As `ast-grep scan` would.
        return language == lesson.language
    return bool(lesson.bad or lesson.more_bad) or has_written_rule(lesson, language)


def has_written_rule(lesson: Glyph, language: str) -> bool:
    if not lesson.rule:
        return False
    return not lesson.rule.language or language in family(lesson.rule.language)


def rule_for(lesson: Glyph, language: str) -> Rule | None:
    if not covers(lesson, language):
        return None
    if has_written_rule(lesson, language):
        return lesson.rule
    return _inferred(Examples.of(lesson), language if language in GRAMMARS else "")


def rule_id(lesson: Glyph, language: str) -> str:
    """Its name in ast-grep's files and comments."""
    return f"{lesson.id}-{language}"


def grammars_of(lesson: Glyph) -> list[str]:
    """The languages in which the lesson has a rule."""
    return [language for language in GRAMMARS if rule_for(lesson, language)]


@lru_cache(maxsize=_CACHED)
def _inferred(examples: Examples, grammar: str) -> Rule | None:
    from memory_engine.rules.inference import syntax_rule, token_rule

    if grammar:
        return syntax_rule(*examples, grammar)
    rule = token_rule(*examples)
    if not rule:
        return None
    runner = Runner()
    finds_bad = all(runner.run([rule], code, "") for code in examples.bad)
    fine = (*examples.good, *_ORDINARY_CODE)
    return rule if finds_bad and not any(runner.run([rule], code, "") for code in fine) else None


def may_occur(lesson: Glyph, words: Collection[str]) -> bool:
    """Whether a file with these lower-case words is worth working out the lesson's rule for."""
    telling = _telling_words(Examples.of(lesson))
    return not telling or any(word in words for word in telling)


@lru_cache(maxsize=_CACHED)
def _telling_words(examples: Examples) -> frozenset[str]:
    """A breach has one of these. Empty if it may have none of the examples' words."""
    good = "\n".join(examples.good).lower()
    kept, said = set(WORD.findall(good)), set(WORD.findall(examples.text.lower()))
    telling: set[str] = set()
    for code in map(str.lower, examples.bad):
        words = set(WORD.findall(code))
        names = set(_CALLED.findall(code)) or set(_MEMBER.findall(code)) - kept
        loses_operator = set(_OPERATOR.findall(code)) - set(_OPERATOR.findall(good))
        if not names or (good and loses_operator):
            return frozenset()
        removed = words - kept if good else set()
        telling |= names | set(_LABEL.findall(code))
        telling |= {word for word in removed | (words & said) if len(word) > 1}
    return frozenset(telling)


def line_matcher(lesson: Glyph) -> Example | None:
    """For a lesson whose example is too partial for a grammar, unless it flags fine code."""
    return None if lesson.rule or lesson.no_rule else _line_matcher(Examples.of(lesson))


def needs_line_matcher(lesson: Glyph) -> bool:
    """Slow, as it tries every grammar."""
    if lesson.language:
        return not rule_for(lesson, lesson.language)
    return not any(rule_for(lesson, name) for name in GRAMMARS if name not in _LENIENT)


@lru_cache(maxsize=_CACHED)
def _line_matcher(examples: Examples) -> Example | None:
    if not examples.bad:
        return None
    example = Example(examples.bad[0], next(iter(examples.good), ""), examples.text)
    if not example.key or not example.lines_in(examples.bad[0].splitlines()):
        return None
    fine = [_ORDINARY_CODE, *(code.splitlines() for code in examples.good)]
    return None if any(map(example.lines_in, fine)) else example
