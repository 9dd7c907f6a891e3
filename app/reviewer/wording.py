"""Tells whether two pieces of prose or code say much the same."""

import re
import unicodedata

import Stemmer

ALIKE = 0.5
"""The share of their words that two texts must have in common."""

# Scripts without spaces are taken a character at a time.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+|[<>=!+*/&|%]*[<>=+*/&|%]")
_FILLER = frozenset(
    [
        "a",
        "an",
        "the",
        "this",
        "that",
        "it",
        "its",
        "is",
        "are",
        "be",
        "we",
        "you",
        "please",
        "here",
    ]
)


def words(text: str) -> list[str]:
    """Stems and operators in order, without case, punctuation or filler."""
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return list(Stemmer.Stemmer("english").stemWords([w for w in found if w not in _FILLER]))


def overlap(one: str, other: str) -> float:
    mine, theirs = set(words(one)), set(words(other))
    return len(mine & theirs) / len(mine | theirs) if mine and theirs else 0.0


def alike(one: str, other: str) -> bool:
    return overlap(one, other) >= ALIKE


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
