"""Runs rules of either kind on files, and notes those that can't run."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from memory_engine.code.text import storable
from memory_engine.glyph import Fix, Rule
from memory_engine.rules.languages import GRAMMARS
from memory_engine.rules.literals import may_match
from memory_engine.rules.matcher import Failure, Span, match

OUT_OF_TIME = "the time for rules was used up"

_MAX_REGEX_MATCHES = 1_000
_LINE = re.compile(r"(?:[^\n]*\\\n)*[^\n]+")
"""With its continuation lines."""
_SQL_STATEMENT = re.compile(r"[^;\s][^;]*")
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//|--\s).*", re.MULTILINE)


class Hit(NamedTuple):
    """A match of one of the rules that were asked for. Lines count from 1."""

    rule: int
    first: int
    last: int
    code: str
    fix: Fix | None = None


class Runner:
    """One review's or sweep's use of rules."""

    def __init__(self, seconds: float = float("inf")) -> None:
        self.failures: dict[Rule, str] = {}
        """Why each of these rules was skipped."""
        self._stopped: set[Rule] = set()
        self._deadline = time.monotonic() + seconds

    def run(
        self, rules: Sequence[Rule], text: str, language: str, always: bool = False
    ) -> list[Hit]:
        """A rule whose words the text lacks is not run, unless `always`, which shows its errors."""
        usable = {number: rule for number, rule in enumerate(rules) if self._can_run(rule)}
        wanted = {
            number: rule
            for number, rule in usable.items()
            if always or not rule.config or may_match(rule, text)
        }
        by_syntax = [n for n, rule in wanted.items() if rule.config and language in GRAMMARS]
        by_regex = [n for n, rule in wanted.items() if not rule.config]
        results = match(text, language, [rules[number] for number in by_syntax])
        hits: list[Hit] = []
        for number in by_syntax:
            if time.monotonic() > self._deadline:
                self.failures[rules[number]] = OUT_OF_TIME
            else:
                hits += self._hits(number, rules[number], next(results), text, language)
        for number in by_regex:
            found = _regex_spans(rules[number], text, language)
            hits += self._hits(number, rules[number], found, text, language)
        return hits

    def _can_run(self, rule: Rule) -> bool:
        if rule.config and rule.language not in GRAMMARS:
            self.failures[rule] = f"ast-grep has no grammar for {rule.language[:40]!r}"
            return False
        return rule not in self._stopped

    def _hits(
        self, number: int, rule: Rule, result: list[Span] | Failure, text: str, language: str
    ) -> Iterator[Hit]:
        if isinstance(result, Failure):
            # A rule for TypeScript may name syntax that JavaScript lacks, and then has no match.
            if result.is_fatal or rule.language in ("", language):
                self.failures[rule] = result.reason
                self._stopped.add(rule)
            return
        for start, end, replacement in result:
            code = text[start:end]
            first = text.count("\n", 0, start) + 1
            last = first + code.rstrip("\n").count("\n")
            fix = None
            if replacement is not None:
                before = text[text.rfind("\n", 0, start) + 1 : start]
                after = text[start + len(code.rstrip("\n")) :].partition("\n")[0]
                fix = Fix(first, last, before + replacement + after)
            yield Hit(number, first, last, code, fix)


@lru_cache(maxsize=2**12)
def invalidity(rule: Rule, language: str) -> str:
    """Why an ast-grep rule can't run in this language, if it can't."""
    (result,) = match("", language, [rule])
    return result.reason if isinstance(result, Failure) else ""


def _regex_spans(rule: Rule, text: str, language: str) -> list[Span] | Failure:
    """At most one in each statement, outside lines of comment unless it looks for those."""
    wanted, unless = _compiled(rule.regex), _compiled(rule.unless)
    if isinstance(wanted, Failure) or isinstance(unless, Failure):
        return wanted if isinstance(wanted, Failure) else unless
    text = storable(text)
    if not wanted.search(text):
        return []
    if not re.search(r"#|-\\?-|//", rule.regex[:12]):
        text = _COMMENT_LINE.sub(lambda line: " " * len(line[0]), text)
    spans = []
    for statement in (_SQL_STATEMENT if language == "sql" else _LINE).finditer(text):
        found = wanted.search(statement[0])
        if found and not (rule.unless and unless.search(statement[0])):
            spans.append(Span(statement.start() + found.start(), statement.start() + found.end()))
    return spans[:_MAX_REGEX_MATCHES]


@lru_cache(maxsize=2**12)
def _compiled(regex: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(regex, options)
    except re2.error as error:
        return Failure(f"its regex is invalid: {error.args[0].decode(errors='replace')}")
