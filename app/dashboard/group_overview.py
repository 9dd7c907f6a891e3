"""One page for a group and its subgroups: each project's mode, health, findings and cost."""

from collections import Counter
from dataclasses import dataclass

from fastapi import Response

from app.dashboard.attention import Trouble, group_of_round, service_trouble
from app.dashboard.guard import get
from app.dashboard.health import Health, Sign, Tone
from app.dashboard.spaces import groups_among, projects_in
from app.dashboard.trends import DAYS, activity
from app.dashboard.visit import Visit
from app.gitlab.paths import is_within
from app.groups import sharing_group
from app.reviewer.config.in_force import InForce
from app.runs import Usage
from app.service import NotFoundError
from memory_engine.store.records import is_group


@dataclass(frozen=True)
class Row:
    name: str
    path: str
    mode: str
    """Empty if no job has read its settings."""
    shares_fixes: bool
    signs: list[Sign]
    reviews: int
    findings: Counter[str]
    usage: Usage

    def has(self, tone: Tone) -> bool:
        return any(sign.tone == tone for sign in self.signs)


def group_overview(visit: Visit) -> Response:
    group, paths = _wanted(visit)
    health = Health(visit.site, paths)
    rows = [_row(visit, health, name, path) for name, path in paths.items()]
    rows.sort(key=lambda row: (not row.has("bad"), not row.has("warn")))
    return visit.show(
        "group.html",
        group=group,
        rows=rows,
        days=DAYS,
        in_need=sum(row.has("bad") or row.has("warn") for row in rows),
        modes=Counter(row.mode for row in rows if row.mode),
        findings=sum((row.findings for row in rows), Counter[str]()),
        usage=sum((row.usage for row in rows), Usage()),
        trouble=_of_no_one_project(visit, health, group),
        lessons=_lesson_spaces(visit, group),
    )


def _wanted(visit: Visit) -> tuple[str, dict[str, str]]:
    """The group's path as GitLab spells it, and its projects."""
    projects, asked = projects_in(visit.titles), visit.text("group").strip("/")
    for group in groups_among(visit.titles) if visit.site.service else ():
        if group.lower() == asked.lower():
            return group, {name: path for name, path in projects.items() if is_within(path, group)}
    raise NotFoundError(f"No project of a group {asked[:80]!r} is known.")


def _row(visit: Visit, health: Health, name: str, path: str) -> Row:
    site = visit.site
    space = site.memory.space(name)
    in_force, recent = site.require_service().settings_last_read(space), activity(site, space)
    return Row(
        name,
        path,
        _mode(in_force),
        bool(sharing_group(path, site.settings.groups)),
        health.signs(space, in_force),
        sum(recent.reviews),
        Counter(outcome.verdict for outcome in recent.outcomes),
        sum(recent.spent, Usage()),
    )


def _mode(in_force: InForce | None) -> str:
    if not in_force:
        return ""
    return "stopped" if in_force.halted else str(in_force.values["mode"])


def _of_no_one_project(visit: Visit, health: Health, group: str) -> Trouble:
    """What strikes every project, and the failed rounds that cover some of this group."""
    problems = [each for each in service_trouble(visit.site).problems if not each.space]
    rounds = []
    for job in health.failed_jobs:
        path = group_of_round(visit.site, job)
        if path and (is_within(path, group) or is_within(group, path)):
            rounds.append(job)
    return Trouble(problems, len(rounds), next(iter(rounds), None))


def _lesson_spaces(visit: Visit, group: str) -> list[str]:
    """Those of the group and its subgroups."""
    spaces = (visit.site.memory.space(name) for name in visit.titles if is_group(name))
    return [space.name for space in spaces if is_within(space.project or "", group)]


routes = [get("/group", group_overview)]
