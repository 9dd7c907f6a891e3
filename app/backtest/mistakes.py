"""The kinds of mistake that a finding can name, and how each is seen to be mended."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from app.backtest.corrections import Correction
from app.backtest.likeness import is_part, likeness, statement
from app.backtest.trails import REACH, History, Spot
from app.learner.fix_rules import says_fix
from memory_engine import Glyph
from memory_engine.code.tokens import Sort, is_code, read, sort_of, squeeze
from memory_engine.rules.breaches import BreachFinder

_BESIDE = 3
_PUT_BACK = 0.8
"""The least likeness of a line that is put back to the one that was removed."""


@dataclass
class Mistake:
    """One that only a model's words describe. It takes a fix of that line's code to mend it."""

    history: History

    def is_at(self, _spot: Spot) -> bool:
        """Whether a line that may be unlike the flagged one is known to have the mistake."""
        return False

    def mend(self, spots: Sequence[Spot]) -> Spot | None:
        """The first step of a trail that corrects the line, and is not taken back."""
        found: tuple[Spot, Spot] | None = None
        for old, new in pairwise(spots):
            if not new.is_disturbed:
                continue
            if found:
                found = None if self._takes_back(*found, new) else found
            elif self._is_mended(old, new) and not self._takes_back(spots[0], old, new):
                found = old, new
        return found[1] if found else None

    def _is_mended(self, old: Spot, new: Spot) -> bool:
        was, now = (_shape(self.history.statement(spot)) for spot in (old, new))
        return was != now and says_fix(self.history.change(new.commit).title, "")

    def _takes_back(self, mistaken: Spot, edited: Spot, later: Spot) -> bool:
        """Whether the line is again as it was. If the edit left it alone, so must be its place."""
        spots = (mistaken, edited, later)
        old, new, last = (squeeze("".join(self.history.statement(spot))) for spot in spots)
        if old != new:
            return last == old
        return self._around(later, REACH) == self._around(mistaken, REACH)

    def _around(self, spot: Spot, reach: int) -> list[str]:
        near = self.history.lines(spot)[max(spot.line - 1 - reach, 0) : spot.line + reach]
        return [line.strip() for line in near if is_code(line)]


@dataclass
class Breach(Mistake):
    """Of a lesson's rule. It is mended once the rule no longer matches."""

    lesson: Glyph
    path: str
    """The file's first name. Under another, the rule might not apply."""

    def is_at(self, spot: Spot) -> bool:
        # A comment that suppresses the rule corrects nothing, and nor does a rule that fails.
        text = "\n".join(self.history.lines(spot)).replace("ast-grep-ignore", "")
        finder = BreachFinder()
        breaches = finder.find([self.lesson], self.path, text)
        last = spot.line + len(self.history.statement(spot)) - 1
        return bool(finder.failures) or any(
            b.first <= last and spot.line <= b.last for b in breaches
        )

    def mend(self, spots: Sequence[Spot]) -> Spot | None:
        if self.is_at(spots[-1]):
            return None
        return spots[bisect(spots, False, key=lambda spot: not self.is_at(spot))]


@dataclass
class Repeat(Mistake):
    """Of code that was corrected before, or for which there is a suggestion."""

    corrections: list[Correction]

    def is_at(self, spot: Spot) -> bool:
        return any(each.is_in(self.history.statement(spot)) for each in self.corrections)

    def _is_mended(self, old: Spot, new: Spot) -> bool:
        was, now = self.history.statement(old), self.history.statement(new)
        known = {*self._around(old, REACH), *map(str.strip, now)}
        beside = [line for line in self._around(new, _BESIDE) if line not in known]
        return any(each.is_made(was, now, beside) for each in self.corrections)


@dataclass
class Removal(Mistake):
    """Of a line that was needed. Its trail is a neighbour's, beside which it may be put back."""

    removed: list[str]
    """The line's statement."""

    def _is_mended(self, old: Spot, new: Spot) -> bool:
        # It must be new to the file too, or it has only come nearer.
        return all(self._copies(new, reach) > self._copies(old, reach) for reach in (REACH, None))

    def _copies(self, spot: Spot, reach: int | None) -> int:
        lines = self.history.lines(spot)
        places, kind = range(len(lines)), is_code(self.removed[0])
        if reach:
            places = places[max(spot.line - 1 - reach, 0) : spot.line + reach]
        return sum(self.is_copy(lines, at) for at in places if is_code(lines[at]) == kind)

    def is_copy(self, lines: Sequence[str], at: int) -> bool:
        """Its layout may differ and, if it is long, the name of a variable."""
        if is_part(self.removed[0], lines[at]):
            return True
        code = statement(lines, at)
        is_alike = likeness("\n".join(code), "\n".join(self.removed)) >= _PUT_BACK
        return is_alike and _shape(code) == _shape(self.removed)


def _shape(lines: Sequence[str]) -> list[str]:
    """Without layout, wording and the names of variables."""
    tokens = (token for line in lines for token in read(line) if not token.quoted)
    return ["" if t.variable else t.text for t in tokens if sort_of(t.text) < Sort.MARK]
