"""A project's layers of settings as they are now, with the last good values kept in marks."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

from app.bot.context import Context
from app.gitlab.errors import GitLabError, UnavailableError
from app.gitlab.project import Project
from app.groups import Groups, groups_of
from app.retries import Backoff
from app.reviewer import ProjectSettings
from app.reviewer.config.file import SettingsFile, parse_file, read_file
from app.reviewer.config.in_force import InForce, Layer, in_force
from app.reviewer.config.last_good import LastGood
from app.reviewer.config.values import SETTINGS_FILE
from app.settings import Settings
from memory_engine import Space, TooLargeError
from memory_engine.store.records import SHARED

BACKOFF = Backoff(attempts=3, first=1, longest=2)
"""The file may just have changed, so a passing fault must not bring back its old values."""

_LAST_GOOD = "settings:"
_IN_FORCE = "settings-in-force"
_OF_PROJECT = f"{SETTINGS_FILE} of project "

log = logging.getLogger(__name__)


def last_read(space: Space) -> InForce | None:
    """The values in force on a project's default branch when a job last read them. No request."""
    kept = space.mark(_IN_FORCE)
    return InForce.model_validate(kept) if kept else None


def for_members(found: InForce, groups: Groups) -> InForce:
    """Without the name or the words of a settings project, which they may not be allowed to see."""
    public = {
        _source(options.settings, group): f"the settings of the group {group}"
        for group, options in groups.items()
        if options.settings
    }
    settings = {}
    for key, setting in found.settings.items():
        # It may have been read before the administrator named another project.
        is_of_a_group = setting.source.startswith(_OF_PROJECT)
        source = public.get(setting.source, "the settings of a group")
        settings[key] = setting.model_copy(update={"source": source}) if is_of_a_group else setting
    shown = {"settings": settings, "problems": found.public_problems, "halted": found.public_halted}
    return found.model_copy(update=shown)


def _source(holder: str, group: str) -> str:
    return f"{_OF_PROJECT}{holder} (for group {group})"


def for_review(found: InForce) -> ProjectSettings:
    return ProjectSettings(**found.values, problems=tuple(found.public_problems))


@dataclass(frozen=True)
class Configuration:
    project: Project
    space: Space
    settings: Settings
    shared: Space
    """It has the last good values of the outer layers, so that a new project gets them too."""
    keeps: bool = True
    """Whether what is read becomes the last good values. A mere look leaves no trace."""

    @classmethod
    def of(cls, project: Project, space: Space, context: Context, *, keeps: bool = True) -> Self:
        return cls(project, space, context.settings, context.memory.space(SHARED), keeps)

    def read(self, branch: str) -> InForce:
        found = in_force([*self._outer_layers(), self._own_layer(branch)])
        if self.keeps and branch == self.project.default_branch and found != last_read(self.space):
            self.space.set_mark(_IN_FORCE, found.model_dump(mode="json"))
            for problem in found.problems:
                log.warning("The settings of %s: %s", self.project.path, problem)
        return found

    def _outer_layers(self) -> Iterator[Layer]:
        if path := self.settings.defaults:
            file, good = self._take(self.shared, "defaults", lambda: read_file(path))
            yield Layer("PRECEDENT_DEFAULTS", file, good, owner="the service")
        for group, options in groups_of(self.project.path, self.settings.groups).items():
            if holder := options.settings:
                read = partial(self._read_designated, holder)
                file, good = self._take(self.shared, f"group:{holder.lower()}", read)
                yield Layer(_source(holder, group), file, good, owner=f"the group {group}")

    def _own_layer(self, branch: str) -> Layer:
        """Each branch has its own last good values, since anyone may write to one of their own."""
        file, good = self._take(
            self.space,
            f"{self.project.id}:{branch}",
            lambda: parse_file(self.project.read_or_fail(branch, SETTINGS_FILE)),
        )
        return Layer(SETTINGS_FILE, file, good)

    def _read_designated(self, holder: str) -> SettingsFile:
        """A file that an administrator named must be there, or its loss would end a shadow."""
        project = Project.find(self.project.gitlab, holder)
        content = project.read_or_fail(project.default_branch or "HEAD", SETTINGS_FILE)
        if content is None:
            return SettingsFile.unavailable("the default branch has no such file")
        return parse_file(content)

    def _take(
        self, space: Space, name: str, read: Callable[[], SettingsFile]
    ) -> tuple[SettingsFile, LastGood]:
        before = LastGood.model_validate(space.mark(_LAST_GOOD + name) or {})
        file = self._fetch(read, has_fallback=not before.unknown)
        good = before.after(file)
        if self.keeps and good != before:
            space.set_mark(_LAST_GOOD + name, good.model_dump(mode="json"))
        return file, good

    def _fetch(self, read: Callable[[], SettingsFile], *, has_fallback: bool) -> SettingsFile:
        """Raises what calls for another attempt at the job, or would stop any job."""
        try:
            if has_fallback:
                return BACKOFF.run(read, _is_server_error, self.project.gitlab.sleep)
            return read()
        except TooLargeError:
            return SettingsFile.too_large()
        except GitLabError as error:
            if error.status == 404:
                return SettingsFile.unavailable("GitLab shows the bot no such project")
            is_refusal = not isinstance(error, UnavailableError) and error.status != 401
            if is_refusal or (has_fallback and _is_server_error(error)):
                answer = error.status or "with something else"
                return SettingsFile.unavailable(f"GitLab answered {answer}")
            raise


def _is_server_error(error: Exception) -> bool:
    return isinstance(error, UnavailableError) and error.is_server_error
