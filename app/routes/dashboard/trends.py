"""A project's reviews, findings, cost and growth, day by day (UTC)."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

import sqlalchemy as sa

from app.routes.dashboard.charts import Chart
from app.routes.dashboard.rendering import dollars, moment
from app.routes.dashboard.site import Site
from app.runs import Usage
from memory_engine import Space
from memory_engine.store.schema import ACTIVE, RETIRED, glyphs

DAYS = 30
GROWTH_DAYS = 5 * 365
GROWTH_POINTS = 60

_DAY = 86_400
_VERDICTS = {"accepted": "accepted", "dismissed": "dismissed", "raised": "undecided"}
_LEARNED = {"change": "changes", "lesson": "lessons"}


@dataclass(frozen=True)
class Trends:
    reviews: Chart
    findings: Chart
    cost: Chart
    growth: Chart
    usage: Usage


def trends(site: Site, space: Space) -> Trends:
    today = moment(space.clock()).date()
    days = [today - timedelta(back) for back in reversed(range(DAYS))]
    runs = {run.day: run for run in site.runs.daily(space.name)}
    reviews = [runs[day].reviews if day in runs else 0 for day in days]
    spent = [runs[day].usage if day in runs else Usage() for day in days]
    return Trends(
        Chart("Reviews", days, {"reviews": reviews}, f"No review in the last {DAYS} days."),
        _findings(space, days),
        _cost(days, spent),
        _growth(site, space, today),
        sum(spent, Usage()),
    )


def _findings(space: Space, days: list[date]) -> Chart:
    found = Counter((outcome.verdict, moment(outcome.at).date()) for outcome in space.outcomes())
    series = {name: [found[v, day] for day in days] for v, name in _VERDICTS.items()}  # type: ignore[index]
    return Chart("Findings", days, series, f"No finding was posted in the last {DAYS} days.")


def _cost(days: list[date], spent: list[Usage]) -> Chart:
    empty = "No model was called. Memory alone costs nothing."
    if any(usage.dollars for usage in spent):
        series = {"dollars": [usage.dollars or 0 for usage in spent]}
        return Chart("Model cost", days, series, empty, dollars, least_top=0.001)
    return Chart("Model cost", days, {"tokens": [usage.tokens for usage in spent]}, empty)


def _growth(site: Site, space: Space, today: date) -> Chart:
    """Code is left out, because each scan of a file dates its glyphs anew."""
    learned = _learned_by_day(site, space)
    age = (today - min((day for _, day, _ in learned), default=today)).days + 1
    span = min(max(age, DAYS - 1), GROWTH_DAYS)
    step = math.ceil(span / GROWTH_POINTS)
    days = [today - timedelta(back) for back in reversed(range(0, span + step, step))]
    series = {
        name: [sum(n for k, day, n in learned if k == kind and day <= until) for until in days]
        for kind, name in _LEARNED.items()
    }
    return Chart("Memory growth", days, series, "No change or lesson yet.", cumulative=True)


def _learned_by_day(site: Site, space: Space) -> list[tuple[str, date, int]]:
    c = glyphs.c
    # SQLite may lack floor(). Both databases round half a day down to the day's number.
    day = sa.func.round(c.created / sa.literal_column(f"{_DAY}.0") - sa.literal_column("0.499999"))
    query = (
        sa.select(c.kind, day, sa.func.count())
        .where(c.space == space.name, c.state.in_((ACTIVE, RETIRED)), c.kind.in_(_LEARNED))
        .group_by(c.kind, day)
    )
    with site.memory.engine.connect() as connection:
        rows = connection.execute(query).all()
    return [(kind, moment(number * _DAY).date(), count) for kind, number, count in rows]
