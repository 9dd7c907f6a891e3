"""The last check of a repeat, token by token: could the earlier edit be made to this line too?"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from memory_engine.code.footprint import Trace
from memory_engine.code.tokens import (
    ACCESSORS,
    LIBRARIES,
    Sort,
    Token,
    is_code,
    read,
    sort_of,
    squeeze,
    without_remarks,
)
from memory_engine.detectors.repeats.arguments import has_added_argument

_VARIABLE, _SYNTAX, NAME = 0.2, 1.0, 3.0
"""What sharing a token of each sort is worth."""
_STATEMENT_LINES = 15
_DEFINITION = re.compile(
    r"\s*(?:(?:export|async|pub(?:\(\w+\))?|static|public|unsafe) )*"
    r"(?:(?:def|func|function|class|fn|type|interface|trait|impl) |enum \w+\s*(?:[{<:]|$)"
    r"|impl<|#!?\[)|\s*static [^=(]*\([^;]*{\s*$|\s*(?:public|private|protected) [^=(]*\("
)
_DOCUMENTATION = re.compile(r"""\s*(?:r?(?:\"{3}|'{3})[A-Za-z]|\.\. |#:)|.*(?::\w+:`|`_)""")
_SIGNATURE_END = re.compile(r"\s*\)\s*(?:->|:)")
_OWN_MEMBER = re.compile(r"(?:^|= |return )(?:self|this) (?:\.|->)[^=]*$")
_ALLOCATION = re.compile(
    r"\s*(?:(?:var|let|const|mut) )*([\w.]+)(?: \[\]\S+)?\s*(?::?=|:)\s*"
    r"(?:make\(\[|new Array|vec!|\[\w+\] \*)"
)
_LOGGING = re.compile(r"(?i)(?<![a-z])(?:log|print|trace|debug|audit|console|warn|info)|Log")

_read = lru_cache(maxsize=128)(read)
"""A review pairs each of a few lines with many sites."""


class Fit(NamedTuple):
    applies: bool = False
    """The line has what the edit's main step removed, in a similar place, and not what it added."""
    run: float = 0.0
    """The worth of the unbroken run of tokens that both lines have around that step."""
    alike: float = 0.0
    """The share of the old line that the new one has."""
    local: bool = False
    """The edit brought in a variable, which the new line's place may not have."""
    cured: bool = False
    """The new code has what the edit added, or has no need of it."""
    general: bool = False
    """The edit is about more than a number, a variable, a field or a signature."""
    own: bool = False
    """The edit is to a member of `self` or `this`, which is something else in another file."""


class _Step(NamedTuple):
    """One opcode of a token diff: the old line's tokens `out` were replaced by `new`."""

    out: range
    new: list[Token]


def _worths(tokens: Sequence[Token]) -> list[float]:
    def worth(last: str, token: Token) -> float:
        sort = sort_of(token.text)
        if token.variable or sort >= Sort.MARK:
            return _VARIABLE * token.variable
        return NAME if sort < Sort.SYNTAX or last in ACCESSORS else _SYNTAX

    return list(map(worth, ["", *(token.text for token in tokens)], tokens))


def _tokens(lines: Sequence[str]) -> list[Token]:
    return [token for line in filter(is_code, lines) for token in _read(line)]


class _Rewrite:
    """What an edit did to one of its lines."""

    def __init__(self, site: str, trace: Trace) -> None:
        above = trace.before[: trace.before.index(site)]
        start = len(_tokens(above))
        self.old = _read(site)
        self.worths = _worths(self.old)
        end = start + len(self.old)
        old, new = _tokens(trace.before), _tokens(trace.after)
        self._edit = old, new
        known = {token.text for line in trace.before for token in _read(line)}
        matcher = SequenceMatcher(None, [t.text for t in old], [t.text for t in new], False)
        self.steps = []
        for tag, first, last, since, until in matcher.get_opcodes():
            overlaps_line = first < end and last > start
            inserts_in_line = start <= first == last <= end
            if tag != "equal" and (overlaps_line or inserts_in_line):
                out = range(max(first, start) - start, min(last, end) - start)
                self.steps.append(_Step(out, new[since:until]))
        added = [token for step in self.steps for token in step.new if token.text not in known]
        self.adds_variable = any(token.variable and not token.quoted for token in added)
        self.new_lines = set(map(squeeze, trace.after)) - set(map(squeeze, trace.before))

    def taken(self, step: _Step) -> float:
        """The worth of what a step took out, other than variables."""
        return sum(self.worths[at] for at in step.out if self.worths[at] >= _SYNTAX)

    def size(self, step: _Step) -> float:
        return 0.1 + sum(self.worths[at] for at in step.out) + sum(_worths(step.new))

    def is_general(self, step: _Step) -> bool:
        """A new layout, variable, wording, number or truth value says nothing of other code."""
        tokens = [*(self.old[at] for at in step.out), *step.new]
        texts = [t.text for t in tokens if not t.variable and sort_of(t.text) < Sort.MARK]
        numbers = all(re.match(r"v?\d+$|-$", text) for text in texts)
        if NAME not in self.worths and set(texts) == {"true", "false"}:
            return False
        return not numbers or (bool(texts) and not step.out)

    def is_local(self, step: _Step) -> bool:
        """It rewords a message, or swaps a field such as `ctx->scratch` for another."""
        swapped = [*(self.old[at] for at in step.out), *step.new]
        if all(token.quoted and token.text.isalpha() for token in swapped) and len(swapped) > 2:
            return True
        names = [at for at in step.out if self.worths[at] >= _SYNTAX]
        return bool(names) and all(map(self._is_field, names))

    def _is_field(self, at: int) -> bool:
        """A member of a class, such as `User.all`, means the same everywhere, and is no field."""
        texts = ["", "", *(token.text for token in self.old), ""]
        owner, accessor, name, following = texts[at : at + 4]
        is_member = accessor in ACCESSORS and sort_of(name) == Sort.NAME
        return is_member and following != "(" and not owner[:1].isupper()

    def is_made_in(self, statement: str) -> bool:
        """Whether a statement has a name that the edit put in, or an argument in its place."""
        extra = Counter(t.text for t in _read(statement)) - Counter(t.text for t in self.old)
        for step in self.steps:
            for token, worth in zip(step.new, _worths(step.new), strict=True):
                if worth == NAME and extra[token.text] and not token.text.isdigit():
                    return True
        only_adds = not any(step.out for step in self.steps)
        return only_adds and has_added_argument(*self._edit, _read(statement))

    def anchors(self, step: _Step) -> list[int]:
        """The names that a step is about: those it took out, or else the nearest."""
        names = [at for at, worth in enumerate(self.worths) if worth == NAME]
        found = [at for at in names if at in step.out]
        if all(self.old[at].quoted for at in found):
            left = [at for at in names if at < step.out.start and not self.old[at].quoted]
            found += left[-1:] or [at for at in names if at >= step.out.stop][:1]
        return found + [at - 2 for at in found if at > 1 and self.old[at - 2].text in LIBRARIES]


_rewrite = lru_cache(maxsize=2048)(_Rewrite)


def _shape(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple("" if token.variable else token.text for token in tokens)


@lru_cache(maxsize=256)
def _places(old: tuple[str, ...], new: tuple[str, ...]) -> Mapping[int, int]:
    """Where the tokens of one shape are in another. Many pairs differ only in their variables."""
    blocks = SequenceMatcher(None, old, new, False).get_matching_blocks()
    return {a + step: b + step for a, b, size in blocks for step in range(size)}


class _Alignment:
    """Aligns the old line's tokens with a new line's. Any variable can stand for any other."""

    def __init__(self, rewrite: _Rewrite, line: str) -> None:
        self._rewrite, self._new = rewrite, _read(line)
        self.places = _places(_shape(rewrite.old), _shape(self._new))

    def _has_more(self, text: str) -> bool:
        """Whether the new line has this token more often than the old one."""
        old, new = ([token.text for token in line] for line in (self._rewrite.old, self._new))
        return new.count(text) > old.count(text)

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
        return all(at in self.places for at in edges) and not (
            cure and self._has_more(cure[1].text)
        )

    def run(self, step: _Step) -> float:
        old, worths = self._rewrite.old, self._rewrite.worths
        shared = [at for at in step.out if at in self.places]
        for side in (range(step.out.start - 1, -1, -1), range(step.out.stop, len(old))):
            shared += takewhile(self.places.__contains__, side)
        return sum(max(worths[at], old[at].variable and self._same(at)) for at in shared)


def _is_sentence(line: str) -> bool:
    """As in a docstring, whose quotes a diff seldom shows. Code has no three variables in a row."""
    words = "".join("w" if token.variable and not token.quoted else " " for token in _read(line))
    return "www" in words or bool(_DOCUMENTATION.match(line))


def fit(line: str, around: str, following: Sequence[str], site: str, trace: Trace) -> Fit:
    """`around` is the line with its neighbours, and `following` are the lines after it."""
    if site not in trace.before or not _is_statement(site) or not _is_statement(line):
        return Fit()
    if site.rstrip().endswith("("):  # Its arguments, which say what it does, come later.
        return Fit()
    rewrite = _rewrite(site, trace)
    if not rewrite.steps:
        return Fit()
    main = max(rewrite.steps, key=lambda step: (rewrite.taken(step), rewrite.size(step)))
    aligned = _Alignment(rewrite, line)
    has_anchors = all(at in aligned.places for at in rewrite.anchors(main))
    # What is wrong in a log line, such as serialising an object, is often right anywhere else.
    lead = " ".join(token.text for token in rewrite.old[: main.out.start] if not token.quoted)
    left_the_log = _LOGGING.search(lead) and not _LOGGING.search(around)

    shared_worth = sum(rewrite.worths[at] + 0.1 for at in aligned.places)
    cured = _is_filled_by_index(line, following) or squeeze(line) in rewrite.new_lines
    if rewrite.taken(main) < NAME:
        cured = cured or rewrite.is_made_in(_statement(line, following))
    is_signature, is_general = bool(_SIGNATURE_END.match(site)), rewrite.is_general(main)
    return Fit(
        applies=aligned.applies(main)
        and not cured
        and is_general
        and has_anchors
        and not left_the_log,
        run=aligned.run(main),
        alike=shared_worth / sum(worth + 0.1 for worth in rewrite.worths),
        local=rewrite.adds_variable,
        cured=cured,
        own=bool(_OWN_MEMBER.search(lead)),
        general=is_general and not (rewrite.is_local(main) or is_signature),
    )


def _statement(line: str, following: Sequence[str]) -> str:
    """The line, continued until its parentheses close."""
    for more in following[:_STATEMENT_LINES]:
        if line.count("(") <= line.count(")"):
            break
        line = f"{without_remarks(line)} {more}"
    return line


def _is_filled_by_index(line: str, following: Sequence[str]) -> bool:
    """A buffer that is made at its full length is a mistake only if it is first appended to."""
    if not (made := _ALLOCATION.match(line)):
        return False
    # A field is used through its owner.
    name = rf"(?<![\w.])(?:\w+\.)*{re.escape(made[1])}\b"
    filled = rf"{name}\[[^\n]*=|&{name}\[|(?:copy|Read\w*)\((?:\w+, )?{name}"
    appended = rf"append\({name}|{name}\.(?:push|append)\b"
    first_use = re.search(rf"(?P<filled>{filled})|{appended}", "\n".join(following))
    return bool(first_use and first_use["filled"])


@lru_cache(maxsize=1024)
def _is_statement(line: str) -> bool:
    return not (_DEFINITION.match(line) or _is_sentence(line))
