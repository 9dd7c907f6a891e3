"""Which waiting jobs start next, so that no project's jobs can keep another's waiting."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from app.jobs.job import BACKGROUND, FOLLOW_UP, LIVE


class Limits(NamedTuple):
    """How many jobs of one queue a worker runs at once."""

    usual: int
    per_project: int
    ceiling: int
    """The places past the usual ones are only for projects that have no job running."""


QUEUES = {LIVE: "live", FOLLOW_UP: "follow-up", BACKGROUND: "background"}
LIMITS = {
    "live": Limits(usual=6, per_project=4, ceiling=12),
    "follow-up": Limits(usual=2, per_project=2, ceiling=4),
    "background": Limits(usual=1, per_project=1, ceiling=1),
}
YIELD_SECONDS = 60
"""How long other work gives way to live jobs. A steady stream of those must not starve it."""


class Entry(NamedTuple):
    """An unfinished job, without its task."""

    id: str
    queue: str
    project: str
    partition: str
    place: int
    due: float
    is_chosen: bool
    """It is running, or about to."""
    worker: str
    """Empty until it runs."""


class Shares:
    """The project with the fewest running jobs goes first, and equals go round-robin."""

    def __init__(self) -> None:
        self._turns = count(1)
        self._last_turn: dict[tuple[str, str], int] = {}

    def choose(self, entries: Sequence[Entry], worker: str, now: float) -> list[Entry]:
        taken = {queue: Counter[str]() for queue in LIMITS}
        for entry in entries:
            if entry.is_chosen and entry.worker in (worker, ""):
                taken[entry.queue][entry.project] += 1
        ready = [head for head in _heads(entries) if not head.is_chosen and head.due <= now]
        ready.sort(key=lambda entry: entry.due)

        live = [entry for entry in ready if entry.queue == "live"]
        chosen = list(self._fill("live", live, taken["live"]))
        behind = {entry.project for entry in set(live).difference(chosen)}
        is_full = taken["live"].total() >= LIMITS["live"].usual

        def gives_way(entry: Entry) -> bool:
            return (is_full or entry.project in behind) and now - entry.due < YIELD_SECONDS

        for queue in ("follow-up", "background"):
            others = [entry for entry in ready if entry.queue == queue and not gives_way(entry)]
            chosen += self._fill(queue, others, taken[queue])
        return chosen

    def _fill(self, queue: str, ready: Iterable[Entry], taken: Counter[str]) -> Iterator[Entry]:
        """Counts what it chooses in `taken`, by project."""
        limits = LIMITS[queue]
        lines: dict[str, deque[Entry]] = {}
        for entry in ready:
            lines.setdefault(entry.project, deque()).append(entry)

        def rank(project: str) -> tuple[int, int]:
            return taken[project], self._last_turn.get((queue, project), 0)

        while lines:
            project = min(lines, key=rank)
            most = limits.usual if taken[project] else limits.ceiling
            if taken.total() >= most or taken[project] >= limits.per_project:
                return
            taken[project] += 1
            self._last_turn[queue, project] = next(self._turns)
            yield lines[project].popleft()
            if not lines[project]:
                del lines[project]


def _heads(entries: Iterable[Entry]) -> Iterable[Entry]:
    """Of each partition, the job that runs, or else the first, even if that is not yet due."""
    heads: dict[tuple[str, str], Entry] = {}
    for entry in sorted(entries, key=lambda entry: (not entry.is_chosen, entry.place)):
        heads.setdefault((entry.queue, entry.partition), entry)
    return heads.values()
