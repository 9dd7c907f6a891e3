"""Writes an RE2 regex for statements that have some of an example's tokens, in their order."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from memory_engine.rules.inference.shapes import escaped, word
from memory_engine.rules.inference.statements import Statement, is_flag, is_variable, is_word

_ANYTHING = r"(?s:.*?)"
_IN_SAME_COMMAND = r"[^;&|]*?"
_OUTSIDE_QUOTES = r"(?:[^;&|\"']|\"[^\"]*\"|'[^']*')*?"
_FLAGS = r"(?:[\s\\]+-\S+)*[\s\\]+"
_SQL_MODIFIER = r"\s*(?:(?:UNIQUE|DISTINCT)\s+)?"
_COMMAND_START = r"(?:(?m:^)|[;&|(]|\b(?:RUN|sudo|then|do)\b)[ \t]*[@-]?"


def having(example: Statement, keep: Collection[int], is_incomplete: bool) -> str:
    """`is_incomplete` says that the mistake is something which the whole statement lacks."""
    indexes = sorted(keep)
    if len(indexes) > 1 and example.at(indexes[0]) == "RUN":
        del indexes[0]  # The same command is as wrong in a Makefile.
    regex = _opening(example, indexes, is_incomplete) + _token(example, indexes[0])
    for previous, index in pairwise(indexes):
        regex += _gap(example, previous, index) + _token(example, index)
    if example.at(indexes[-1]) == ":" and example.is_spaced[indexes[-1]]:
        regex += r"\w"
    return f"(?i:{regex})" if example.is_sql else regex


def any_of(cures: Sequence[str], example: Statement) -> str:
    """Empty if there are no cures."""
    regex = "|".join(map(_cure, cures))
    return f"(?i:{regex})" if regex and example.is_sql else regex


def _cure(token: str) -> str:
    """A flag may be shortened, and stand among others: `-fsSL` has `--fail`."""
    letters = token.lstrip("-")
    if not is_flag(token) or not letters.isalpha():
        return word(token)
    return rf"{word(token)}|\s-[a-zA-Z]*{letters[0]}[a-zA-Z]*(?:\s|$)"


def _opening(example: Statement, indexes: list[int], is_incomplete: bool) -> str:
    """A word that is also English counts only where a statement or a command starts."""
    first = indexes[0]
    if first == 0 and example.is_instruction:
        return r"^[ \t]*"
    if first == 0 and example.starts_with_verb and is_incomplete:
        return r"^[ \t]*"  # Not the `DELETE` of `ON DELETE`.
    has_subcommand = first + 1 in indexes and example.is_subcommand(first + 1)
    if example.is_command(first) and not example.is_called(first) and not has_subcommand:
        return _COMMAND_START
    return ""


def _token(example: Statement, index: int) -> str:
    token = example.at(index)
    if is_variable(token):
        return r"\s\$\{?\w"
    if is_flag(token):
        return r"\s" + word(token)
    if token[0] in "\"'" and len(token) > 1:
        return f"[\"']{escaped(token[1:-1])}[\"']"
    if example.is_called(index):
        return word(token) + r"\s*\("
    is_shell_word = is_word(token) and not example.is_sql and index + 1 == len(example.tokens)
    if is_shell_word and example.is_command(index):
        return word(token) + r"(?:\s|$)"
    return word(token)


def _gap(example: Statement, previous: int, index: int) -> str:
    """What may stand between two tokens that are kept."""
    token, is_adjacent = example.at(index), index == previous + 1
    if example.is_sql:
        return _SQL_MODIFIER if is_adjacent else _ANYTHING
    if is_variable(token):
        return _OUTSIDE_QUOTES
    if not is_adjacent or is_flag(token):
        return _IN_SAME_COMMAND
    if is_word(token) and is_word(example.at(previous)):
        return _FLAGS
    return r"\s+" if token == ":" and example.is_spaced[index] else r"\s*"
