"""Keep each space in the bucket as a numbered series of snapshots.

Every hundredth snapshot holds the whole space, and the others what changed since the one before. A
snapshot is only ever created, under the next number. So of two writers one fails, merges what the
other wrote and tries the number after, and nothing can be overwritten.
"""

import logging
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from app.durability.bucket import Bucket, BucketError, Entry
from app.durability.ledger import Ledger, Position
from app.durability.packing import DamagedError, pack_whole, unpack
from memory_engine import Memory, PrecedentError, Space
from memory_engine.memory import engine_of
from memory_engine.store.mending import has_trailer
from memory_engine.store.records import Contents, Record
from memory_engine.store.rows import parts

SERIES_LENGTH = 100
DAYS_KEPT = 7
DOWNLOADS = 8
LISTING_SHARE = 0.02
"""Of the time, at most, goes to looking for other instances' snapshots."""

_PATH = re.compile(r"spaces/(?P<space>[^/]+)/(?P<number>\d+)\.\w+\.jsonl\.gz")

Series = dict[int, Entry]
"""A space's snapshots by number."""

log = logging.getLogger(__name__)


class Snapshots:
    def __init__(self, memory: Memory, bucket: Bucket) -> None:
        self._memory = memory
        self._bucket = bucket
        self._ledger = Ledger(engine_of(memory))
        self._lock = threading.Lock()
        self._next_look = 0.0

    def refresh(self) -> None:
        """Restore, but less often the longer the bucket takes to list."""
        if time.monotonic() >= self._next_look or not self._ledger.status().restored:
            self.restore()

    def restore(self) -> None:
        """Merge whatever the bucket holds that the store has not seen."""
        with self._turn():
            started = time.monotonic()
            entries, positions = self._bucket.entries(""), self._ledger.positions()
            self._next_look = started + (time.monotonic() - started) / LISTING_SHARE
            damaged = [entry.path for entry in entries if entry.path.startswith("damaged/")]
            self._ledger.update_status(damaged=damaged)
            found = _series(entries)
            for name in found.keys() | positions.keys():
                self._merge_unseen(name, found[name], positions.get(name, Position()))
            self._ledger.update_status(restored=True)

    def save(self) -> None:
        """Write a snapshot of each space that has changed."""
        positions = self._ledger.positions()
        for name, revision in self._memory.revisions().items():
            if revision != positions.get(name, Position()).revision:
                with self._turn():
                    while not self._write_next(self._memory.space(name)):
                        log.info("Another instance wrote first; merging", extra={"space": name})

    def _write_next(self, space: Space) -> bool:
        series = _series(self._bucket.entries(f"spaces/{space.name}"))[space.name]
        position = self._merge_unseen(space.name, series, self._ledger.position(space.name))
        number, revision = position.number + 1, space.revision()
        if revision == position.revision:
            return True
        since = 0 if _is_whole(number) else position.revision
        packed = pack_whole(parts(engine_of(self._memory), space.name, since))
        if not self._bucket.write(_path(space.name, number), packed):
            return False
        saved = Position(number=number, size=len(packed), revision=revision)
        self._ledger.set_position(space.name, saved)
        self._ledger.update_status(saved_at=time.time())
        if _is_whole(number):
            self._bucket.delete(_expired(series, time.time()))
        return True

    def _merge_unseen(self, name: str, series: Series, known: Position) -> Position:
        is_continued = known.number in series and series[known.number].size == known.size
        position = known if is_continued else Position()
        if unseen := [number for number in series if number > position.number]:
            space = self._memory.space(name)
            # Nothing else writes before the first restore ends, so there is nothing to send back.
            is_fresh = not self._ledger.status().restored and not space.revision()
            self._merge(space, {number: series[number] for number in unseen})
            revision = space.revision() if is_fresh else position.revision
            position = Position(number=unseen[-1], size=series[unseen[-1]].size, revision=revision)
        if position != known:
            self._ledger.set_position(name, position)
        return position

    def _merge(self, space: Space, unseen: Series) -> None:
        """From the latest back to a whole snapshot that can be read. Merging needs no order."""
        numbers = sorted(unseen, reverse=True)
        unlinked: list[Record] = []
        while numbers:
            count = next((i + 1 for i, n in enumerate(numbers) if _is_whole(n)), len(numbers))
            paths, numbers = [unseen[number].path for number in numbers[:count]], numbers[count:]
            with ThreadPoolExecutor(DOWNLOADS) as pool:
                downloads = zip(paths, pool.map(self._download, paths), strict=True)
                merged = [self._merge_one(space, *download, unlinked) for download in downloads]
            if merged[-1]:
                break
        if unlinked:  # A link needs the project's address, which comes after the changes.
            space.merge(Contents(records=tuple(unlinked)))

    def _download(self, path: str) -> bytes:
        found = self._bucket.read(path)
        if found is None:
            raise BucketError(f"The snapshot {path} was deleted while it was being restored.")
        return found[0]

    def _merge_one(self, space: Space, path: str, packed: bytes, unlinked: list[Record]) -> bool:
        try:
            for contents in unpack(packed):
                space.merge(contents)
                unlinked += map(Record.without_diff, filter(has_trailer, contents.records))
        except DamagedError as error:
            # Only this is skipped. Going on past a newer format would bury what it holds.
            log.error("Skipping the damaged snapshot %s: %s", path, error)
            copy = f"damaged/{path.removeprefix('spaces/')}"
            if self._bucket.write(copy, packed):
                self._ledger.update_status(damaged=[*self._ledger.status().damaged, copy])
            return False
        return True

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except PrecedentError as error:
                self._ledger.update_status(error=str(error), failed_at=time.time())
                raise
            self._ledger.update_status(error=None, failed_at=None)


def _is_whole(number: int) -> bool:
    return number % SERIES_LENGTH == 0


def _path(space: str, number: int) -> str:
    return f"spaces/{space}/{number:010d}.{'whole' if _is_whole(number) else 'changes'}.jsonl.gz"


def _series(entries: Iterable[Entry]) -> defaultdict[str, Series]:
    found: defaultdict[str, Series] = defaultdict(dict)
    for entry in entries:
        if match := _PATH.fullmatch(entry.path):
            found[match["space"]][int(match["number"])] = entry
    return found


def _expired(series: Series, now: float) -> list[str]:
    """Keeps the latest whole snapshot with its changes, and each recent day's first whole one."""
    wholes = [number for number in series if _is_whole(number)]
    by_day = {series[number].written // 86_400: number for number in reversed(wholes)}
    kept = {number for day, number in by_day.items() if now // 86_400 - day <= DAYS_KEPT}
    latest = max(wholes, default=0)
    return [entry.path for n, entry in series.items() if n < latest and n not in kept]
