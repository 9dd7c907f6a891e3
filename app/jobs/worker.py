"""The worker process: it runs the jobs and writes the snapshots."""

import faulthandler
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

from app.durability.bucket import Bucket
from app.durability.lease import Lease
from app.durability.snapshots import Snapshots
from app.durability.storage import has_snapshots, lock_data_dir, open_memory
from app.jobs.heartbeat import Heartbeat
from app.jobs.job import Job, ParseTask, Task
from app.jobs.queue import JobQueue
from app.jobs.reporter import Reporter
from app.jobs.scheduler import Scheduler
from app.jobs.supervisor import ADMIT, SAVE, STOP, silence_limit
from app.jobs.workflow import GiveUp, Handle, Workflow
from app.logs import configure_logs, describe
from app.settings import Settings
from memory_engine import Change, Memory, PrecedentError

SQLITE_EXECUTOR = "sqlite"
# The HTTP process announces its events. Looking finds those of an instance that is busy or gone.
ADMIT_SECONDS = 3
# Events that come faster are moved together, which leaves the inbox's lock to the webhook.
ADMIT_REST_SECONDS = 0.05
REPORT_SECONDS = 0.9
# Times the silence limit, so that a supervisor, which can blame a job, always acts first.
WATCHDOG_AFTER = 3
CLAIM_SECONDS = 1
SAVE_SECONDS = 2
DRAIN_SECONDS = 2
PRUNE_SECONDS = 3600
# A thread that holds a database's lock, which requests need too, must not wait long for the GIL.
SWITCH_SECONDS = 0.001
# Parts of `takeover_seconds`. A worker that cannot renew its claim ends before another takes over.
RENEW_AFTER, GIVE_UP_AFTER = 0.2, 0.9

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Duties:
    """What gives tasks their meaning."""

    parse: ParseTask
    handle: Handle
    give_up: GiveUp
    periodic: Callable[[float], Sequence[Task]]
    """The tasks to add at this time, every `catch_up_seconds`."""
    periodic_prefix: str
    """How the keys of those start."""


MakeDuties = Callable[[Settings, Memory], Duties]


