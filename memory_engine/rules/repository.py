"""The rules that a repository's `sgconfig.yml` names."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from memory_engine.code.text import clip, decode
from memory_engine.errors import PrecedentError
from memory_engine.glyph import Glyph
from memory_engine.rules.languages import named
from memory_engine.rules.rule_files import documents, lesson_of
from memory_engine.rules.running import invalidity

CONFIG_FILE = "sgconfig.yml"
MAX_FILES = 200
MAX_FILE_BYTES = 262_144
MAX_PROBLEMS = 5

_USES = re.compile(r'"matches": "([^"]*)"')

Read = Callable[[str], bytes | None]
Under = Callable[[str], Iterable[str]]
"""The paths of the files in a folder, at any depth."""
Document = dict[str, Any]


class RepositoryRules(NamedTuple):
    lessons: tuple[Glyph, ...] = ()
    problems: tuple[str, ...] = ()
    """Sentences on what was skipped."""


NO_RULES = RepositoryRules()


def repository_rules(read: Read, under: Under) -> RepositoryRules:
    reader = _Reader(read, under)
    config = next(iter(reader.documents(CONFIG_FILE)), {})
    utils = [document for _, document in reader.in_folders(config.get("utilDirs"))]
    lessons = []
    for path, document in reader.in_folders(config.get("ruleDirs")):
        try:
            lessons.append(_valid_lesson(_with_utils(document, utils), path))
        except PrecedentError as error:
            name = clip(str(document.get("id", "")), 60)
            reader.problems.append(f"The rule {name} in {path} was skipped: {error}.")
    problems, more = reader.problems[:MAX_PROBLEMS], len(reader.problems) - MAX_PROBLEMS
    if more > 0:
        problems.append(f"{more:,} more rules were skipped.")
    return RepositoryRules(tuple(lessons), tuple(problems))


def combined(target: RepositoryRules, own: RepositoryRules) -> RepositoryRules:
    """Work in progress may add rules, and can't drop or change those of its target."""
    lessons = {lesson.id: lesson for lesson in (*own.lessons, *target.lessons)}
    return RepositoryRules(tuple(lessons.values()), own.problems)


def _valid_lesson(document: Document, path: str) -> Glyph:
    lesson = lesson_of(document, path)
    assert lesson.rule
    if reason := invalidity(lesson.rule, lesson.rule.language):
        raise PrecedentError(clip(reason, 200).rstrip("."))
    return lesson


def _with_utils(document: Document, utils: list[Document]) -> Document:
    """With those that it uses, so that a broken one stops no other rule."""
    language, own = named(str(document.get("language"))), document.get("utils") or {}
    if not isinstance(own, dict):
        return document
    shared = {str(u.get("id")): u for u in utils if named(str(u.get("language"))) == language}
    own, waiting = dict(own), _USES.findall(json.dumps(document))
    while waiting:
        name = waiting.pop()
        if name in own or name not in shared:
            continue
        if shared[name].get("constraints"):
            raise PrecedentError(
                f"its util {clip(name, 60)} has constraints, which only ast-grep runs"
            )
        own[name] = shared[name].get("rule")
        waiting += _USES.findall(json.dumps(own[name]))
    return document | {"utils": own}


class _Reader:
    def __init__(self, read: Read, under: Under) -> None:
        self._read, self._under = read, under
        self.problems: list[str] = []

    def documents(self, path: str) -> list[Document]:
        content = self._read(path) or b""
        try:
            if len(content) > MAX_FILE_BYTES:
                raise PrecedentError(f"it is over {MAX_FILE_BYTES // 1024} KB")
            return documents(decode(content).text)
        except PrecedentError as error:
            self.problems.append(f"{path} was skipped: {error}.")
            return []

    def in_folders(self, folders: Any) -> list[tuple[str, Document]]:
        paths: list[str] = []
        for folder in (folders if isinstance(folders, list) else [folders] if folders else [])[:20]:
            plain = posixpath.normpath(str(folder))
            found = (
                [] if plain.startswith(("/", "..")) else self._under("" if plain == "." else plain)
            )
            own = sorted(path for path in found if path.endswith((".yml", ".yaml")))
            if not own:
                self.problems.append(f"{CONFIG_FILE} names {clip(plain, 80)}, which has no rules.")
            paths += own
        paths = [path for path in dict.fromkeys(paths) if path != CONFIG_FILE]
        if len(paths) > MAX_FILES:
            self.problems.append(f"Only the first {MAX_FILES} files of rules were read.")
        return [(path, each) for path in paths[:MAX_FILES] for each in self._rules_in(path)]

    def _rules_in(self, path: str) -> list[Document]:
        known = len(self.problems)
        found = self.documents(path)
        if not found and len(self.problems) == known:
            self.problems.append(f"{path} holds no rule.")
        return found
