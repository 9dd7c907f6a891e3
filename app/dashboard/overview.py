"""The first page: what needs attention, what the team gained, or what to do next."""

from fastapi import Response

from app.bot.held import held_reviews
from app.dashboard.attention import service_trouble, troubled_reviews
from app.dashboard.gains import gains
from app.dashboard.guard import get
from app.dashboard.trends import DAYS, trends
from app.dashboard.visit import Visit
from memory_engine.store.records import holds_only_lessons

LATEST_RUNS = 5


def overview(visit: Visit) -> Response:
    site, space = visit.site, visit.space
    is_project = not holds_only_lessons(space.name)
    if not is_project and not all(map(holds_only_lessons, visit.titles)):
        return visit.go("memory")
    stats = site.service.stats() if site.service else None
    service = {"stats": stats, "trouble": service_trouble(site), "spent": site.runs.totals()}
    counts, runs = space.counts(), site.runs.page(space.name, limit=LATEST_RUNS)
    if not is_project or not (site.service or counts or runs):
        return visit.show("welcome.html", **service)
    recent = trends(site, space)
    return visit.show(
        "overview.html",
        **service,
        counts=counts,
        runs=runs,
        days=DAYS,
        trends=recent,
        gains=gains(space, recent.outcomes),
        troubled=troubled_reviews(site, space),
        held=[held for held in held_reviews(space) if not held.released] if site.service else [],
    )


routes = [get("/", overview)]
