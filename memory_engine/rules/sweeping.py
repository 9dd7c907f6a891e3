"""Runs lessons' rules over a whole tree of files."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from memory_engine.code.paths import is_generated, is_third_party, may_hold_secrets
from memory_engine.code.secrets import redact
from memory_engine.code.text import decode
from memory_engine.glyph import Glyph
from memory_engine.rules.breaches import Breach, BreachFinder, applying
from memory_engine.rules.languages import language_of

MAX_CODE_CHARACTERS = 300
SWEEP_SECONDS = 60
"""For a sweep that a job or a request waits for."""


class Tree(Protocol):
    def each(self, wanted: Callable[[str], bool]) -> Iterable[tuple[str, bytes]]:
        """The path and content of each wanted file. May raise PrecedentError."""


@dataclass(frozen=True)
class Without:
    """A tree less the files that a project ignores."""

    tree: Tree
    ignores: Callable[[str], bool]

    def each(self, wanted: Callable[[str], bool]) -> Iterable[tuple[str, bytes]]:
        return self.tree.each(lambda path: not self.ignores(path) and wanted(path))


class Standing(NamedTuple):
    """A breach that stands in the tree."""

    breach: Breach
    code: str
    """Its first line, without secrets."""


@dataclass
class Sweep:
    found: list[Standing] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """Every file that some lesson's glob and language let in."""
    lines: Counter[str] = field(default_factory=Counter)
    """How many those files have, by language."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why a lesson's rule did not run everywhere, by the lesson's id."""
    problems: list[str] = field(default_factory=list)

    def of(self, lesson: Glyph) -> list[Standing]:
        return [each for each in self.found if each.breach.lesson.id == lesson.id]


def sweep(lessons: Sequence[Glyph], tree: Tree, seconds: float = float("inf")) -> Sweep:
    """Passes over dependencies, generated files and files of secrets."""
    result, finder = Sweep(), BreachFinder(seconds)

    def is_wanted(path: str) -> bool:
        is_own = not (is_third_party(path) or is_generated(path) or may_hold_secrets(path))
        return is_own and bool(applying(lessons, path))

    for path, content in tree.each(is_wanted):
        text = text_of(content)
        result.paths.append(path)
        result.lines[language_of(path)] += text.count("\n")
        if breaches := finder.find(applying(lessons, path), path, text):
            result.found += _with_code(breaches, text)
    result.failures, result.problems = finder.failures, finder.problems
    return result


def text_of(content: bytes) -> str:
    """Empty for a binary file."""
    text = decode(content).text
    return "" if "\0" in text else text.replace("\r\n", "\n")


def _with_code(breaches: list[Breach], text: str) -> list[Standing]:
    lines = text.split("\n")
    found = []
    for breach in breaches:
        code = redact(lines[breach.first - 1]).strip()[:MAX_CODE_CHARACTERS]
        shows_secret = breach.fix is not None and redact(breach.fix.code) != breach.fix.code
        found.append(Standing(breach._replace(fix=None) if shows_secret else breach, code))
    return found
