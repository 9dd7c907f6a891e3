"""Says what was and wasn't looked at. A review must never read as clean when it did not look."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from app.reviewer.case import IGNORED, Case
from app.reviewer.findings import NotReviewed, Review
from app.reviewer.judging import Judgement
from app.reviewer.parts import MAX_LINE_CHARACTERS, Part
from app.reviewer.trimming import data_rows
from memory_engine.code.paths import is_bulk, is_data, is_source
from memory_engine.code.secrets import SECRET_FILE
from memory_engine.code.text import clip, counted, one_line, read_as
from memory_engine.detectors.probe import MAX_READ_LINE

_NOT_FOR_REVIEW = (IGNORED, "binary", "generated", "bulk data", SECRET_FILE)
_MAX_NAMED = 3
# Stored reviews hold these reasons, and later reviews compare with them.
_OVERFLOW = "memory alone: the change is too large"
_LONG_LINES = "the model saw only the start of its longest lines"
_UNCOMPARED = f"lines of over {MAX_READ_LINE:,} characters were not compared with earlier fixes"
_GENERATED = "generated: checked by rules and memory, not by a model"
_DATA = "bulk data: the model saw only its start"


@dataclass(frozen=True)
class Coverage:
    case: Case
    judgements: Sequence[Judgement]
    overflow: Sequence[Part]
    """Parts beyond the most that a model reads in one review."""

    @cached_property
    def not_reviewed(self) -> list[NotReviewed]:
        reasons = dict((*self._gaps_by_content(), *self._model_gaps()))
        gaps = (NotReviewed(path=path, reason=reason) for path, reason in reasons.items())
        return [*self.case.unread, *gaps]

    @property
    def unjudged(self) -> set[str]:
        """The paths that memory has checked, and of which no model has read everything."""
        paths = {file.path for file in self.case.change.files}
        return paths & {gap.path for gap in self.not_reviewed} if self.case.model else paths

    @property
    def has_notes(self) -> bool:
        return any(self._notes())

    @property
    def status(self) -> Literal["reviewed", "partial", "skipped"]:
        if not all(map(_is_expected, self.not_reviewed)):
            return "partial"
        return "reviewed" if self.case.change.files else "skipped"

    def summary(self, findings: int, surplus: int) -> str:
        said = [*self._outcome(findings, surplus), *self._model_notes(), *self._unread_notes()]
        return " ".join([*said, *self._notes()])

    def _notes(self) -> Iterator[str]:
        """What a reader should learn even when nothing was found."""
        matches, files = self.case.recollection.matches, self.case.change.files
        reverted = [match for match in matches if match.relation == "reverts"]
        for match in reverted[:_MAX_NAMED]:
            why = clip(one_line(match.precedents[0].reason), 300)
            yield f"{match.message.rstrip('.')}." + (f" Its reason was: {why}" if why else "")
        if marked := [file.path for file in files if file.generated]:
            names = ", ".join(marked) if len(marked) <= _MAX_NAMED else f"{len(marked):,} files"
            yield f"Marked as generated, so only rules and memory checked: {names}."
        guessed = [file for file in files if file.encoding]
        if len(guessed) > _MAX_NAMED:
            encodings = ", ".join(sorted({file.encoding for file in guessed}))
            yield f"{len(guessed):,} files are not UTF-8, and were read as {encodings}."
        else:
            yield from (read_as(file.path, file.encoding) for file in guessed)
        yield from (*self.case.recollection.problems, *self.case.project.problems)

    def _outcome(self, findings: int, surplus: int) -> Iterator[str]:
        files = counted(len(self.case.change.files), "file")
        if not self.case.change.files:
            yield "Nothing was reviewed."
            yield from [] if self.case.unread else ["The change alters no lines."]
        elif findings:
            yield f"{counted(findings, 'finding')} in a change to {files}."
            yield from [f"{surplus:,} more did not fit."] if surplus else []
        elif self.status == "partial":
            yield f"This review of {files} is incomplete, and has no findings so far."
        elif self.case.model:
            yield f"No findings in {files}."
        elif self.case.memory_is_empty:
            yield f"There was nothing to check {files} against, as this project's memory is empty."
        elif any(match.sure for match in self.case.recollection.matches):
            yield f"No findings in {files}, apart from silenced advice or any below min_severity."
        else:
            yield f"No earlier fix or lesson clearly applies to {files}."

    def _model_notes(self) -> Iterator[str]:
        model, judgements = self.case.model, self.judgements
        if not self.case.change.files:
            return
        if not model:
            yield "This is from memory alone, not a full review."
            return
        doubts = list(dict.fromkeys(filter(None, map(doubt, judgements))))
        if all(file.generated for file in self.case.change.files):
            return
        if not judgements:
            yield f"No lines have changed since the model ({model}) read them."
        elif all(map(doubt, judgements)) and not any(j.findings for j in judgements):
            yield f"The model ({model}) gave no review: {'; '.join(doubts)}."
            yield "What is new here was checked from memory alone."
        elif doubts:
            yield f"The model ({model}) reviewed only a part: {'; '.join(doubts)}."
        else:
            scope = "what changed since the last review" if self.case.judged else "the change"
            yield f"Memory was consulted, and the model ({model}) read {scope}."
        if self.overflow:
            lines = counted(sum(part.lines for part in self.overflow), "changed line")
            yield f"The change is too large to read whole, so only memory checked its last {lines}."
        if cut := sum(gap.reason == _LONG_LINES for gap in self.not_reviewed):
            yield f"The model saw only the start of the longest lines in {counted(cut, 'file')}."

    def _unread_notes(self) -> Iterator[str]:
        if unread := self.case.unread:
            reasons = ", ".join(dict.fromkeys(gap.reason for gap in unread))
            yield f"{counted(len(unread), 'file')} went unread ({reasons})."
        if cut := sum(gap.reason == _UNCOMPARED for gap in self.not_reviewed):
            yield f"The longest lines in {counted(cut, 'file')} were too long for memory to check."

    def _gaps_by_content(self) -> Iterator[tuple[str, str]]:
        for file in self.case.change.files:
            added = (row for hunk in file.hunks for row in hunk.rows if row[0] == "+")
            is_compared = is_source(file.path) and not is_data(file.path)
            if file.generated:
                yield file.path, _GENERATED
            elif is_compared and any(len(row) > MAX_READ_LINE + 1 for row in added):
                yield file.path, _UNCOMPARED
            elif self.case.model and any(data_rows(file, hunk) for hunk in file.hunks):
                yield file.path, _DATA

    def _model_gaps(self) -> Iterator[tuple[str, str]]:
        for judgement in self.judgements:
            for file, hunk in judgement.part.hunks:
                if any(len(row) > MAX_LINE_CHARACTERS + 1 for row in hunk.rows if row[0] == "+"):
                    yield file.path, _LONG_LINES
        for part in self.overflow:
            yield from ((path, _OVERFLOW) for path in part.paths)
        for judgement in self.judgements:
            if why := doubt(judgement):
                yield from (
                    (path, f"no review by the model: {why}") for path in judgement.part.paths
                )


def _is_expected(gap: NotReviewed) -> bool:
    """Nobody expects this to be read, so leaving it out does not make a review partial."""
    is_cut = gap.reason in (_OVERFLOW, _LONG_LINES, _UNCOMPARED)
    return gap.reason.startswith(_NOT_FOR_REVIEW) or (is_cut and is_bulk(gap.path))


def has_overflow(review: Review) -> bool:
    """Whether the next review has yet to read the end of a large change."""
    return any(gap.reason == _OVERFLOW for gap in review.not_reviewed)


def doubt(judgement: Judgement) -> str:
    """Why the part can't count as judged, if it can't."""
    if judgement.error:
        held = "its findings could not be verified, as " if judgement.remarks else ""
        return held + judgement.error.reason
    if judgement.unverified:
        return "some of its findings could not be verified"
    if judgement.remarks and judgement.unfounded == judgement.remarks:
        return "none of its findings passed the checks"
    return ""
