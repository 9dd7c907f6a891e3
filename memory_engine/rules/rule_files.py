"""ast-grep's rule files: reading them as lessons, and writing lessons as them."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from memory_engine.code.globs import plain_patterns
from memory_engine.code.paths import THIRD_PARTY_FOLDERS
from memory_engine.errors import PrecedentError
from memory_engine.glyph import Glyph, Rule, Severity
from memory_engine.rules import lessons
from memory_engine.rules.languages import GRAMMARS, named
from memory_engine.rules.running import invalidity

MAX_RULE_CHARACTERS = 20_000
"""As JSON, with YAML's aliases written out."""

_MATCHING_KEYS = ("rule", "constraints", "utils", "transform")
_OUR_SEVERITY: dict[str, Severity] = {"error": "major", "warning": "minor"}
_THEIR_SEVERITY = {"critical": "error", "major": "error", "minor": "warning", "info": "info"}
_NOT_SWEPT = (
    *(f"**/{name}/**" for name in sorted(THIRD_PARTY_FOLDERS) if not name.startswith(".")),
    *("**/*[.-]min.{js,css}", "**/*-lock.{json,yaml}", "**/*.pb.go", "**/*_pb2.{py,pyi}"),
)


def documents(text: str) -> list[dict[str, Any]]:
    try:
        found = [document for document in yaml.safe_load_all(text) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PrecedentError(f"line {line} is not YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise PrecedentError("it is not readable YAML") from None
    if not all(isinstance(document, dict) for document in found):
        raise PrecedentError("it must hold `name: value` lines")
    return [json.loads(_as_json(document)) for document in found]


def _as_json(document: dict[Any, Any]) -> str:
    """A piece at a time, since a few aliases can stand for gigabytes."""
    text = ""
    try:
        for piece in json.JSONEncoder(default=str).iterencode(document):
            text += piece
            if len(text) > MAX_RULE_CHARACTERS:
                raise PrecedentError(f"a rule may have {MAX_RULE_CHARACTERS:,} characters")
    except (ValueError, TypeError, RecursionError):
        raise PrecedentError("it is not plain data") from None
    return text


def rule_of(document: dict[str, Any]) -> Rule:
    language = named(str(document.get("language", "")))
    if language not in GRAMMARS or not language:
        raise PrecedentError(f"there is no grammar for {str(document.get('language'))[:40]!r}")
    if not isinstance(document.get("rule"), dict):
        raise PrecedentError("it has no `rule`")
    config = {key: document[key] for key in _MATCHING_KEYS if document.get(key)}
    fix = document.get("fix")
    if document.get("rewriters"):  # ast-grep-py has none, and would leave their parts empty.
        fix = None
        config.pop("transform", None)
    # A fix that also widens the match can't be given as its replacement.
    return Rule(language, json.dumps(config), fix.rstrip("\n") if isinstance(fix, str) else None)


def lesson_of(document: dict[str, Any], path: str) -> Glyph:
    name = str(document.get("id") or path)
    patterns = [_our_pattern(each) for each in _listed(document.get("files"))]
    ignored = [f"!{_our_pattern(each)}" for each in _listed(document.get("ignores"))]
    return Glyph(
        lessons.REPOSITORY_RULE + name,
        "lesson",
        str(document.get("message") or name),
        name=name,
        reason=str(document.get("note") or ""),
        source=path,
        path=", ".join((patterns or ["**"]) + ignored) if patterns or ignored else None,
        severity=_OUR_SEVERITY.get(str(document.get("severity")), "info"),
        rule=rule_of(document),
        language=rule_of(document).language,
        # YAML reads a bare `off` as false.
        state="muted" if document.get("severity", "") in ("off", False) else "active",
    )


def _listed(globs: Any) -> list[str]:
    given = globs if isinstance(globs, list) else [globs] if globs else []
    return [str(each.get("glob", "") if isinstance(each, dict) else each) for each in given]


def _our_pattern(glob: str) -> str:
    """In ast-grep a glob starts at the root, and its `*` also crosses folders."""
    return "/" + re.sub(r"(^|(?<!\*)/)\*(?=[^*/]*$)", r"\1**/*", glob.removeprefix("./"))


def as_yaml(rule: Rule) -> str:
    """For a person to read."""
    if not rule.config:
        fields = {"language": rule.language, "regex": rule.regex, "unless": rule.unless}
        return _dump([{name: value for name, value in fields.items() if value}])
    return _dump([_matching(rule, rule.language)])


def exported(lesson: Glyph) -> str:
    """One rule for each language with a grammar. Empty if the lesson has none."""
    return _dump(list(_documents_of(lesson)))


def _documents_of(lesson: Glyph) -> Iterator[dict[str, Any]]:
    files, ignores = _their_globs(lesson.path)
    for language in GRAMMARS:
        rule = lessons.rule_for(lesson, language)
        # ast-grep refuses all its rules if one names syntax that its language lacks.
        if not rule or not rule.config or invalidity(rule, language):
            continue
        about = {
            "id": lessons.rule_id(lesson, language),
            "message": lesson.text,
            "note": lesson.reason,
            "url": lesson.url,
            "severity": _THEIR_SEVERITY[lesson.severity],
            "files": files,
            "ignores": [*ignores, *_NOT_SWEPT],
        }
        yield {name: value for name, value in about.items() if value} | _matching(rule, language)


def _matching(rule: Rule, language: str) -> dict[str, Any]:
    fix = {} if rule.fix is None else {"fix": rule.fix}
    return {"language": language, **json.loads(rule.config), **fix}


def _their_globs(glob: str | None) -> tuple[list[str], list[str]]:
    files: list[str] = []
    ignores: list[str] = []
    for pattern in plain_patterns(glob) if glob else ():
        plain = pattern.removeprefix("!").rstrip("/")
        plain = plain.lstrip("/") if "/" in plain else f"**/{plain}"
        (ignores if pattern.startswith("!") else files).extend((plain, f"{plain}/**"))
        folder, _, name = plain.rpartition("/")
        if "**" not in plain and "*" in name and "." in name and not pattern.startswith("!"):
            ignores.append(f"{folder}/*/{name}".lstrip("/"))
    return files, ignores


def _dump(rules: list[dict[str, Any]]) -> str:
    # Through JSON, so that parts which the rules share are not written as aliases.
    plain = json.loads(json.dumps(rules))
    return yaml.safe_dump_all(plain, sort_keys=False, allow_unicode=True, width=100)
