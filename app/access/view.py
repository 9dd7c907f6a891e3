"""The service as one caller sees it. Routes, pages and tools get this, and never the service.

Every method blocks, so call it from a thread.
"""

import logging
import time
from collections import defaultdict

from pydantic import BaseModel

from app.access.guard import PassedOver, RightsGuard
from app.access.jobs import ScopedJobs
from app.access.rights import API_TOKEN, Level, Rights
from app.bot.connections import Connections
from app.bot.held import Held
from app.bot.tasks import WarmStartTask
from app.durability.ledger import SnapshotStatus
from app.gitlab.errors import GitLabError
from app.groups import sharing_group
from app.reviewer.config.in_force import InForce
from app.reviewer.outdated import without_outdated
from app.service import NotFoundError, NotReadyError, Service
from memory_engine import Space
from memory_engine.memory import behind_guard
from memory_engine.space import guard_of, with_guard
from memory_engine.store.guard import OPEN, Guard
from memory_engine.store.records import SHARED, is_group

log = logging.getLogger(__name__)


class JobCounts(BaseModel):
    pending: int
    """Waiting, running, or to be retried."""
    failed: int


class Stats(BaseModel):
    glyphs: int
    spaces: int
    jobs: JobCounts
    snapshots: SnapshotStatus | None


class Promoted(BaseModel):
    lesson: str
    space: str
    applies_to: str


class View:
    def __init__(self, service: Service, rights: Rights) -> None:
        self._service = service
        self.rights = rights
        self.guard = OPEN if rights == API_TOKEN else RightsGuard(rights)
        self.memory = behind_guard(service.memory, self.guard)
        self.runs = service.runs if rights.everywhere else service.runs.only(_with_runs(rights))
        self.jobs = ScopedJobs(service.jobs, rights)
        self.settings = service.settings
        self.bucket = service.bucket
        self.upload_lock = service.upload_lock
        self.tree = service.tree
        self.wait_until_restored = service.wait_until_restored

    def wait_until_saved(self) -> None:
        try:
            self._service.wait_until_saved()
        except NotReadyError:
            if self.rights.everywhere:
                raise
            # The bucket's error may name the snapshot of any project.
            raise NotReadyError("Stored on this instance only, so send it again.") from None

    def stats(self) -> Stats:
        spaces = self.memory.spaces()
        return Stats(
            glyphs=sum(sum(space.counts().values()) for space in spaces),
            spaces=len(spaces),
            jobs=JobCounts(pending=self.jobs.count_pending(), failed=self.jobs.count_failed()),
            # They name the spaces whose snapshots are damaged.
            snapshots=self._service.snapshots() if self.rights.everywhere else None,
        )

    def space(self, project: str, *, writing: bool = False) -> Space:
        """By a project's id or path, a group's path, or `shared`."""
        if project == SHARED:
            return self.memory.space(SHARED)
        if project.isascii() and project.isdecimal() and len(project) < 19:
            return self.memory.space(str(int(project)))
        if space := self.find(project, writing):
            return space
        raise self.rights.unknown(project)

    def find(self, name: str, writing: bool = False) -> Space | None:
        """GitLab is asked only about a person's own paths, so no outage tells of others."""
        if name in self.rights.spaces:
            return self.memory.space(name)
        paths = map(str.lower, self._service.paths_meant_by(name))
        if not self.rights.everywhere and self.rights.paths.isdisjoint(paths):
            return None
        found = self._service.find(name, writing)
        return self.memory.space(found.name) if found and self.guard.sees(found.name) else None

    def ledger(self) -> Space:
        """Only to count the model's daily cap, which is one for the whole service."""
        return self._service.memory.space(SHARED)

    def guard_for_upload(self) -> tuple[Guard, PassedOver]:
        """One that leaves out what the caller may not change, and where it notes that.

        A refusal of the whole would stop every later `sync` of a store that holds one such change.
        """
        passed_over: PassedOver = defaultdict(set)
        guard = OPEN if self.guard is OPEN else RightsGuard(self.rights, passed_over=passed_over)
        return guard, passed_over

    def citable(self, space: Space) -> Space:
        """For a review: the space with its siblings, or alone if GitLab can't say who they are."""
        groups = self.settings.groups
        if not (space.name.isdecimal() and any(each.share_fixes for each in groups.values())):
            return space
        # python-gitlab takes a while to import, and few requests need it.
        from app.bot.siblings import space_with_siblings

        try:
            project = self._service.project(space.name)
            wider = space_with_siblings(project, self._service.memory, groups)
        except (GitLabError, NotFoundError) as error:
            log.warning("A review went without the fixes of its group: %s", error)
            return space
        return with_guard(wider, guard_of(space))

    def as_released(self, space: Space, held: list[Held]) -> list[Held] | None:
        """Less what may no longer be cited. None if GitLab can't say who the siblings are."""
        if not held:
            return []
        wider = self.citable(space)
        if wider is space and sharing_group(space.project or "", self.settings.groups):
            return None
        return [
            each.model_copy(update={"review": without_outdated(each.review, wider)})
            for each in held
        ]

    def promote(self, space: Space, lesson_id: str, group_path: str = "") -> Promoted:
        """With no path, to the project's own group."""
        from app.bot.group_lessons import group_above, lessons_space, promote, reach_of

        memory = self._service.memory
        project, lesson = self._service.project(space.name), space.find(lesson_id)
        group = group_above(project, group_path)
        self.rights.require(Level.MAINTAINER, lessons_space(group, memory).name)
        target = promote(lesson, project, group, memory)
        self.wait_until_saved()
        return Promoted(lesson=lesson.id, space=target.name, applies_to=reach_of(target))

    def settings_in_force(self, space: Space) -> InForce:
        """As a review of a change to the default branch would find them now."""
        from app.bot.configuration import Configuration

        project = self._service.project(space.name)
        configuration = Configuration(project, space, self.settings, self.ledger(), keeps=False)
        return self._as_shown(configuration.read(project.default_branch))

    def settings_last_read(self, space: Space) -> InForce | None:
        """As a job last found them. GitLab is not asked."""
        from app.bot.configuration import last_read

        found = last_read(space)
        return found and self._as_shown(found)

    def warm_start(self, space: Space) -> str:
        """It also ends a disconnection, and that is an administrator's to decide."""
        from app.bot.connecting import connect_project

        project_id, memory = int(space.name), self._service.memory
        if self.rights == API_TOKEN:
            if connect_project(memory, project_id):
                self.wait_until_saved()
        elif Connections(memory).is_disconnected(project_id, space.project):
            self.rights.require(Level.ADMINISTRATOR, space.name)
        return self.jobs.enqueue(WarmStartTask(project=project_id, occasion=str(time.time())))

    def dismiss_problem(self, problem_id: int) -> None:
        for problem in self.runs.problems.standing():
            if problem.id == problem_id:
                level = Level.MAINTAINER if problem.space else Level.ADMINISTRATOR
                self.rights.require(level, problem.space)
                self.runs.problems.dismiss(problem_id)

    def _as_shown(self, found: InForce) -> InForce:
        from app.bot.configuration import for_members

        return found if self.rights.everywhere else for_members(found, self.settings.groups)


def _with_runs(rights: Rights) -> list[str]:
    """A run in a space that many projects read may have been about the code of any of them."""
    return [
        space
        for space, level in rights.spaces.items()
        if space.isdecimal() or (is_group(space) and level >= Level.MAINTAINER)
    ]
