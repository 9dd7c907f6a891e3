"""The words that a file must have for a rule to match, so that most files need no parsing."""

import json
import re
from functools import lru_cache
from typing import Any

from memory_engine.glyph import Rule

Needs = tuple[tuple[str, ...], ...]
"""A file must have at least one word of each group."""

_WORD = re.compile(r"(?<![\w$])[A-Za-z_]\w+")
# A group of plain words, or a word with any dots, that no quantifier makes optional.
_REGEX_PART = re.compile(
    r"(?P<word>\w(?:\w|\\\.)*)(?![?*{])|\\[pPxuU]\{[^}]*\}|\\x..|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{[^}]*\}"
    r"|\((?:\?:)?(?P<choice>\w+(?:\|\w+)*)\)(?![?*{])|(?P<other>.)",
    re.DOTALL,
)


def may_match(rule: Rule, text: str) -> bool:
    return all(any(word in text for word in group) for group in needs(rule))


@lru_cache(maxsize=2**14)
def needs(rule: Rule) -> Needs:
    try:
        config = json.loads(rule.config)
        groups = _of_rule(config["rule"], rule.language)
        for constraint in config.get("constraints", {}).values():
            # A constraint on a metavariable that matched nothing is not applied.
            groups += _of_rule(constraint, rule.language) if _always_binds(config) else []
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ()  # Running it will say what is wrong.
    return tuple(sorted(set(groups), key=lambda group: -min(map(len, group))))


def _always_binds(config: dict[str, Any]) -> bool:
    pattern = str(config["rule"].get("pattern", ""))
    return all(f"${name}" in pattern for name in config["constraints"])


def _of_rule(rule: dict[str, Any], language: str) -> list[tuple[str, ...]]:
    pattern = _pattern_text(rule.get("pattern", ""), language)
    groups: list[tuple[str, ...]] = [(word,) for word in _WORD.findall(pattern)]
    groups += _of_regex(rule.get("regex", ""))
    related = [rule[name] for name in ("has", "inside", "follows", "precedes") if name in rule]
    for part in (*rule.get("all", ()), *related):
        groups += _of_rule(part, language)
    branches = [_of_rule(branch, language) for branch in rule.get("any", ())]
    if branches and all(branches):
        rarest = (max(branch, key=lambda group: min(map(len, group))) for branch in branches)
        groups.append(tuple(word for group in rarest for word in group))
    return groups


def _pattern_text(pattern: str | dict[str, str], language: str) -> str:
    if isinstance(pattern, str):
        return pattern
    if pattern.get("strictness", "smart") not in ("smart", "cst"):
        return ""
    if "selector" not in pattern:
        return pattern["context"]
    from ast_grep_py import SgRoot

    # Not every grammar takes `$` in a name. What replaces it starts no word of `_WORD`.
    root = SgRoot(re.sub(r"\$+", "µ", pattern["context"]), language).root()
    try:
        selected = root.find(kind=pattern["selector"])
    except RuntimeError:
        return ""
    return selected.text() if selected else ""


def _of_regex(regex: str) -> list[tuple[str, ...]]:
    if re.search(r"\(\?[a-z]*[ix]|\[[^\]]*\[", regex):
        return []
    groups, depth = [], 0
    for part in _REGEX_PART.finditer(regex):
        depth += (part["other"] == "(") - (part["other"] == ")")
        if depth == 0 and part["other"] == "|":
            return []
        if depth == 0 and (words := part["choice"] or part["word"]):
            groups.append(tuple(words.replace("\\", "").split("|")))
    return groups
