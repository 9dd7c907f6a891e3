"""`precedent doctor GROUP`: the set-up is checked once, and then each project."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from app.bot.connection_status import GroupStatus
from app.cli import output, remote
from app.cli.checkup import PROJECT_CHECKS, Check, check_project, run_checks
from app.cli.connections.listing import later_projects, listed_projects, why_not
from app.cli.connections.results import SKIPPED
from app.gitlab.group import Group
from app.gitlab.project import Project
from app.settings import Settings
from memory_engine import PrecedentError

MAX_NAMED = 5


@dataclass
class CheckedProject:
    path: str
    checks: list[Check]
    warm_start: str = ""


@dataclass
class GroupCheckup:
    checks: list[Check]
    projects: list[CheckedProject] = field(default_factory=list)

    @property
    def has_failed(self) -> bool:
        of_projects = (check for project in self.projects for check in project.checks)
        return any(check.status == "failed" for check in (*self.checks, *of_projects))


def check_group(settings: Settings, group: Group) -> GroupCheckup:
    checks = [check for check in run_checks(settings, None) if check.name not in PROJECT_CHECKS]
    status = None
    try:
        status = remote.group_status(settings, group.path)
    except PrecedentError as error:
        projects = group.projects(with_shared=True)
        checks.append(Check("group", "failed" if settings.public_url else "skipped", str(error)))
    else:
        projects = listed_projects(group, status)
        checks.append(_connection(group, status))
    each = output.progress(projects, "Checking", len(projects))
    return GroupCheckup(checks, [_project(settings, project, group, status) for project in each])


def show_projects(projects: list[CheckedProject], styles: dict[str, str]) -> None:
    """A table, and then each fault once, with the projects that have it."""
    if not projects:
        output.say("The group has no projects.")
        return
    output.say()
    output.table(
        ("Project", *map(str.capitalize, PROJECT_CHECKS), "Warm start", "Mode"), _rows(projects)
    )
    faults: dict[tuple[str, str, str], list[str]] = {}
    for project in projects:
        for check in project.checks:
            if check.status != "ok":
                faults.setdefault((check.status, check.name, check.message), []).append(
                    project.path
                )
    for (status, name, message), paths in faults.items():
        named = ", ".join(paths[:MAX_NAMED])
        if len(paths) > MAX_NAMED:
            named += f" and {len(paths) - MAX_NAMED:,} more"
        output.say(f"{status:8} {name:8} {named}: {message}", styles[status])


def _rows(projects: list[CheckedProject]) -> Iterator[list[str]]:
    for project in projects:
        statuses = {check.name: check.status for check in project.checks}
        cells = [statuses.get(name, "skipped") for name in PROJECT_CHECKS]
        yield [project.path, *cells, project.warm_start, _mode(project)]


def _mode(project: CheckedProject) -> str:
    for check in project.checks:
        if mode := check.settings.get("mode"):
            return str(mode.value) if mode.is_known else "unknown"
    return ""


def _connection(group: Group, status: GroupStatus) -> Check:
    if not status.connected:
        advice = f"Run `precedent connect {group.path}`."
        return Check("group", "failed", f"{group.path} is not connected. {advice}")
    is_well, later = later_projects(status, has_hook=bool(status.group_hook))
    return Check("group", "ok" if is_well else "warning", f"{group.path} is connected. {later}")


def _project(
    settings: Settings, project: Project, group: Group, status: GroupStatus | None
) -> CheckedProject:
    if reason := group.why_passed_over(project):
        return CheckedProject(project.path, [Check("project", "skipped", reason)])
    if status and (hindrance := why_not(project, group, status)):
        if hindrance.outcome == SKIPPED:
            return CheckedProject(project.path, [Check("project", "skipped", hindrance.note)])
        return CheckedProject(project.path, [Check("role", "failed", hindrance.note)])
    group.gitlab.leave_headroom()
    checks = [_for_group(check, project, group) for check in check_project(settings, project)]
    for each in status.projects if status else ():
        if each.id == project.id and each.watched:
            return CheckedProject(project.path, checks, each.warm_start)
    return CheckedProject(project.path, checks)


def _for_group(check: Check, project: Project, group: Group) -> Check:
    """One command mends all the hooks."""
    advice = f"`precedent connect {project.path}`", f"`precedent connect {group.path}`"
    return replace(check, message=check.message.replace(*advice))
