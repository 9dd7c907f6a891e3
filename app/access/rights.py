"""What one caller may do, space by space."""

from dataclasses import dataclass, field
from enum import IntEnum

from app.access.errors import ForbiddenError
from app.service import NotFoundError
from memory_engine.store.records import SHARED, is_group


class Level(IntEnum):
    """The values are GitLab's access levels."""

    NONE = 0
    REPORTER = 20
    DEVELOPER = 30
    MAINTAINER = 40
    ADMINISTRATOR = 100


@dataclass(frozen=True)
class Rights:
    """Those of a service token, which hold `everywhere`, or of a person."""

    everywhere: Level = Level.NONE
    user: int = 0
    username: str = ""
    spaces: dict[str, Level] = field(default_factory=dict, hash=False)
    """Every space that the person may see, by name."""
    paths: frozenset[str] = frozenset()
    """Of their projects and the groups above those, in lower case."""
    groups: frozenset[str] = frozenset()
    """Those of the paths that are groups which they maintain."""

    def level(self, space: str) -> Level:
        return self.everywhere or self.spaces.get(space, Level.NONE)

    @property
    def highest(self) -> Level:
        return max([self.everywhere, *self.spaces.values()])

    def maintains(self, group_path: str) -> bool:
        return self.everywhere >= Level.MAINTAINER or group_path.lower() in self.groups

    def require(self, level: Level, space: str) -> None:
        if self.level(space) >= level:
            return
        if space == SHARED and not self.everywhere:
            raise ForbiddenError(
                "Only an administrator changes the shared lessons. Name one of your projects."
            )
        if is_group(space) and not self.everywhere:
            raise ForbiddenError("Changing a group's lessons needs a Maintainer of that group.")
        raise self._refusal(level)

    def require_somewhere(self, level: Level) -> None:
        """A first check, before the request has said which space it is about."""
        if self.highest < level:
            raise self._refusal(level)

    def unknown(self, project: str) -> NotFoundError:
        """The same for one that is hidden as for one that does not exist."""
        cause = "GitLab shows the bot" if self.everywhere else "This service shows you"
        advice = "Name one with ?project=, by id or path."
        return NotFoundError(f"{cause} no project {project!r}. {advice}")

    def _refusal(self, level: Level) -> ForbiddenError:
        if self.everywhere:
            return ForbiddenError("This needs PRECEDENT_API_TOKEN; the read token cannot do it.")
        if level == Level.ADMINISTRATOR:
            return ForbiddenError("This needs an administrator, with PRECEDENT_API_TOKEN.")
        return ForbiddenError(f"This needs a {level.name.title()} of the project.")


NOBODY = Rights()
READ_TOKEN = Rights(Level.REPORTER)
API_TOKEN = Rights(Level.ADMINISTRATOR)
