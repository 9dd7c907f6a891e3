"""Matches lines by their tokens, for an example from which no rule can be worked out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from memory_engine.code.tokens import ACCESSORS, TOKEN, Sort, Token, is_code, read, sort_of

_ELLIPSIS = re.compile(r"\.\.\.|…")
_INCIDENTAL = frozenset((";", ",", '"', "const", "let", "var", "return", "self", "this", ":=", "="))
_MAX_LINE_LENGTH = 1_000
_MAX_STATEMENT_LINES = 10
_NOT_A_CALL = ACCESSORS | {"def", "function", "func", "fn"}


def _telling(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if sort_of(text) < Sort.MARK]


class Example:
    """The mistake that a lesson shows: what code must have, and what it has once corrected."""

    def __init__(self, bad: str, good: str, rule: str) -> None:
        wrong, right = (read(_ELLIPSIS.sub("_", code)) for code in (bad, good))
        essential = _essential(wrong, right, rule)
        self.lines = len(bad.strip().splitlines())
        self._runs = _runs(wrong, essential)
        self._quoted = any(wrong[index].quoted for index in essential)
        required = [text for run in self._runs for text in run]
        had, has = (Counter(t.text for t in side if not t.variable) for side in (wrong, right))
        dropped = _telling(text for text in required if good and has[text] < had[text])
        came = [t.text for t in right if has[t.text] > had[t.text] and not t.quoted]
        # Where the correction only adds something, its presence is what clears a line.
        self._cure = {} if dropped else {t: had[t] for t in _telling(came)[:1] or came[-1:]}
        self.key = max(dropped or required, key=len, default="")
        """A token that every match has. Empty when the lesson shows no code."""

    def lines_in(self, lines: Sequence[str]) -> list[int]:
        """The index of each line in which the mistake starts."""
        first = self._runs[0][0]
        return [
            index
            for index, line in enumerate(lines)
            if first in line
            and len(line) <= _MAX_LINE_LENGTH
            and is_code(line)
            and self._starts_in(line, lines[index + 1 : index + _MAX_STATEMENT_LINES])
        ]

    def _starts_in(self, line: str, following: Sequence[str]) -> bool:
        """Whether the mistake starts in `line`. The next lines may finish its statement."""
        tokens = read(line)
        if self._runs[0][0] not in (token.text for token in tokens):
            return False
        for count, more in enumerate(following, 1):
            if count >= self.lines and _closed(tokens):
                break
            tokens += read(more)
        texts = [token.text for token in tokens if self._quoted or not token.quoted]
        cured = any(texts.count(text) > count for text, count in self._cure.items())
        return _contains(texts, self._runs) and not cured


def _closed(tokens: Sequence[Token]) -> bool:
    counts = Counter(token.text for token in tokens if not token.quoted)
    return counts["("] <= counts[")"]


def _essential(wrong: list[Token], right: list[Token], rule: str) -> list[int]:
    """Which tokens make the mistake. Variables and messages do only when nothing else does."""
    kept = {token.text for token in right}
    named = set(TOKEN.findall(rule.lower()))
    alone = sum(token.quoted for token in wrong) <= 3  # A value, and not a message.

    def matters(text: str, variable: bool, quoted: bool) -> bool:
        if quoted:
            return text.lower() in named and text not in kept and len(text) > 2 and alone
        if text in _INCIDENTAL or text.isdigit():
            return text not in kept if right and text not in ';,"' else text.isdigit()
        return not variable

    chosen = [index for index, token in enumerate(wrong) if matters(*token)]
    plain = [[t.text for t in side if not t.variable and not t.quoted] for side in (wrong, right)]
    if plain[0] != plain[1] and _telling(wrong[index].text for index in chosen):
        return chosen
    return [i for i, t in enumerate(wrong) if i in chosen or t.text not in {*kept, ";", '"', "_"}]


def _runs(wrong: list[Token], essential: list[int]) -> list[list[str]]:
    """Tokens that must stand together. Anything may come between runs, as more arguments do."""
    runs: list[list[str]] = []
    for last, index in zip([-2, *essential], essential, strict=False):
        text = wrong[index].text
        if index == last + 1 and wrong[last].text not in "({" and text not in ")}":
            runs[-1].append(text)
        else:
            runs.append([text])
    return runs


def _contains(texts: list[str], runs: list[list[str]]) -> bool:
    at = 0
    for run in runs:
        # Neither `model.eval()` nor `def eval(` calls `eval`.
        call = run[1:2] == ["("] and sort_of(run[0]) == Sort.NAME
        for start in range(at, len(texts) - len(run) + 1):
            other = call and start > 0 and texts[start - 1] in _NOT_A_CALL
            if texts[start : start + len(run)] == run and not other:
                at = start + len(run)
                break
        else:
            return False
    return True
