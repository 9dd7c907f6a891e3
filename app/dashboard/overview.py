"""The first page: how a project and the service are doing, or what to do next."""

from fastapi import Response

from app.bot.held import held_reviews
from app.dashboard.guard import get
from app.dashboard.trends import DAYS, trends
from app.dashboard.visit import Visit
from memory_engine.store.records import SHARED

LATEST_RUNS = 5


def overview(visit: Visit) -> Response:
    site, space = visit.site, visit.space
    stats = site.service.stats() if site.service else None
    counts, runs = space.counts(), site.runs.page(space.name, limit=LATEST_RUNS)
    if space.name == SHARED and len(visit.titles) > 1:
        return visit.go("memory")
    if space.name == SHARED or not (site.service or counts or runs):
        return visit.show("welcome.html", stats=stats)
    return visit.show(
        "overview.html",
        stats=stats,
        counts=counts,
        runs=runs,
        days=DAYS,
        trends=trends(site, space),
        held=held_reviews(space) if site.service else [],
    )


routes = [get("/", overview)]
