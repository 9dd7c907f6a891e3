"""The last check of a repeat, token by token: could the earlier edit be made to this line too?"""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from memory_engine.code.footprint import Trace
from memory_engine.code.tokens import ACCESSORS, LIBRARIES, Sort, Token, is_code, read, sort_of

_VARIABLE, _SYNTAX, NAME = 0.2, 1.0, 3.0
"""What sharing a token of each sort is worth."""
_DEFINITION = re.compile(
    r"\s*(?:(?:export|async|pub(?:\(\w+\))?|static|public|unsafe) )*"
    r"(?:(?:def|func|function|class|fn|type|interface|trait|impl) |enum \w+\s*(?:[{<:]|$)"
    r"|impl<|#!?\[)|\s*(?:public|private|protected) [^=(]*\("
)
_DOCUMENTATION = re.compile(r"""\s*(?:r?(?:\"{3}|'{3})[A-Za-z]|\.\. |#:)|.*(?::\w+:`|`_)""")
_LOGGING = re.compile(r"(?i)(?<![a-z])(?:log|print|trace|debug|audit|console|warn|info)|Log")


class Fit(NamedTuple):
    applies: bool = False
    """The line has what the edit chiefly took out, in a like place, and lacks what it put in."""
    run: float = 0.0
    """How much code around that step the two lines share without a break."""
    alike: float = 0.0
    """The share of the old line that the new one has."""
    local: bool = False
    """The edit brought in a variable, which the new line's place may not have."""


class _Step(NamedTuple):
    """The tokens `out` of the old line gave way to `new`."""

    out: range
    new: list[Token]


def _worths(tokens: Sequence[Token]) -> list[float]:
    def worth(last: str, token: Token) -> float:
        sort = sort_of(token.text)
        if token.variable or sort >= Sort.MARK:
            return _VARIABLE * token.variable
        return NAME if sort < Sort.SYNTAX or last in ACCESSORS else _SYNTAX

    return list(map(worth, ["", *(token.text for token in tokens)], tokens))


class _Rewrite:
    """What an edit did to one of its lines."""

    def __init__(self, site: str, trace: Trace) -> None:
        above = trace.before[: trace.before.index(site)]
        start = sum(len(read(line)) for line in filter(is_code, above))
        self.old = read(site)
        self.worths = _worths(self.old)
        end = start + len(self.old)
        old, new = (
            [token for line in filter(is_code, side) for token in read(line)]
            for side in (trace.before, trace.after)
        )
        matcher = SequenceMatcher(None, [t.text for t in old], [t.text for t in new], False)
        self.steps = [
            _Step(range(max(first, start) - start, min(last, end) - start), new[since:until])
            for tag, first, last, since, until in matcher.get_opcodes()
            if tag != "equal" and ((first < end and last > start) or start <= first == last <= end)
        ]

    def taken(self, step: _Step) -> float:
        """The worth of what a step took out, other than variables."""
        return sum(self.worths[at] for at in step.out if self.worths[at] >= _SYNTAX)

    def size(self, step: _Step) -> float:
        return 0.1 + sum(self.worths[at] for at in step.out) + sum(_worths(step.new))

    def is_general(self, step: _Step) -> bool:
        """A new layout, variable, wording, number or truth value says nothing of other code."""
        tokens = [*(self.old[at] for at in step.out), *step.new]
        texts = [t.text for t in tokens if not t.variable and sort_of(t.text) < Sort.MARK]
        numbers = all(re.match(r"v?\d+$", text) for text in texts)
        if NAME not in self.worths and set(texts) == {"true", "false"}:
            return False
        return not numbers or (bool(texts) and not step.out)

    def anchors(self, step: _Step) -> list[int]:
        """The names that a step is about: those it took out, or else the nearest."""
        names = [at for at, worth in enumerate(self.worths) if worth == NAME]
        found = [at for at in names if at in step.out]
        if all(self.old[at].quoted for at in found):
            left = [at for at in names if at < step.out.start and not self.old[at].quoted]
            found += left[-1:] or [at for at in names if at >= step.out.stop][:1]
        return found + [at - 2 for at in found if at > 1 and self.old[at - 2].text in LIBRARIES]


_rewrite = lru_cache(maxsize=2048)(_Rewrite)


class _Alignment:
    """An old line laid against a new one. Any variable can stand for any other."""

    def __init__(self, rewrite: _Rewrite, line: str) -> None:
        self._rewrite, self._new = rewrite, read(line)
        old, new = (["" if t.variable else t.text for t in s] for s in (rewrite.old, self._new))
        blocks = SequenceMatcher(None, old, new, False).get_matching_blocks()
        self.places = {a + step: b + step for a, b, size in blocks for step in range(size)}
        self._extra = Counter(t.text for t in self._new) - Counter(t.text for t in rewrite.old)

    def _same(self, at: int) -> bool:
        return at in self.places and self._new[self.places[at]].text == self._rewrite.old[at].text

    def applies(self, step: _Step) -> bool:
        old, worths = self._rewrite.old, self._rewrite.worths
        top = max((worths[at] for at in step.out), default=0)
        if top and not all(self._same(at) for at in step.out if worths[at] == top):
            return False
        if top >= _SYNTAX:
            return True
        edges = [at for at in (step.out.start - 1, step.out.stop) if 0 <= at < len(old)]
        cure = max(zip(_worths(step.new), step.new, strict=True), default=None)
        return all(at in self.places for at in edges) and not (cure and self._extra[cure[1].text])

    def run(self, step: _Step) -> float:
        old, worths = self._rewrite.old, self._rewrite.worths
        shared = [at for at in step.out if at in self.places]
        for side in (range(step.out.start - 1, -1, -1), range(step.out.stop, len(old))):
            shared += takewhile(self.places.__contains__, side)
        return sum(max(worths[at], old[at].variable and self._same(at)) for at in shared)


def _is_sentence(line: str) -> bool:
    """As in a docstring, whose quotes a diff seldom shows. Code has no three variables in a row."""
    words = "".join("w" if token.variable and not token.quoted else " " for token in read(line))
    return "www" in words or bool(_DOCUMENTATION.match(line))


def fit(line: str, around: str, site: str, trace: Trace) -> Fit:
    """`around` is the line with its neighbours."""
    opening = site.rstrip().endswith("(")  # Its arguments, which say what it does, come later.
    if (
        site not in trace.before
        or opening
        or any(_DEFINITION.match(text) or _is_sentence(text) for text in (site, line))
    ):
        return Fit()
    rewrite = _rewrite(site, trace)
    if not rewrite.steps:
        return Fit()
    chief = max(rewrite.steps, key=lambda step: (rewrite.taken(step), rewrite.size(step)))
    laid = _Alignment(rewrite, line)
    # What is wrong in a log line, such as serialising an object, is often right anywhere else.
    in_log = _LOGGING.search(
        " ".join(t.text for t in rewrite.old[: chief.out.start] if not t.quoted)
    )
    known = {token.text for text in trace.before for token in read(text)}
    came = (token for step in rewrite.steps for token in step.new if token.text not in known)
    return Fit(
        applies=laid.applies(chief)
        and rewrite.is_general(chief)
        and all(at in laid.places for at in rewrite.anchors(chief))
        and (not in_log or bool(_LOGGING.search(around))),
        run=laid.run(chief),
        alike=sum(rewrite.worths[at] + 0.1 for at in laid.places)
        / sum(worth + 0.1 for worth in rewrite.worths),
        local=any(token.variable and not token.quoted for token in came),
    )
