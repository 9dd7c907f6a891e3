"""What became of a finding's line by the end of the history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import dedent
from typing import Literal

from app.backtest.corrections import Correction
from app.backtest.likeness import likeness, statement
from app.backtest.mistakes import Breach, Mistake, Removal, Repeat
from app.backtest.trails import History, Spot, Trail
from app.learner.fix_rules import says_fix
from app.reviewer import Finding
from memory_engine import Change, FileDiff, Glyph, PrecedentError
from memory_engine.code.edits import Edit, edits
from memory_engine.code.secrets import redact, redact_change
from memory_engine.code.text import clip
from memory_engine.code.tokens import is_code, squeeze

_RELATED = 0.25
"""The least likeness of a fix's lines to the one that they replace, for it to be about that."""
_QUOTED_AROUND, _QUOTED_CHARACTERS = 2, 400


@dataclass(frozen=True)
class Fate:
    later: Literal["mended", "standing", "gone"]
    change: Change | None = None
    """The one that mended or deleted the line, without its diff."""
    place: str = ""
    """Where a standing line is at the end."""
    code: str = ""
    """What the mend added, or what a standing line has become if that differs."""


@dataclass
class Follower:
    history: History

    def fate(self, finding: Finding, change: Change, lessons: Sequence[Glyph]) -> Fate:
        """`lessons` are those that the finding cites. Raises PrecedentError if git can't tell."""
        start = Spot(str(change.commit), finding.path, finding.line or 1)
        if finding.side == "old":
            return self._of_removal(start, next(f for f in change.files if f.path == start.path))
        if start.line > len(self.history.lines(start)):
            raise PrecedentError(f"Can't read {finding.place} in {start.commit[:10]}.")
        corrections = list(self._corrections(finding, start))
        mistake = self._mistake(start, lessons, corrections)
        trail = self.history.trail(start, mistake.is_at)
        if mend := mistake.mend(trail.spots):
            return self._mended(mend.commit, self._added_near(mend))
        if trail.deleted_in and trail.edit and self._replaces(trail, finding, corrections):
            return self._mended(trail.deleted_in, trail.edit.after)
        return self._unmended(trail, self._changed_code(start, trail.spots[-1]))

    def _mistake(
        self, start: Spot, lessons: Sequence[Glyph], corrections: list[Correction]
    ) -> Mistake:
        """By the best evidence that there is."""
        for lesson in lessons:
            breach = Breach(self.history, lesson, start.path)
            if breach.is_at(start):
                return breach
        return Repeat(self.history, corrections) if corrections else Mistake(self.history)

    def _corrections(self, finding: Finding, start: Spot) -> Iterator[Correction]:
        examples = [(precedent.before, precedent.after) for precedent in finding.precedents]
        if fix := finding.suggestion:
            replaced = self.history.lines(start)[fix.first - 1 : fix.last]
            examples.append(("\n".join(replaced), fix.code))
        for before, after in examples:
            correction = Correction.of(before, after, self.history.statement(start))
            if correction.mistake or correction.cure or correction.written:
                yield correction

    def _replaces(self, trail: Trail, finding: Finding, corrections: list[Correction]) -> bool:
        """Whether the small edit that left nothing like the line was a correction of it."""
        assert trail.edit
        assert trail.deleted_in
        old, new = self.history.statement(trail.spots[-1]), [*filter(is_code, trail.edit.after)]
        if not new:
            went_alone = set(filter(is_code, trail.edit.before)) <= set(old)
            fixes = (p for p in finding.precedents if p.kind == "change")
            was_advised = finding.suggestion and not finding.suggestion.code
            return went_alone and bool(was_advised or any(p.before and not p.after for p in fixes))
        if any(each.is_cured(trail.edit.before, new) for each in corrections):
            return True
        is_related = likeness("\n".join(old), "\n".join(new)) >= _RELATED
        return is_related and says_fix(self.history.change(trail.deleted_in).title, "")

    def _of_removal(self, start: Spot, file: FileDiff) -> Fate:
        edit = next(e for e in edits(file) if 0 <= start.line - e.old < len(e.before))
        removed = statement(edit.before, start.line - edit.old)
        removal, trails = Removal(self.history, removed), []
        for line in _neighbours(self.history.lines(start), edit, removed[0]):
            trails.append(self.history.trail(start._replace(line=line)))
            if mend := removal.mend(trails[-1].spots):
                return self._mended(mend.commit, removed)
        if trails:
            return self._unmended(min(trails, key=lambda trail: bool(trail.deleted_in)))
        return self._of_emptied_file(start, file, removal)

    def _of_emptied_file(self, start: Spot, file: FileDiff, removal: Removal) -> Fate:
        """It has no other line to follow."""
        trail = Trail([start._replace(line=1)])
        for commit, diff in [(start.commit, file), *self.history.diffs_after(start)]:
            if any(line.mark == "+" and removal.is_copy([line.text], 0) for line in diff.lines()):
                return self._mended(commit, removal.removed)
            trail.deleted_in = commit if diff.status == "deleted" else None
        return self._unmended(trail)

    def _added_near(self, spot: Spot) -> list[str]:
        end = spot.line + len(self.history.statement(spot))
        near = range(spot.line - _QUOTED_AROUND, end + _QUOTED_AROUND)
        files = (file for file in self.history.change(spot.commit).files if file.path == spot.path)
        lines = (line for file in files for line in file.lines())
        return [line.text for line in lines if line.mark == "+" and line.new in near]

    def _changed_code(self, start: Spot, later: Spot) -> list[str]:
        was, now = self.history.statement(start), self.history.statement(later)
        return [] if squeeze("".join(was)) == squeeze("".join(now)) else now

    def _mended(self, commit: str, code: Sequence[str]) -> Fate:
        return Fate("mended", self._described(commit), code=_quoted(code))

    def _unmended(self, trail: Trail, code: Sequence[str] = ()) -> Fate:
        if trail.deleted_in:
            return Fate("gone", self._described(trail.deleted_in))
        last = trail.spots[-1]
        return Fate("standing", place=f"{last.path}:{last.line}", code=_quoted(code))

    def _described(self, commit: str) -> Change:
        return redact_change(replace(self.history.change(commit), files=()))


def _neighbours(lines: Sequence[str], edit: Edit, removed: str) -> list[int]:
    """The nearest code above an edit, and below it unless that is outside the line's block."""
    code = [number for number, line in enumerate(lines, 1) if is_code(line)]
    above = [number for number in code if number < edit.new][-1:]
    below = [number for number in code if number >= edit.new + len(edit.after)][:1]
    if above and below and _margin(lines[below[0] - 1]) < _margin(removed):
        return above
    return above + below


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip())


def _quoted(code: Sequence[str]) -> str:
    return clip(redact(dedent("\n".join(code))), _QUOTED_CHARACTERS)