class Worker:
    def __init__(self, settings: Settings, make_duties: MakeDuties, reporter: Reporter) -> None:
        self.stopping = threading.Event()
        self.save_now = threading.Event()
        self.admit_now = threading.Event()
        self._schedule_now = threading.Event()
        self._settings = settings
        self._reporter = reporter
        self._memory = open_memory(settings)
        self._duties = make_duties(settings, self._memory)
        self._queue = JobQueue(settings, self._duties.parse, self._schedule_now.set)
        self._workflow = Workflow(
            settings, self._queue, reporter, self._duties.handle, self._duties.give_up
        )
        self._scheduler = Scheduler(self._queue, self._schedule_now, self._workflow.active)
        self._snapshots: Snapshots | None = None
        self._claim: Lease | Heartbeat | None = None
        self._claim_lock = threading.Lock()
        self._claimed_at: float | None = None
        self._unattended: set[str] = set()

    def run(self) -> None:
        threading.Thread(target=self._start, daemon=True).start()
        watchdog_seconds = silence_limit(self._settings) * WATCHDOG_AFTER
        while not self.stopping.is_set():
            # A frozen worker can't see its parent go, and would keep the data folder's lock for
            # ever. This timer needs no GIL.
            faulthandler.dump_traceback_later(watchdog_seconds, exit=True)
            self._check_claim()
            self._reporter.report()
            # Often enough to end between giving up the claim and another's taking it.
            margin = self._settings.takeover_seconds * (1 - GIVE_UP_AFTER)
            self.stopping.wait(min(REPORT_SECONDS, margin / 2))
        self._workflow.drain(DRAIN_SECONDS)
        if self._snapshots:
            _attempt(self._snapshots.save)
        # The lock is kept, so that no renewal follows.
        self._claim_lock.acquire()
        if self._claim:
            _attempt(self._claim.release)

    def _start(self) -> None:
        started = self._join_postgres if self._settings.database_url else self._join_sqlite
        if not _attempt(started):
            _abort("The worker could not start.")
        log.info("Running jobs", extra={"pid": os.getpid()})
        self._repeat(self._admit, ADMIT_SECONDS, sooner=self.admit_now)
        self._repeat(self._schedule, ADMIT_SECONDS)
        self._repeat(self._check_attendance, self._settings.takeover_seconds / 2)
        self._repeat(self._prune, PRUNE_SECONDS)
        if self._settings.catch_up_seconds:
            self._repeat(self._add_periodic, self._settings.catch_up_seconds)
        if self._snapshots:
            _attempt(self._warm)

    def _join_postgres(self) -> None:
        heartbeat = Heartbeat(self._queue, self._settings.takeover_seconds)
        self._hold(heartbeat)
        self._workflow.launch(heartbeat.id, self._schedule_now.set)
        self._repeat(heartbeat.take_over, self._settings.takeover_seconds * RENEW_AFTER)

    def _join_sqlite(self) -> None:
        while not (folder_id := lock_data_dir(self._settings)):
            time.sleep(0.2)
        if has_snapshots(self._settings):
            seconds = self._settings.takeover_seconds
            snapshots = self._snapshots = Snapshots(self._memory, Bucket(self._settings))
            self._repeat(snapshots.save, SAVE_SECONDS, sooner=self.save_now)
            self._repeat(snapshots.refresh, seconds)
            log.info("Waiting for the lease")
            # A request that hangs must leave time for another before the lease runs out.
            self._hold(
                Lease(Bucket(self._settings, timeout_seconds=seconds / 3), folder_id, seconds)
            )
            # Jobs begin from the last snapshot of the lease's former holder.
            while not _attempt(snapshots.restore):
                time.sleep(SAVE_SECONDS)
        self._workflow.launch(SQLITE_EXECUTOR, self._schedule_now.set)

    def _hold(self, claim: Lease | Heartbeat) -> None:
        """Wait for the claim to the jobs, and keep renewing it."""
        held = threading.Event()

        def renew() -> None:
            with self._claim_lock:
                self._check_claim()
                asked_at = time.monotonic()
                if claim.renew():
                    self._claimed_at = asked_at
                    held.set()
                elif held.is_set():
                    _abort("Another instance has taken the lease.")

        self._claim = claim
        interval = self._settings.takeover_seconds * RENEW_AFTER
        pause = CLAIM_SECONDS / 2
        while not ((answered := _attempt(renew)) and held.is_set()):
            pause = min(CLAIM_SECONDS if answered else pause * 2, interval)
            time.sleep(pause)
        # Not at once: Cloud Storage takes one write a second to an object.
        threading.Timer(interval, self._repeat, [renew, interval]).start()

    def _check_claim(self) -> None:
        limit = self._settings.takeover_seconds * GIVE_UP_AFTER
        if self._claimed_at is not None and time.monotonic() - self._claimed_at > limit:
            _abort("This worker's claim to the jobs ran out, so it leaves them to another.")

    def _check_attendance(self) -> None:
        """DBOS leaves a job started for ever if it cannot record the end, as on a full disk."""
        mine = {job for job, worker in self._queue.running().items() if worker == self._executor}
        unattended = mine - self._workflow.active
        if unattended & self._unattended and not self.stopping.is_set():
            _abort("The end of a job could not be recorded. A new worker will run it again.")
        self._unattended = unattended

    @property
    def _executor(self) -> str:
        return self._claim.id if isinstance(self._claim, Heartbeat) else SQLITE_EXECUTOR

    def _admit(self) -> None:
        self._queue.admit()
        self._schedule_now.set()  # The HTTP process, or another instance, may have added a job.
        time.sleep(ADMIT_REST_SECONDS)

    def _schedule(self) -> None:
        self._scheduler.run(self._executor, self.stopping)

    def _add_periodic(self) -> None:
        for task in self._duties.periodic(time.time()):
            # In an outage, rounds would pile up behind the one that is being retried.
            if len(self._queue.places(task)) < 2:
                self._queue.add(Job.of(task))

    def _warm(self) -> None:
        """Snapshots hold no vectors. Any review makes them, and the first real one should not."""
        for space in self._memory.spaces():
            space.examine(Change(()))

    def _prune(self) -> None:
        self._queue.prune(before=time.time() - self._settings.retention_days * 86_400)
        # Each project has many rounds a day, and no round's key comes again.
        self._queue.prune(time.time() - PRUNE_SECONDS, successes_of=self._duties.periodic_prefix)

    def _repeat(
        self, action: Callable[[], object], seconds: float, sooner: threading.Event | None = None
    ) -> None:
        """Now and then every `seconds`, in a thread of its own. A failure is soon tried again."""
        alarm = sooner or threading.Event()

        def loop() -> None:
            pause = 0.5
            while True:
                alarm.clear()
                pause = 0.5 if (done := _attempt(action)) else min(pause * 2, seconds)
                alarm.wait(seconds if done else pause)

        threading.Thread(target=loop, name=action.__name__, daemon=True).start()


def _attempt(action: Callable[[], object]) -> bool:
    try:
        action()
    except Exception as error:  # The outer edge of a thread.
        log.error("%s", describe(error), exc_info=not isinstance(error, PrecedentError))
        return False
    return True


def _abort(reason: str) -> NoReturn:
    """End at once, with any running jobs. The supervisor starts a new worker."""
    log.error(reason)
    os._exit(1)


def _obey_parent(worker: Worker) -> None:
    commands = {ADMIT: worker.admit_now, SAVE: worker.save_now, STOP: worker.stopping}
    for line in sys.stdin:
        commands[line.strip()].set()
    _abort("The HTTP process is gone.")


def main(make_duties: MakeDuties) -> NoReturn:
    # Ctrl-C reaches both processes, and the HTTP process must finish its requests first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    first_line = sys.stdin.readline().strip()
    if first_line in ("", STOP):
        os._exit(0)
    settings = Settings.model_validate_json(first_line)
    configure_logs(settings)
    sys.setswitchinterval(SWITCH_SECONDS)

    def work() -> None:
        reporter = Reporter(os.fdopen(int(sys.argv[1]), "wb", buffering=0))
        worker = Worker(settings, make_duties, reporter)
        signal.signal(signal.SIGTERM, lambda *_: worker.stopping.set())
        threading.Thread(target=_obey_parent, args=[worker], daemon=True).start()
        worker.run()

    # An ordinary exit would wait for running jobs.
    os._exit(0 if _attempt(work) else 1)
