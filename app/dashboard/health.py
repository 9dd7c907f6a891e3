"""How each of many projects stands, read from marks, runs and jobs. No index is loaded."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from app.bot.connections import Connections
from app.bot.held import held_reviews
from app.dashboard.attention import RECENT_DAYS
from app.dashboard.site import Site
from app.reviewer.config.in_force import InForce
from app.runs import RunFilter
from memory_engine import Space
from memory_engine.code.text import counted

Tone = Literal["bad", "warn", ""]

MAX_TROUBLED = 10_000


@dataclass(frozen=True)
class Sign:
    """One thing to know of a project. With no tone, it needs nobody's attention."""

    text: str
    tone: Tone = ""
    page: str = ""
    query: dict[str, str] = field(default_factory=dict)


class Health:
    """Asks once for what is kept for all projects together."""

    def __init__(self, site: Site, paths: dict[str, str]) -> None:
        jobs, since = site.require_service().jobs, site.memory.clock() - RECENT_DAYS * 86_400
        self.failed_jobs = jobs.failed(limit=None)
        self._failed = Counter(str(job.task.get("project")) for job in self.failed_jobs)
        troubled = site.runs.page(limit=MAX_TROUBLED, only=RunFilter(troubled=True))
        self._troubled = Counter(run.space for run in troubled if run.started >= since)
        self._lost = {problem.space for problem in site.runs.problems.standing()}
        by_id = {int(name): path for name, path in paths.items()}
        self._disconnected = set(map(str, Connections(site.memory).disconnected(by_id)))
        self._has_warm_start = site.settings.warm_start != 0

    def signs(self, space: Space, in_force: InForce | None) -> list[Sign]:
        """The gravest first."""
        found, name = [], space.name
        if name in self._lost:
            found.append(Sign("Access lost", "bad"))
        if in_force and in_force.halted:
            found.append(Sign("Stopped by its settings", "bad", "settings"))
        if failed := self._failed[name]:
            found.append(Sign(counted(failed, "failed job"), "bad", "failures"))
        if in_force and in_force.problems and not in_force.halted:
            found.append(Sign("Mistake in settings", "warn", "settings"))
        if troubled := self._troubled[name]:
            text = f"{counted(troubled, 'review')} went wrong"
            found.append(Sign(text, "warn", "reviews", {"troubled": "yes"}))
        if waiting := sum(not held.released for held in held_reviews(space)):
            found.append(Sign(f"{counted(waiting, 'review')} held", "warn", "reviews"))
        if stage := self._stage(space):
            found.append(Sign(stage))
        return found

    def _stage(self, space: Space) -> str:
        """Empty once it is connected and has learned its past."""
        # These import python-gitlab, which the service starts without.
        from app.bot import catch_up
        from app.bot.connection_reports import warm_start_of

        if space.name in self._disconnected:
            return "Disconnected"
        if space.mark(catch_up.MARK) is None:
            return "Not connected"
        if self._has_warm_start and (progress := warm_start_of(space)) != "done":
            return f"Warm start: {progress}"
        return ""
