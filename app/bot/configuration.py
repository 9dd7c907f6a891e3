"""A project's settings as GitLab has them now, with the last good values kept in marks."""

from dataclasses import dataclass
from functools import partial

from app.gitlab.errors import GitLabError, UnavailableError
from app.gitlab.project import Project
from app.retries import Backoff
from app.reviewer import ProjectSettings
from app.reviewer.config.file import SettingsFile, parse_file
from app.reviewer.config.in_force import InForce, Layer, in_force
from app.reviewer.config.last_good import LastGood
from app.reviewer.config.values import SETTINGS_FILE
from memory_engine import Space, TooLargeError

BACKOFF = Backoff(attempts=3, first=1, longest=2)
"""The file may just have changed, so a passing fault must not bring back its old values."""

_LAST_GOOD = "settings:"


@dataclass(frozen=True)
class Configuration:
    project: Project
    space: Space
    keeps: bool = True
    """Whether what is read becomes the last good values. A mere look leaves no trace."""

    def read(self, branch: str) -> InForce:
        """Each branch has its own last good values, since anyone may write to one of their own."""
        mark = f"{_LAST_GOOD}{self.project.id}:{branch}"
        good = LastGood.model_validate(self.space.mark(mark) or {})
        file = _fetch(self.project, branch, has_fallback=not good.unknown)
        if self.keeps and good.after(file) != good:
            self.space.set_mark(mark, good.after(file).model_dump(mode="json"))
        return in_force([Layer(SETTINGS_FILE, file, good.after(file))])


def for_review(found: InForce) -> ProjectSettings:
    return ProjectSettings(**found.values, problems=tuple(found.problems))


def _fetch(project: Project, ref: str, *, has_fallback: bool) -> SettingsFile:
    """Raises what calls for another attempt at the job, or would stop any job."""
    read = partial(project.read_or_fail, ref, SETTINGS_FILE)
    try:
        if has_fallback:
            return parse_file(BACKOFF.run(read, _is_server_error, project.gitlab.sleep))
        return parse_file(read())
    except TooLargeError:
        return SettingsFile.too_large()
    except GitLabError as error:
        is_refusal = not isinstance(error, UnavailableError) and error.status != 401
        if is_refusal or (has_fallback and _is_server_error(error)):
            return SettingsFile.unavailable(f"GitLab answered {error.status}")
        raise


def _is_server_error(error: Exception) -> bool:
    return isinstance(error, UnavailableError) and error.is_server_error
