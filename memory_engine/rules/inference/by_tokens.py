"""A regex from examples, for files that have no grammar, such as a Dockerfile or SQL."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memory_engine.code.text import storable
from memory_engine.glyph import Rule
from memory_engine.rules.inference import regexes
from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.snippets import MAX_EXAMPLE_CHARACTERS, MAX_EXAMPLE_TOKENS
from memory_engine.rules.inference.statements import (
    Statement,
    is_flag,
    is_prose,
    is_word,
    read,
)
from memory_engine.rules.running import Runner

_PUNCTUATION = (*"()[]{},;.:\"'/…", "...")
_SIGNS = (":", "=", "==", "@")
"""These tie a word to its neighbour, as in `:latest` and `debug = true`."""


class _Mistake(NamedTuple):
    keep: set[int]
    """Which tokens of the bad example a statement must have."""
    cure: str = ""
    """The token that excuses it."""


def token_rule(text: str, bad: Sequence[str], good: Sequence[str]) -> Rule | None:
    """None if no bad example has words to know it by that set it apart from the good ones."""
    sentence = Sentence(text)
    good = [storable(code[:MAX_EXAMPLE_CHARACTERS]) for code in good if code.strip()]
    rules = []
    for number, code in enumerate(bad):
        if len(code) <= MAX_EXAMPLE_CHARACTERS and not is_prose(code):
            own_first = good[number:] + good[:number]
            rules.append(_rule(storable(code), own_first, sentence))
    found = list(dict.fromkeys(filter(None, rules)))
    if not found:
        return None
    regex = "|".join(rule.regex for rule in found)
    unless = "|".join(rule.unless for rule in found if rule.unless)
    return Rule(regex=regex, unless=unless)


def _rule(code: str, good: list[str], sentence: Sentence) -> Rule | None:
    """The first good example is the correction. Further ones may show other cures."""
    bad = read(code)
    if len(bad.tokens) > MAX_EXAMPLE_TOKENS:
        return None
    mistake = _corrected(bad, read(good[0]), sentence) if good else _uncorrected(bad)
    if not any(len(bad.at(index)) > 1 and is_word(bad.at(index)) for index in mistake.keep):
        return None
    regex = regexes.having(bad, mistake.keep, is_incomplete=bool(mistake.cure))
    cures = [mistake.cure] if mistake.cure else []
    for other in good[1:]:
        is_flagged = _flags(Rule(regex=regex, unless=regexes.any_of(cures, bad)), other, bad)
        if is_flagged and (cure := _cure(bad, read(other), sentence)):
            cures.append(cure)
    rule = Rule(regex=regex, unless=regexes.any_of(cures, bad))
    fits = _flags(rule, code, bad) and not any(_flags(rule, other, bad) for other in good)
    return rule if fits else None


def _flags(rule: Rule, code: str, like: Statement) -> bool:
    """SQL is run statement by statement, and other files line by line."""
    return bool(Runner().run([rule], code, "sql" if like.is_sql else "dockerfile"))


def _uncorrected(bad: Statement) -> _Mistake:
    """With no good example, everything counts that is not a free name."""
    keep = set()
    is_short = len(bad.tokens) <= 2  # Such as `USER root`.
    for index, token in enumerate(bad.tokens):
        is_string = token[0] in "\"'"
        if token in _PUNCTUATION or is_string:
            continue
        if is_short or token.isdigit() or not _is_free_name(bad, index):
            keep |= _with_sign(bad, index)
        if bad.at(index + 1) == "=":  # The key of a setting.
            keep.add(index)
    return _Mistake(keep)


def _corrected(bad: Statement, good: Statement, sentence: Sentence) -> _Mistake:
    removed = _surplus(bad, good)
    cure = _cure(bad, good, sentence)
    if cure and (is_flag(cure) or bad.is_sql):
        # A keyword or flag was added, so another name in the good example is there by chance.
        removed = [index for index in removed if not _is_free_name(bad, index)]
    if removed:
        return _Mistake(_around_removed(bad, _main(bad, removed, sentence)))
    return _Mistake(_before_addition(bad, good), cure) if cure else _Mistake(set())


def _is_free_name(bad: Statement, index: int) -> bool:
    """A word that another use would rename, such as a table, a file or a package."""
    is_value = bad.at(index - 1) in _SIGNS
    return is_word(bad.at(index)) and not bad.is_fixed(index) and not is_value


def _surplus(mine: Statement, theirs: Statement) -> list[int]:
    """Which tokens, apart from punctuation, the other statement has fewer of."""
    remaining = Counter(token.lower() for token in theirs.tokens)
    found = []
    for index, token in enumerate(mine.tokens):
        remaining[token.lower()] -= 1
        if remaining[token.lower()] < 0 and token not in _PUNCTUATION:
            found.append(index)
    return found


def _main(bad: Statement, removed: list[int], sentence: Sentence) -> int:
    """The removed token that the lesson is most likely about."""

    def rank(index: int) -> tuple[bool, bool, bool]:
        token = bad.at(index)
        is_sign_or_fixed = bad.is_fixed(index) or not (is_word(token) or token[0] in "\"'")
        return sentence.names(token), is_sign_or_fixed, bad.at(index - 1) in _SIGNS

    return max(removed, key=rank)


def _with_sign(bad: Statement, index: int) -> set[int]:
    return {index - 1, index} if bad.at(index - 1) in _SIGNS else {index}


def _whole_name(bad: Statement, index: int) -> set[int]:
    """A part of `time.sleep` or `Time.now` is an everyday word without the rest."""
    first = last = index
    while bad.is_accessor(last + 1):
        last += 2
    while bad.is_accessor(first - 1) and not bad.is_variable_owner(first - 2):
        first -= 2
    if bad.is_accessor(first - 1):  # Any object will do, but the name must be its member.
        first -= 1
    return set(range(first, last + 1))


def _around_removed(bad: Statement, main: int) -> set[int]:
    """What went, and the words that give it its meaning."""
    if bad.is_sql:
        return _around_removed_in_sql(bad, main)
    fixed = [index for index in range(len(bad.tokens)) if bad.is_fixed(index)]
    keep = _with_sign(bad, main) | _whole_name(bad, main)
    keep.update(index for index in fixed if index < main and not is_flag(bad.at(index)))
    if bad.at(main - 1) == "=" and main > 1:  # The key of a setting.
        keep.add(main - 2)
    if not is_word(bad.at(main)) and not is_flag(bad.at(main)):  # An operator needs both sides.
        keep.update([index for index in fixed if index > main][:1])
    return keep


def _around_removed_in_sql(bad: Statement, main: int) -> set[int]:
    keep = {main}
    first = main
    while bad.is_keyword(first - 1):  # As in `ORDER BY RAND()` and `SELECT *`.
        first -= 1
        keep.add(first)
    if not bad.is_fixed(main):  # `WHERE a = NULL` is no `SET a = NULL`.
        keep.update([index for index in range(main) if bad.is_keyword(index)][-1:])
    needs_next = main == 0 or bad.at(main) in ("=", "!=")
    if needs_next and bad.is_keyword(main + 1):
        keep.add(main + 1)
    return keep


def _cure(bad: Statement, good: Statement, sentence: Sentence) -> str:
    """The token that the correction adds and that every correct statement would have."""
    known = {token.lower() for token in bad.tokens}
    added = [index for index, token in enumerate(good.tokens) if token.lower() not in known]
    telling = []
    for index in added:
        is_label = is_word(good.at(index)) and good.at(index + 1) in (":", "=")
        if good.is_fixed(index) or is_label or good.at(index).isupper():
            telling.append(good.at(index))
    if telling:
        return max(telling, key=sentence.names)
    # A version or a tag is any text, so the sign before it is what counts.
    return good.at(added[0]) if added and good.at(added[0]) in _SIGNS else ""


def _before_addition(bad: Statement, good: Statement) -> set[int]:
    """The words that say what sort of statement lacks something."""
    shared = 0
    while bad.at(shared) and bad.at(shared).lower() == good.at(shared).lower():
        shared += 1
    fixed = [i for i in range(len(bad.tokens)) if bad.is_fixed(i) and not is_flag(bad.at(i))]
    commands = [index for index in fixed if index < shared and bad.is_command(index)]
    if not commands:
        return {index for index in fixed if index < shared} or set(fixed)
    command = commands[-1]  # In `a && b`, the one that was corrected.
    keep = {command}
    if bad.is_subcommand(command + 1) or bad.at(command + 1) in _SIGNS:
        keep.add(command + 1)
    return keep
