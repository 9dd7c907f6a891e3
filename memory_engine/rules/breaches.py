"""Finds where a file breaks lessons."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memory_engine.code.globs import applies
from memory_engine.code.paths import is_prose
from memory_engine.code.text import clip, one_line
from memory_engine.glyph import Fix, Glyph, Rule
from memory_engine.rules import lessons as lesson_rules
from memory_engine.rules.languages import language_of
from memory_engine.rules.lessons import covers
from memory_engine.rules.running import Runner

_SCRIPT_TAG = re.compile(r"(</?script\b[^<>]*>)")
_SUPPRESSION = "ast-grep-ignore"
_FEW_LESSONS = 3
"""For so few, working out their rules costs less than listing the words of each file."""


class Breach(NamedTuple):
    """Lines count from 1."""

    lesson: Glyph
    path: str
    first: int
    last: int
    fix: Fix | None = None


def applying(lessons: Iterable[Glyph], path: str) -> list[Glyph]:
    """The lessons that may have something to look for in this file. Prose needs a glob."""
    language, needs_glob = language_of(path), is_prose(path)
    return [
        lesson
        for lesson in lessons
        if (covers(lesson, language) or (language == "html" and covers(lesson, "javascript")))
        and (applies(lesson.path, path) if lesson.path else not needs_glob)
    ]


class BreachFinder:
    """One review's or sweep's search. After `seconds`, it only notes the rules that it skips."""

    def __init__(self, seconds: float = float("inf")) -> None:
        self._runner = Runner(seconds)
        self._owners: dict[Rule, Glyph] = {}

    @property
    def failures(self) -> dict[str, str]:
        """Why each lesson's rule did not run, by the lesson's id."""
        return {self._owners[rule].id: why for rule, why in self._runner.failures.items()}

    @property
    def problems(self) -> list[str]:
        """The failures as sentences, each reason once."""
        by_reason: dict[str, list[Glyph]] = {}
        for rule, reason in self._runner.failures.items():
            by_reason.setdefault(reason, []).append(self._owners[rule])
        return [_skipped(lessons, reason) for reason, lessons in by_reason.items()]

    def find(self, lessons: Sequence[Glyph], path: str, text: str) -> list[Breach]:
        """`lessons` are those that `applying` gives for the path."""
        language = language_of(path)
        breaches = self._in_language(lessons, path, text, language)
        if language == "html" and "<script" in text:
            in_scripts = self._in_language(lessons, path, _scripts(text), "javascript")
            breaches += [breach._replace(fix=None) for breach in in_scripts]
        if _SUPPRESSION in text:
            lines = text.split("\n")
            breaches = [breach for breach in breaches if not _is_suppressed(breach, lines)]
        return _one_a_line(breaches)

    def _in_language(
        self, lessons: Sequence[Glyph], path: str, text: str, language: str
    ) -> list[Breach]:
        owners, rules = [], []
        breaches: list[Breach] = []
        for lesson in _worth_trying(lessons, language, text):
            if rule := lesson_rules.rule_for(lesson, language):
                owners.append(lesson)
                rules.append(rule)
                self._owners[rule] = lesson
            else:
                breaches += _by_lines(lesson, path, text)
        for hit in self._runner.run(rules, text, language):
            breaches.append(Breach(owners[hit.rule], path, hit.first, hit.last, hit.fix))
        return breaches


def _scripts(page: str) -> str:
    """The page's scripts, each on its own lines."""
    pieces = _SCRIPT_TAG.split(page)
    kept = []
    for before, piece in zip(["", *pieces], pieces, strict=False):
        is_script = before.startswith("<script") and not piece.startswith("</script")
        kept.append(piece if is_script else ";" + "\n" * piece.count("\n"))
    return "".join(kept)


def _worth_trying(lessons: Sequence[Glyph], language: str, text: str) -> Sequence[Glyph]:
    if len(lessons) <= _FEW_LESSONS:
        return lessons
    words = set(lesson_rules.WORD.findall(text.lower()))
    return [
        lesson
        for lesson in lessons
        if lesson_rules.has_written_rule(lesson, language) or lesson_rules.may_occur(lesson, words)
    ]


def _by_lines(lesson: Glyph, path: str, text: str) -> Iterator[Breach]:
    example = lesson_rules.line_matcher(lesson)
    found = example.lines_in(text.split("\n")) if example and example.key in text else []
    if found and lesson_rules.needs_line_matcher(lesson):
        yield from (Breach(lesson, path, index + 1, index + 1) for index in found)


def _is_suppressed(breach: Breach, lines: list[str]) -> bool:
    """As in ast-grep: by a comment on the line or alone above it, which may list rules."""
    own, above = lines[breach.first - 1], lines[max(breach.first - 2, 0)]
    is_alone = not any(map(str.isalnum, above.partition(_SUPPRESSION)[0]))
    for line in (own, above) if is_alone else (own,):
        _, found, rest = line.partition(_SUPPRESSION)
        names = re.findall(r"[\w.-]+", rest) if rest.lstrip().startswith(":") else []
        meant = (
            breach.lesson.id,
            breach.lesson.name,
            lesson_rules.rule_id(breach.lesson, language_of(breach.path)),
        )
        if found and (not names or any(name in meant for name in names)):
            return True
    return False


def _one_a_line(breaches: list[Breach]) -> list[Breach]:
    first: dict[tuple[str, int], Breach] = {}
    for breach in breaches:
        first.setdefault((breach.lesson.id, breach.first), breach)
    return sorted(first.values(), key=lambda breach: breach.first)


def _skipped(lessons: list[Glyph], reason: str) -> str:
    first = lessons[0]
    others = f" and {len(lessons) - 1:,} more" if len(lessons) > 1 else ""
    name = f"{first.id} ({clip(one_line(first.text), 60)}){others}"
    return f"The rule of {name} was skipped: {clip(reason, 200).rstrip('.')}."
