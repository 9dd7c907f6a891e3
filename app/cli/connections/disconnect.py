"""Stop the service's work on a project or a group, and remove the hooks."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from app.cli import output, remote
from app.cli.connections import results
from app.cli.connections.results import Result
from app.gitlab.errors import NoAccessError
from app.gitlab.group import Group
from app.gitlab.hooks import Owner, remove_hooks
from app.gitlab.project import Project
from app.settings import Settings
from memory_engine import PrecedentError

NO_HOOK = "without a hook"


@dataclass
class Disconnector:
    settings: Settings
    url: str
    """The service's."""

    def project(self, project: Project) -> bool:
        """False if anything is left to do."""
        is_stopped = self._stop(project.path, f"/projects/{project.id}/connection")
        (result,) = results.for_each([project], "Removing", self._remove)
        output.say(f"{project.path}: {result.outcome}. {result.note}".strip())
        return is_stopped and result.outcome != results.FAILED

    def group(self, group: Group) -> bool:
        had_hook = self._has_hook(group)
        # The service is told first, or it might put hooks back.
        is_stopped = self._stop(group.path, remote.GROUP_ROUTE, path=group.path)
        step = partial(self._remove_from_group, top=group, had_hook=had_hook)
        of_groups = results.for_each([group, *group.subgroups()], "Removing", step)
        done = [result for result in of_groups if result.outcome != NO_HOOK or result.note]
        done += results.for_each(group.projects(), "Removing", self._remove)
        return results.show(done) and is_stopped

    def unseen_group(self, path: str, error: NoAccessError) -> None:
        """A group that is gone from GitLab may still be connected in the service."""
        if path.isdecimal():  # a project's id, which some group may have too
            raise error
        try:
            remote.ask_service(self.settings, "DELETE", remote.GROUP_ROUTE, params={"path": path})
        except PrecedentError:
            raise error from None
        output.say(f"The service has stopped its work on {path}, and keeps the memory.")
        output.warn(f"GITLAB_TOKEN does not see {path}, so no hook was removed.")

    def _stop(self, name: str, route: str, **query: str) -> bool:
        """The hooks are removed even if the service is gone."""
        try:
            remote.ask_service(self.settings, "DELETE", route, params=query)
        except PrecedentError as error:
            output.warn(f"The service was not told to stop, so run this again. {error}", "red")
            return False
        output.say(f"The service has stopped its work on {name}, and keeps the memory.")
        return True

    def _has_hook(self, group: Group) -> bool:
        with suppress(PrecedentError):
            hook = remote.group_status(self.settings, group.path).group_hook
            return hook is not None and hook.group == group.path
        return False

    def _remove_from_group(self, group: Group, top: Group, had_hook: bool) -> Result:
        """Whoever could not make a group hook is not faulted for being unable to look for one."""
        try:
            return self._remove(group)
        except NoAccessError as error:
            if error.status == 404 or top.info.is_unlicensed or group is not top:
                return Result(group.path, NO_HOOK)
            if had_hook:
                raise
            return Result(group.path, results.SKIPPED, "Only an Owner can see a group's hooks.")

    def _remove(self, owner: Owner) -> Result:
        removed, namesakes = remove_hooks(owner, self.url)
        notes = [f"A hook that calls {hook.url} stays; remove it with --url." for hook in namesakes]
        return Result(owner.path, "unhooked" if removed else NO_HOOK, " ".join(notes))
