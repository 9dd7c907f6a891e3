"""The results of a backtest, for people: as lines of text, and as one self-contained page."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.backtest.fates import Fate
from app.backtest.walk import Reviewed
from app.reviewer import Finding, Review
from app.reviewer.reports import rows
from memory_engine import Change
from memory_engine.code.secrets import redact_change
from memory_engine.code.text import counted

_PERIODS = 20
_SHORTEST_PERIOD = 10
_DAY = 86_400
_HEADINGS = {
    "mended": "Mended later",
    "standing": "Still standing",
    "gone": "Gone",
    None: "Not followed",
}
_LIMITS = (
    "Mended means that a later commit corrected the line, as judged from its diff. That may be"
    " a tidy-up, and a fix that was made elsewhere or in another way can be missed.",
    "A standing line may be a defect or a false alarm, and a recent one has had little time to be"
    " mended. Deleted code shows neither.",
    "Mistakes that raised no finding are not counted.",
)


class Flagged(NamedTuple):
    change: Change
    finding: Finding
    fate: Fate | None

    @property
    def stands(self) -> str:
        """The words before a standing line's place."""
        return "Stands at" if self.finding.side == "new" else "Still missing near"

    @property
    def wait(self) -> str:
        """From the flagged change to the one that mended or deleted its line."""
        assert self.fate
        assert self.fate.change
        days = (self.fate.change.time - self.change.time) // _DAY
        return f"{counted(days, 'day')} later" if days > 0 else "within a day"


class Period(NamedTuple):
    """A stretch of successive reviews: one bar of the chart."""

    start: str
    reviewed: int
    alarms: int

    @property
    def rate(self) -> float:
        return 100 * self.alarms / self.reviewed


@dataclass
class Results:
    learned: int = 0
    """Changes that were only learned."""
    notes: list[str] = field(default_factory=list)
    """Sentences on how the run went."""
    flagged: list[Flagged] = field(default_factory=list)
    incomplete: int = 0
    skipped: int = 0
    calls: int = 0
    _timeline: list[tuple[float, bool]] = field(default_factory=list)

    def add(self, reviewed: Reviewed) -> None:
        change, review, fates = reviewed
        self._timeline.append((change.time, bool(review.findings)))
        self.incomplete += not review.is_complete
        self.skipped += review.status == "skipped"
        self.calls += review.usage.calls
        for finding, fate in zip(review.findings, fates, strict=True):
            self.flagged.append(Flagged(redact_change(replace(change, files=())), finding, fate))

    @property
    def reviewed(self) -> int:
        return len(self._timeline)

    @property
    def alarms(self) -> int:
        """Changes with any finding."""
        return sum(found for _, found in self._timeline)

    @property
    def rate(self) -> float:
        return 100 * self.alarms / max(self.reviewed, 1)

    def having(self, later: str | None) -> list[Flagged]:
        """The latest first."""
        return [each for each in reversed(self.flagged) if each.finding.later == later]

    def headline(self) -> str:
        if not self.flagged:
            return "Nothing would have been flagged."
        mended, standing, gone = (len(self.having(later)) for later in _HEADINGS if later)
        return (
            f"Of {counted(len(self.flagged), 'finding')}, the team later mended {mended:,}."
            f" Still standing: {standing:,}. Gone: {gone:,}."
        )

    def remarks(self) -> Iterator[str]:
        """How far the figures go."""
        if self.learned:
            yield f"It also learned {counted(self.learned, 'change')} that it did not review."
        if self.skipped:
            yield f"{counted(self.skipped, 'change')} had no lines to read."
        if self.incomplete:
            changes = counted(self.incomplete, "change")
            yield f"{changes} could not be fully reviewed; --json says why."
        if self.calls:
            yield f"The reviews took {counted(self.calls, 'model call')}."
        yield from self.notes

    def rows(self) -> Iterator[tuple[str, str]]:
        """Each line with its role, as for a review."""
        yield "summary", self.headline()
        for later, heading in _HEADINGS.items():
            if found := self.having(later):
                yield from [("prose", ""), ("summary", f"== {heading} ({len(found):,}) ==")]
            for each in found:
                yield from [("prose", ""), *_flagged_rows(each)]
        if self.flagged:
            yield from [("prose", ""), *(("aside", limit) for limit in _LIMITS), ("prose", "")]
        yield (
            "summary",
            (
                f"Reviewed {counted(self.reviewed, 'change')}, {self.alarms:,} with a finding:"
                f" {self.rate:.1f} alarms per 100 changes."
            ),
        )
        yield from (("prose", remark) for remark in self.remarks())

    def periods(self) -> list[Period]:
        count = max(min(_PERIODS, self.reviewed // _SHORTEST_PERIOD), min(self.reviewed, 1))
        cuts = [
            (n * self.reviewed // count, (n + 1) * self.reviewed // count) for n in range(count)
        ]
        runs = (self._timeline[start:end] for start, end in cuts)
        return [Period(day(run[0][0]), len(run), sum(found for _, found in run)) for run in runs]

    def html(self, project: str, model: str | None) -> str:
        pages = Environment(
            loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
        )
        pages.globals.update(day=day, counted=counted, headings=_HEADINGS, limits=_LIMITS)
        return pages.get_template("report.html").render(results=self, project=project, model=model)


def day(time: float) -> str:
    return f"{datetime.fromtimestamp(min(max(time, 0), 1e11), UTC):%Y-%m-%d}"


def _flagged_rows(flagged: Flagged) -> Iterator[tuple[str, str]]:
    change, finding, fate = flagged
    yield "summary", f"{str(change.commit)[:10]} {day(change.time)} {change.title}"
    alone = Review(status="reviewed", summary="", findings=[finding])
    yield from ((role, text) for role, text in rows(alone) if text and role != "summary")
    if not fate:
        return
    if later := fate.change:
        verb = "Mended" if fate.later == "mended" else "Deleted"
        yield "summary", f"  {verb} {flagged.wait} in {str(later.commit)[:10]}: {later.title}"
    else:
        yield "summary", f"  {flagged.stands} {fate.place}{', since edited:' if fate.code else ''}"
    role, mark = ("after", "+") if fate.later == "mended" else ("aside", ">")
    yield from ((role, f"    {mark} {line}") for line in fate.code.splitlines())
