"""The results of a backtest, for people: counts, and one self-contained page."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.reviewer import Finding, Review
from memory_engine import Change

_PERIODS = 20
_SHORTEST_PERIOD = 10


class Alarm(NamedTuple):
    change: Change
    findings: list[Finding]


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
    alarms: list[Alarm] = field(default_factory=list)
    incomplete: int = 0
    """Reviews that were partial, skipped or failed."""
    calls: int = 0
    _timeline: list[tuple[float, bool]] = field(default_factory=list)

    def add(self, change: Change, review: Review) -> None:
        self._timeline.append((change.time, bool(review.findings)))
        self.incomplete += review.status != "reviewed"
        self.calls += review.usage.calls
        if review.findings:
            self.alarms.append(Alarm(replace(change, files=()), review.findings))

    @property
    def reviewed(self) -> int:
        return len(self._timeline)

    @property
    def rate(self) -> float:
        """Changes with any finding, per 100 reviewed."""
        return 100 * len(self.alarms) / max(self.reviewed, 1)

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
        page = pages.get_template("report.html")
        return page.render(results=self, project=project, model=model, day=day)


def day(time: float) -> str:
    return f"{datetime.fromtimestamp(min(max(time, 0), 1e11), UTC):%Y-%m-%d}"
