"""A project's reviews, findings, cost and growth, day by day (UTC)."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from app.bot.unshown import shown_outcomes
from app.dashboard.charts import Chart
from app.dashboard.rendering import dollars, moment, rounded
from app.dashboard.site import Site
from app.runs import Usage
from memory_engine import Outcome, Space
from memory_engine.glyph import Kind, Verdict
from memory_engine.marks import read_rows

DAYS = 30
GROWTH_DAYS = 5 * 365
GROWTH_POINTS = 60

_DECIDED: tuple[Verdict, ...] = ("accepted", "dismissed")
_LEARNED: dict[Kind, str] = {"change": "changes", "lesson": "lessons"}


@dataclass(frozen=True)
class Activity:
    """`reviews` and `spent` have one item for each day."""

    days: list[date]
    reviews: list[int]
    spent: list[Usage]
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Trends:
    reviews: Chart
    findings: Chart
    cost: Chart
    growth: Chart
    usage: Usage
    outcomes: list[Outcome]
    """Those that the chart of findings counts."""


def activity(site: Site, space: Space) -> Activity:
    today = moment(space.clock()).date()
    days = [today - timedelta(back) for back in reversed(range(DAYS))]
    runs = {run.day: run for run in site.runs.daily(space.name)}
    reviews = [runs[day].reviews if day in runs else 0 for day in days]
    spent = [runs[day].usage if day in runs else Usage() for day in days]
    if site.settings.embedding_model:
        spent = _with_embeddings(site, space, days, spent)
    outcomes = [o for o in shown_outcomes(space) if days[0] <= moment(o.at).date() <= today]
    return Activity(days, reviews, spent, outcomes)


def trends(site: Site, space: Space) -> Trends:
    recent = activity(site, space)
    return Trends(
        Chart("Reviews", recent.days, {"reviews": recent.reviews}, "No review is on record."),
        _findings(recent.outcomes, recent.days),
        _cost(recent.days, recent.spent),
        _growth(space, recent.days[-1]),
        sum(recent.spent, Usage()),
        recent.outcomes,
    )


def _with_embeddings(site: Site, space: Space, days: list[date], spent: list[Usage]) -> list[Usage]:
    from app.memory.embeddings import daily_calls

    calls = Counter(daily_calls(site.settings, space))
    embedded = [Usage(calls=calls[day], unpriced=calls[day]) for day in days]
    return [in_runs + more for in_runs, more in zip(spent, embedded, strict=True)]


def _findings(outcomes: list[Outcome], days: list[date]) -> Chart:
    found: Counter[tuple[str, date]] = Counter()
    for outcome in outcomes:
        name = outcome.verdict if outcome.verdict in _DECIDED else "undecided"
        found[name, moment(outcome.at).date()] += 1
    series = {name: [found[name, day] for day in days] for name in (*_DECIDED, "undecided")}
    return Chart("Findings", days, series, f"No finding was posted in the last {DAYS} days.")


def _cost(days: list[date], spent: list[Usage]) -> Chart:
    empty = "No model call is on record. Memory alone costs nothing."
    if any(usage.calls for usage in spent):
        empty = "No call has a known price or size."
    tokens, prices = [usage.tokens for usage in spent], [usage.dollars or 0 for usage in spent]
    if any(tokens) and not any(prices):
        return Chart("Model cost in tokens", days, {"tokens": tokens}, empty, rounded)
    return Chart("Model cost", days, {"dollars": prices}, empty, dollars, least_top=0.001)


def _growth(space: Space, today: date) -> Chart:
    """Code is left out, because each scan of a file dates its glyphs anew."""
    with read_rows(space) as rows:
        learned = {
            name: {moment(day).date(): n for day, n in rows.created_by_day(kind).items()}
            for kind, name in _LEARNED.items()
        }
    first = min((day for counts in learned.values() for day in counts), default=today)
    span = min(max((today - first).days + 1, DAYS - 1), GROWTH_DAYS)
    step = math.ceil(span / GROWTH_POINTS)
    days = [today - timedelta(back) for back in reversed(range(0, span + step, step))]
    series = {
        name: [sum(n for day, n in counts.items() if day <= until) for until in days]
        for name, counts in learned.items()
    }
    return Chart("Memory growth", days, series, "No change or lesson yet.", cumulative=True)
