"""The geometry of a stacked chart, in a square of 100 units that the page stretches."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

# Each halves into a round number too, for the middle grid line.
_ROUND = (1, 2, 4, 6, 8, 10)


@dataclass(frozen=True)
class Bar:
    series: str
    y: float
    height: float


@dataclass(frozen=True)
class Chart:
    title: str
    days: Sequence[date]
    series: Mapping[str, Sequence[float]]
    """A value for each day, by the series' name, from the bottom up."""
    empty: str
    """What to say instead when every value is zero."""
    label: Callable[[float], str] = "{:,.0f}".format
    least_top: float = 2
    cumulative: bool = False

    @property
    def peak(self) -> float:
        return max(map(sum, zip(*self.series.values(), strict=True)))

    @property
    def top(self) -> float:
        peak = max(self.peak, self.least_top)
        unit = 10.0 ** math.floor(math.log10(peak))
        return next(step * unit for step in _ROUND if step * unit >= peak)

    @property
    def ticks(self) -> list[str]:
        return [self.label(self.top * share) for share in (1, 0.5, 0)]

    @property
    def dates(self) -> list[str]:
        """Of the first, middle and last column."""
        days = (self.days[0], self.days[len(self.days) // 2], self.days[-1])
        long = (days[-1] - days[0]).days > 180
        return [f"{day:%b %Y}" if long else f"{day.day} {day:%b}" for day in days]

    def rows(self) -> Iterator[tuple[str, dict[str, float]]]:
        for at, day in enumerate(self.days):
            yield f"{day.day} {day:%b %Y}", {name: s[at] for name, s in self.series.items()}

    def bars(self, values: Mapping[str, float]) -> Iterator[Bar]:
        y, top = 100.0, self.top
        for name, value in values.items():
            height = 100 * value / top
            y -= height
            yield Bar(name, round(y, 2), round(height, 2))

    def areas(self) -> Iterator[tuple[str, str]]:
        """Each series that has values and the points of its upper edge, from the top down."""
        columns = [list(self.bars(values)) for _, values in self.rows()]
        step = 100 / (len(columns) - 1)
        for bars in reversed(list(zip(*columns, strict=True))):
            if any(self.series[name := bars[0].series]):
                yield name, " ".join(f"{at * step:.2f},{bar.y}" for at, bar in enumerate(bars))
