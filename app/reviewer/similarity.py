"""Tells whether two pieces of prose or code say much the same."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

ALIKE = 0.5
"""The share of their words that two texts must have in common."""

# Scripts without spaces are taken a character at a time.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+|[<>=!+*/&|%]*[<>=+*/&|%]")
_FILLER = re.compile(r"an?|the|this|that|its?|is|are|be|we|you|please|here")


def words(text: str, pattern: re.Pattern[str] = _WORD) -> list[str]:
    """Stems and operators in order, without case, punctuation or filler."""
    found = pattern.findall(unicodedata.normalize("NFKC", text).casefold())
    telling = [word for word in found if not _FILLER.fullmatch(word)]
    return list(Stemmer.Stemmer("english").stemWords(telling))


def overlap(one: str, other: str) -> float:
    mine, theirs = _vocabulary(one), _vocabulary(other)
    return len(mine & theirs) / len(mine | theirs) if mine and theirs else 0.0


@lru_cache(maxsize=2_048)
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(words(text))


def alike(one: str, other: str) -> bool:
    return overlap(one, other) >= ALIKE
