"""Reads an example without a grammar: its words, and which of them another use would keep."""

import re
from dataclasses import dataclass

from memory_engine.code.tokens import LIBRARIES

_TOKEN = re.compile(
    r"\"[^\"\n]*\"|'[^'\n]*'|\$\{?\w+\}?|\d+(?:\.\d+)+[\w-]*|-{0,2}\w+(?:-\w+)*"
    r"|[=!<>:]=+|&&|\|\||//|\.\.\.|[^\w\s\\]"
)
_INSTRUCTION = re.compile(
    r"ADD|ARG|CMD|COPY|ENTRYPOINT|ENV|EXPOSE|FROM|HEALTHCHECK|LABEL|MAINTAINER|RUN|SHELL|USER"
    r"|VOLUME|WORKDIR"
)
_SQL_VERB = re.compile(r"(?i)select|insert|update|delete|create|alter|drop|truncate|grant")
_SQL_WORD = re.compile(
    r"(?i)from|where|into|values|set|table|index|on|add|column|not|null|in|is|order|by|join|all"
)
_SURELY_SQL = re.compile(r"WHERE|COLUMN|CONSTRAINT|JOIN|NULL|NOT|ORDER|UNION|DEFAULT|FLOAT")
_PROSE = re.compile(r"(?i)\b(?:the|this|that|never|always|please|should|don't|do not)\b(?![.(])")
_COMMAND_STARTS = ("RUN", "sudo", "&&", "||", "|", ";")
_PLAIN_WORD = re.compile(r"[a-z][\w-]*")
_STRING = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")


@dataclass(frozen=True)
class Statement:
    tokens: list[str]
    is_spaced: list[bool]
    """For each token, whether a space stands before it."""
    is_sql: bool

    @property
    def is_instruction(self) -> bool:
        """Whether it is a line of a Dockerfile."""
        return not self.is_sql and bool(_INSTRUCTION.fullmatch(self.at(0)))

    @property
    def starts_with_verb(self) -> bool:
        return self.is_sql and bool(_SQL_VERB.fullmatch(self.at(0)))

    def at(self, index: int) -> str:
        """Empty beyond either end."""
        return self.tokens[index] if 0 <= index < len(self.tokens) else ""

    def is_keyword(self, index: int) -> bool:
        token = self.at(index)
        if not self.is_sql:
            return index == 0 and self.is_instruction
        is_known = _SQL_VERB.fullmatch(token) or _SQL_WORD.fullmatch(token)
        return bool(is_known) or (token.isupper() and token.isalpha())

    def is_command(self, index: int) -> bool:
        """Whether it is the first word of a shell command, or the key of a setting."""
        if self.is_sql or not _PLAIN_WORD.fullmatch(self.at(index)):
            return False
        is_first = index == 0 or self.at(index - 1) in _COMMAND_STARTS
        return is_first and self.at(index + 1) not in (".", ",", ":=")

    def is_subcommand(self, index: int) -> bool:
        is_whole_word = index + 1 >= len(self.tokens) or self.is_spaced[index + 1]
        return self.is_command(index - 1) and self.at(index).isalpha() and is_whole_word

    def is_called(self, index: int) -> bool:
        if not is_word(self.at(index)) or self.at(index + 1) != "(":
            return False
        # In SQL, a table's name also stands before a bracket.
        names_table = self.is_sql and self.at(index - 1).upper() in ("TABLE", "INTO", "ON")
        return not names_table and not self.is_spaced[index + 1]

    def is_accessor(self, index: int) -> bool:
        """Whether it is a dot that joins two words."""
        joins = is_word(self.at(index - 1)) and is_word(self.at(index + 1))
        return self.at(index) == "." and joins and not any(self.is_spaced[index : index + 2])

    def is_variable_owner(self, index: int) -> bool:
        """For a word before a dot, whether another use would have another, as of `text.trim()`."""
        is_class_or_library = self.at(index)[:1].isupper() or self.at(index) in LIBRARIES
        return not (is_class_or_library or self.is_accessor(index - 1))

    def is_fixed(self, index: int) -> bool:
        """Whether it is anything but a name or a value that another use would change."""
        is_library = self.at(index) in LIBRARIES and self.at(index + 1) == "."
        is_command = self.is_command(index) or self.is_subcommand(index)
        is_name = self.is_keyword(index) or self.is_called(index) or is_library
        return is_name or is_command or is_flag(self.at(index))


def read(example: str) -> Statement:
    matches = list(_TOKEN.finditer(example))
    tokens = [match[0] for match in matches]
    is_spaced = [example[match.start() - 1 : match.start()].isspace() for match in matches]
    return Statement(tokens, is_spaced, _is_sql(tokens))


def is_prose(example: str) -> bool:
    return bool(_PROSE.search(_STRING.sub("", example)))


def is_word(token: str) -> bool:
    return token[:1].isalnum()


def is_flag(token: str) -> bool:
    return token.startswith("-") and len(token) > 1


def is_variable(token: str) -> bool:
    return token.startswith("$") and len(token) > 1


def _is_sql(tokens: list[str]) -> bool:
    if len(tokens) < 2 or tokens[0] == "RUN":
        return False
    starts_with_verb = _SQL_VERB.fullmatch(tokens[0]) and tokens[1] not in ("(", ".", "=", ":")
    return bool(starts_with_verb) or any(map(_SURELY_SQL.fullmatch, tokens))
