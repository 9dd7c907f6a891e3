"""Make the hooks of a project or a group, and have the service watch and learn it."""

import sys
from dataclasses import dataclass

import typer

from app.bot.connection_status import GroupStatus
from app.cli import output, remote
from app.cli.connections import results
from app.cli.connections.listing import later_projects, listed_projects, why_not
from app.cli.connections.results import FAILED, Result
from app.gitlab.errors import GitLabError, NoAccessError, UnavailableError
from app.gitlab.group import Group
from app.gitlab.hooks import ROUTE, find_hook, install_hook, write_hook
from app.gitlab.project import Project
from app.settings import Settings
from memory_engine import PrecedentError
from memory_engine.code.text import counted

_NO_TIER = "Group hooks take GitLab Premium"


@dataclass
class Connector:
    settings: Settings
    url: str
    """The service's."""
    secret: str
    distil: int | None

    def project(self, project: Project) -> None:
        # The service is asked first: GitLab disables a hook that keeps failing.
        remote.ask_service(self.settings, "POST", f"/projects/{project.id}/warm-start")
        output.say(f"The service is learning the code and the earlier merges of {project.path}.")
        address = self.url + ROUTE
        try:
            is_new = install_hook(project, self.url, self.secret)
        except GitLabError as error:
            covering = remote.project_status(self.settings, project.id).group_hook
            if not (covering and isinstance(error, NoAccessError)):
                raise PrecedentError(
                    f"{project.path} got no hook. {results.hook_failure(project, error)}\n"
                    f"To add the hook by hand, open {project.url}/-/hooks and give {address}, "
                    "the value of GITLAB_WEBHOOK_SECRET, "
                    "and the events for merge requests, comments, emoji and pipelines."
                ) from None
            output.say(f"The hook of the group {covering.group} covers it.")
        else:
            output.say(f"{'Created' if is_new else 'Updated'} the webhook that calls {address}.")
        self._start_distilling([project.id])

    def group(self, group: Group) -> bool:
        """False if any project failed."""
        status = remote.group_status(self.settings, group.path)
        projects = listed_projects(group, status)
        output.say(f"Connecting {group.path}, which lists {counted(len(projects), 'project')}.")
        hooked = self._hook_group(group, status)
        done = results.for_each(
            projects, "Connecting", lambda project: self._join(project, group, status, hooked)
        )
        # After the hooks, or the service might add the same ones.
        asked = {"service_url": self.url, "has_hook": hooked == group.path}
        remote.ask_service(
            self.settings, "PUT", remote.GROUP_ROUTE, params={"path": group.path}, json=asked
        )
        is_well = results.show(done)
        if any(each.warm_start != "off" for each in status.projects):
            output.say(
                "The service learns their pasts in turns, behind live reviews. "
                f"`precedent doctor {group.path}` shows how far it is."
            )
        output.say(later_projects(status, has_hook=bool(hooked))[1])
        connected = {result.path for result in done if result.outcome == "connected"}
        self._start_distilling([each.id for each in projects if each.path in connected])
        return is_well

    def _hook_group(self, group: Group, status: GroupStatus) -> str | None:
        """Gives the path of the group whose hook covers the projects, if any does."""
        earlier = status.group_hook
        covering = earlier.group if earlier and earlier.service_url == self.url else None
        if covering and covering != group.path:
            output.say(f"The hook of the group {covering} covers it.")
            return covering
        cause = _NO_TIER
        try:
            if not group.info.is_unlicensed:
                is_new = install_hook(group, self.url, self.secret)
                verb = "Created" if is_new else "Updated"
                output.say(f"{verb} the group hook that calls {self.url}{ROUTE}.")
                return group.path
        except UnavailableError:
            raise
        except GitLabError as error:
            if covering and error.status == 403:
                output.say("The group hook was made earlier. Only an Owner can update it.")
                return covering
            if error.status == 403:
                cause = "A group hook takes the Owner role"
            elif error.status != 404:
                cause = f"The group hook was refused ({error})"
        output.say(f"{cause}, so each project gets a hook of its own.")
        return None

    def _join(
        self, project: Project, group: Group, status: GroupStatus, hooked: str | None
    ) -> Result:
        if hindrance := why_not(project, group, status):
            return hindrance
        if hooked:
            return Result(project.path, "connected", self._beside_group_hook(project))
        try:
            is_new = install_hook(project, self.url, self.secret)
        except NoAccessError as error:
            note = f"No hook. {results.hook_failure(project, error)}"
            if status.catch_up_seconds:
                note += " Until then, reviews wait for catch-up."
            return Result(project.path, FAILED, note)
        return Result(project.path, "connected", "Hook created." if is_new else "Hook updated.")

    def _beside_group_hook(self, project: Project) -> str:
        """A hook of its own would keep failing once the secret or the address has changed."""
        try:
            own = find_hook(project, self.url)
        except NoAccessError:
            own = None
        if not own:
            return "By the group hook."
        write_hook(project, self.url, self.secret, own)
        return "By the group hook, and by its own, which was updated."

    def _start_distilling(self, project_ids: list[int]) -> None:
        if not (self.distil and project_ids):
            return
        routes = [f"/projects/{each}/distil?last={self.distil}" for each in project_ids]
        if len(routes) > 1:
            output.say(f"For each of the {len(routes):,} projects:", "bold")
        output.say(remote.ask_service(self.settings, "GET", routes[0]).json()["estimate"], "bold")
        if sys.stdin.isatty():
            typer.confirm("Go on?", default=True, abort=True)
        for route in routes:
            remote.ask_service(self.settings, "POST", route)
        output.say("The service is writing the rules. At the daily cap, it waits for the next day.")
