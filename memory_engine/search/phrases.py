"""Phrase search, for error messages. The index finds who has every term; their text decides."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memory_engine.code.local_paths import without_local_paths
from memory_engine.glyph import Glyph, Precedent
from memory_engine.holographic.substrate import Substrate
from memory_engine.index import terms
from memory_engine.index.arrays import Array, best
from memory_engine.index.bm25 import rows_with_all

_KEYWORDS = 3
"""So few plain words stand side by side by chance. They count only as a whole string literal."""
_MAX_CHARACTERS = 1_000
_MAX_READ = 50
_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"(?<!\w)([\"'`])(\S[^\n]*? [^\n]*?)\1(?!\w)")
_ERROR = re.compile(
    r"(?i)(?:error|exception|fatal|panic): |\b(?:cannot|can't|could not|unable to|failed to"
    r"|not found|no such|timed out|invalid|unexpected|denied|refused|exceeded)\b"
)
_QUESTION = re.compile(r"(?i)(?:why|how|what|when|where|which|who) ")


class Phrase(NamedTuple):
    text: str
    as_literal: bool = False

    def pattern(self) -> re.Pattern[str]:
        """For text in lower case: its words in order, whatever the punctuation."""
        words = r"\W+".join(_WORD.findall(self.text.lower()))
        return re.compile(rf"[\"']{words}[\"']" if self.as_literal else rf"{words}\b")


def phrases_in(query: str, thorough: bool) -> list[Phrase]:
    """The query if it reads as an error (with `thorough`, if it may be one), and its quotation."""
    if len(query) > _MAX_CHARACTERS:
        return []
    found = []
    if _ERROR.search(query):
        found.append(Phrase(without_local_paths(query)))
    elif thorough and not _QUESTION.match(query):
        found.append(Phrase(without_local_paths(query), len(query.split()) <= _KEYWORDS))
    if quoted := [text for _, text in _QUOTED.findall(query)]:
        found.append(Phrase(without_local_paths(max(quoted, key=len))))
    return [phrase for phrase in found if len(phrase.text.split()) > 1]


def having(substrate: Substrate, phrase: Phrase, scores: Array) -> dict[int, Precedent]:
    """By row, those with a score that have the phrase."""
    indexed = (word for word in terms.words(phrase.text) if not word[0].isdigit())  # As in diffs.
    keys = {term for word in indexed for term in terms.terms_of(word)}
    rows = rows_with_all(substrate.terms, np.fromiter(keys, np.uint32, len(keys)))
    if not len(rows):
        return {}
    pattern = phrase.pattern()
    candidates = substrate.glyphs(rows[best(scores[rows], _MAX_READ)])
    return {row: found for row, glyph in candidates.items() if (found := _quoting(glyph, pattern))}


def _quoting(glyph: Glyph, pattern: re.Pattern[str]) -> Precedent | None:
    """With the line that has the phrase, if it is only in a change's diff."""
    if any(pattern.search(t.lower()) for t in (glyph.text, glyph.reason, glyph.bad, glyph.good)):
        return Precedent.of(glyph)
    if not (footprint := glyph.footprint):
        return None
    added = [*footprint.sample, *(line for trace in footprint.traces for line in trace.after)]
    if line := _line_with(pattern, added):
        return replace(Precedent.of(glyph), after=line)
    if line := _line_with(pattern, [line for trace in footprint.traces for line in trace.before]):
        return replace(Precedent.of(glyph), before=line)
    return None


def _line_with(pattern: re.Pattern[str], lines: list[str]) -> str:
    if not pattern.search("\n".join(lines).lower()):  # Far quicker than a search of each.
        return ""
    return next((line.strip() for line in lines if pattern.search(line.lower())), "")
