"""Tells whether an edit corrected a line in the way that a precedent shows."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, Self

from app.backtest.likeness import likeness
from memory_engine.code.tokens import Sort, Token, is_code, read, sort_of, squeeze

_SAME_STEP = 0.7
"""The least likeness of an added line to one that the precedent added."""


class Correction(NamedTuple):
    """What a precedent's edit did to code like the flagged line."""

    mistake: dict[str, int]
    """The tokens that it took out and the line has, with how often the line has them."""
    cure: set[str]
    """The tokens that it put in."""
    is_general: bool
    """Otherwise it changed only variables, wording or punctuation, which change for any reason."""
    added: list[str]
    """The lines that it added beside the line, such as a guard."""
    written: set[str]
    """If it replaced this very line, all the lines that it wrote, without their layout."""

    @classmethod
    def of(cls, before: str, after: str, code: Sequence[str]) -> Self:
        """`code` is the flagged statement."""
        old_lines, new_lines = before.split("\n"), after.split("\n")
        old, new = _difference(code[0], old_lines, new_lines)
        held = _count(code)
        taken = [token for token in old if held[token.text]]
        general = [[token for token in side if _is_general(token)] for side in (taken, new)]
        mistake, cure = map(_most_telling, general if any(general) else (taken, new))
        was, now = set(map(squeeze, old_lines)), set(map(squeeze, new_lines))
        written = now - was - {""} if squeeze(code[0]) in was - now else set()
        counts = {text: held[text] for text in mistake}
        return cls(counts, cure, any(general), _added_lines(old_lines, new_lines), written)

    def is_in(self, code: Sequence[str]) -> bool:
        return bool(self.mistake) and self.is_general and self.mistake.keys() <= _count(code).keys()

    def is_cured(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Whether the new lines gained at least half of the cure."""
        gained = _count(new) - _count(old)
        return bool(self.cure) and 2 * len(self.cure & gained.keys()) >= len(self.cure)

    def is_made(self, old: Sequence[str], new: Sequence[str], beside: Sequence[str]) -> bool:
        """Given a statement before and after a commit, and the lines that it added beside it."""
        if squeeze(new[0]) in self.written and squeeze(old[0]) not in self.written:
            return True
        if not self.mistake:
            is_guarded = any(likeness(a, b) >= _SAME_STEP for a in self.added for b in beside)
            return is_guarded or self.is_cured(old, new)
        was, now = _count(old), _count(new)
        if any(now[text] >= min(was[text], times) for text, times in self.mistake.items()):
            return False
        if self.is_cured(old, new):
            return True
        is_renamed = any(_is_renaming(name, other) for name in self.mistake for other in now - was)
        return self.is_general and not is_renamed and not self.is_in(beside)


def _difference(line: str, before: list[str], after: list[str]) -> tuple[list[Token], list[Token]]:
    """What an edit took from, and gave to, the one of its lines that is most like this one."""
    site = max(range(len(before)), key=lambda at: likeness(before[at], line))
    start, end = len(_tokens(before[:site])), len(_tokens(before[: site + 1]))
    old, new = _tokens(before), _tokens(after)
    matcher = SequenceMatcher(None, [t.text for t in old], [t.text for t in new], autojunk=False)
    taken, given = [], []
    for tag, first, last, since, until in matcher.get_opcodes():
        if tag != "equal" and first <= end and last >= start:
            taken += old[max(first, start) : min(last, end)]
            given += new[since:until]
    balance = Counter(token.text for token in given)
    balance.subtract(token.text for token in taken)
    return [t for t in taken if balance[t.text] < 0], [t for t in given if balance[t.text] > 0]


def _added_lines(before: list[str], after: list[str]) -> list[str]:
    old, new = ([*filter(is_code, side)] for side in (before, after))
    kept = set(map(squeeze, old))
    return [line for line in new if squeeze(line) not in kept] if len(new) > len(old) else []


def _most_telling(tokens: Sequence[Token]) -> set[str]:
    """Its names, or else its keywords and operators, or else its punctuation."""
    for below in (Sort.SYNTAX, Sort.MARK):
        if found := {token.text for token in tokens if sort_of(token.text) < below}:
            return found
    return {token.text for token in tokens}


def _tokens(lines: Sequence[str]) -> list[Token]:
    return [token for line in lines if is_code(line) for token in read(line)]


def _count(lines: Sequence[str]) -> Counter[str]:
    return Counter(token.text for token in _tokens(lines))


def _is_general(token: Token) -> bool:
    return sort_of(token.text) < Sort.MARK and not token.variable


def _is_renaming(old: str, new: str) -> bool:
    """Such as from `free` to `curlx_free`."""
    short, long = sorted((old.lower(), new.lower()), key=len)
    return 2 < len(short) < len(long) and long.endswith(short)
