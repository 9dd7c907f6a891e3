"""What the HTTP process holds. Routes, pages and tools reach it through a caller's `View`.

Every method but `check_worker` blocks, so call it from a thread.
"""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

from app.bot.tasks import parse_task
from app.durability.bucket import Bucket
from app.durability.ledger import Ledger, Position, SnapshotStatus
from app.durability.storage import create_data_dir, has_snapshots, open_memory, open_runs
from app.gitlab.errors import GitLabError, NoAccessError
from app.jobs.queue import JobQueue
from app.jobs.supervisor import ADMIT, SAVE, UNHEALTHY_SECONDS, Supervisor
from app.models import build_model
from app.settings import Settings
from memory_engine import PrecedentError, Space
from memory_engine.memory import engine_of
from memory_engine.rules.sweeping import Tree
from memory_engine.store.records import SHARED

if TYPE_CHECKING:
    from app.gitlab.project import Project

WORKER_MODULE = "app.bot.worker"
RESTORE_WAIT_SECONDS = 60
SAVE_WAIT_SECONDS = 60
LOOKUP_SECONDS = 5

log = logging.getLogger(__name__)


class NotFoundError(PrecedentError):
    """No such project, job or held review."""


class NotReadyError(PrecedentError):
    """The same request may work later."""


def check_settings(settings: Settings) -> None:
    settings.require("gitlab_token", "gitlab_webhook_secret", "api_token")
    if settings.read_token == settings.api_token:
        raise PrecedentError("PRECEDENT_READ_TOKEN must differ from PRECEDENT_API_TOKEN.")
    if settings.gitlab_client_id or settings.gitlab_client_secret:
        settings.require("gitlab_sign_in", "gitlab_client_id", "public_url")


class Service:
    def __init__(self, settings: Settings) -> None:
        check_settings(settings)
        create_data_dir(settings)
        self.settings = settings
        self.bucket = Bucket(settings) if settings.backup_url else None
        self.upload_lock = threading.Lock()
        """An upload is held in RAM while it is merged, so they take turns."""
        with ExitStack() as stack:
            self.worker = Supervisor(settings, WORKER_MODULE)
            stack.callback(self.worker.stop)
            self.memory = stack.enter_context(open_memory(settings))
            # A wrong model setting should stop the start, not each worker.
            build_model(settings, self.memory.space(SHARED))
            self.runs = open_runs(settings, self.memory)
            stack.callback(self.runs.close)
            if not settings.database_url:  # There, a run may be another instance's.
                self.runs.interrupt()
            self.jobs = JobQueue(settings, parse_task, partial(self.worker.send, ADMIT))
            stack.callback(self.jobs.close)
            self.jobs.prepare()
            self.event_thread = ThreadPoolExecutor(1, "events")
            """It keeps events in order, and no slow request can take it."""
            # An event that a stuck database holds was never accepted, and must not delay the stop.
            stack.callback(self.event_thread.shutdown, wait=False)
            self._ledger = Ledger(engine_of(self.memory)) if has_snapshots(settings) else None
            self.worker.start(self.jobs.blame)
            self._stack = stack.pop_all()
        if settings.cloud_run_service and not (settings.backup_url or settings.database_url):
            log.critical(
                "ALL MEMORY WILL BE LOST when this instance stops, as Cloud Run keeps no disk."
                " Set PRECEDENT_BACKUP_URL or PRECEDENT_DATABASE_URL."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def check_worker(self) -> None:
        if (seconds := self.worker.silent_seconds) > UNHEALTHY_SECONDS:
            raise NotReadyError(
                f"The worker has been silent for {seconds:.0f} s, so no jobs run."
                " Events are kept, and the worker is replaced unless it recovers."
            )

    def snapshots(self) -> SnapshotStatus | None:
        return self._ledger.status() if self._ledger else None

    def paths_meant_by(self, name: str) -> list[str]:
        """An origin remote's path includes the instance's sub-path."""
        sub_path = urlsplit(self.settings.gitlab_url).path.strip("/")
        return list(dict.fromkeys([name.removeprefix(f"{sub_path}/"), name]))

    def find(self, name: str, writing: bool = False) -> Space | None:
        """Like `Memory.find`, but a path can pass to another project, so GitLab is asked."""
        if name == SHARED or name.isdecimal() or name in self.memory.revisions():
            return self.memory.find(name)
        paths = self.paths_meant_by(name)
        last_known = next(filter(None, map(self.memory.find, paths)), None)
        try:
            for path in paths:
                if space := self._ask_gitlab(path, remember=writing):
                    return space
        except GitLabError:
            if not last_known:
                raise
            return last_known
        # What a deleted project taught can be read, but no review would see a new lesson.
        return None if writing else last_known

    def tree(self, space: Space) -> Tree | None:
        """Today's code of a space's project, if it has one."""
        from app.gitlab.client import GitLab
        from app.gitlab.files import DefaultBranch

        is_project = space.name.isascii() and space.name.isdecimal()
        return DefaultBranch(GitLab(self.settings), int(space.name)) if is_project else None

    def project(self, project_id: str) -> "Project":
        from app.gitlab.client import GitLab
        from app.gitlab.project import Project

        try:
            return Project.find(GitLab(self.settings, timeout=LOOKUP_SECONDS), project_id)
        except NoAccessError as error:
            raise NotFoundError(str(error)) from None

    def wait_until_restored(self) -> None:
        """An answer from a half-restored memory would mislead, and so would a write to it."""
        deadline = time.monotonic() + RESTORE_WAIT_SECONDS
        while self._ledger and not (status := self._ledger.status()).restored:
            if status.error or time.monotonic() > deadline:
                raise NotReadyError(f"The memory is not restored yet. {status.error or ''}".strip())
            time.sleep(0.1)

    def wait_until_saved(self) -> None:
        """Call after a write: what the memory holds now will then outlive this instance."""
        if self._ledger is None:
            return
        asked_at, wanted = time.time(), self.memory.revisions()
        self.worker.send(SAVE)
        while True:
            saved = self._ledger.positions()
            if all(saved.get(name, Position()).revision >= wanted[name] for name in wanted):
                return
            status = self._ledger.status()
            if (status.failed_at or 0) > asked_at or time.time() > asked_at + SAVE_WAIT_SECONDS:
                cause = status.error or "The snapshot is taking long."
                raise NotReadyError(f"Stored on this instance only, so send it again. {cause}")
            time.sleep(0.03)

    def _ask_gitlab(self, path: str, *, remember: bool) -> Space | None:
        # python-gitlab takes a while to import, and few requests need it.
        from app.bot.group_lessons import follow_groups
        from app.gitlab.client import GitLab
        from app.gitlab.project import Project

        try:
            project = Project.find(GitLab(self.settings, timeout=LOOKUP_SECONDS), path)
        except NoAccessError:
            return self._group_space(path, remember=remember)
        space = self.memory.space(str(project.id))
        if remember:
            space.describe(project.path, project.url)
        if remember or space.revision():  # It may have moved or become public since its last job.
            follow_groups(project, self.memory)
        return space

    def _group_space(self, path: str, *, remember: bool) -> Space | None:
        from app.bot.group_lessons import lessons_space
        from app.gitlab.client import GitLab
        from app.gitlab.group import Group

        try:
            group = Group.find(GitLab(self.settings, timeout=LOOKUP_SECONDS), path)
        except NoAccessError:
            return None
        space = lessons_space(group, self.memory)
        if remember:
            space.describe(group.path, group.url)
        return space
