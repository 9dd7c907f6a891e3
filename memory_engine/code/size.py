"""The most of one change that is reviewed or learned, which bounds the time and RAM of both."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from memory_engine.code.change import FileDiff
from memory_engine.code.paths import is_bulk, is_data, is_source, is_supporting

MAX_CHANGED_LINES = 50_000
MAX_CHARACTERS = 5_000_000
"""Of the diff, with its unchanged lines."""
PAST_THE_LIMIT = (
    f"past the limit of {MAX_CHANGED_LINES:,} changed lines or {MAX_CHARACTERS:,} characters"
)

Ignores = Callable[[str], bool]
Key = TypeVar("Key")


class _Size(NamedTuple):
    lines: int = 0
    characters: int = 0

    @classmethod
    def of(cls, file: FileDiff) -> "_Size":
        rows = [row for hunk in file.hunks for row in hunk.rows]
        return cls(sum(row[0] != " " for row in rows), sum(map(len, rows)))

    def plus(self, other: "_Size") -> "_Size":
        return _Size(self.lines + other.lines, self.characters + other.characters)

    def minus(self, other: "_Size") -> "_Size":
        return _Size(self.lines - other.lines, self.characters - other.characters)

    @property
    def fits(self) -> bool:
        return self.lines <= MAX_CHANGED_LINES and self.characters <= MAX_CHARACTERS


class LimitedFiles(Generic[Key]):
    """Takes a change's files one at a time, so that the whole of it is never in memory.

    Files past the limit keep their names and lose their lines. Shipped code takes the room of
    tests and data that came before it. Ignored files take none.
    """

    def __init__(self, ignores: Ignores | None = None) -> None:
        self.files: dict[Key, FileDiff] = {}
        self.is_full = False
        """A file has not fitted."""
        self._ignores = ignores
        self._held: dict[int, dict[Key, _Size]] = {}
        self._used: dict[int, _Size] = {}
        """Both are by rank."""

    def put(self, key: Key, file: FileDiff) -> None:
        """It replaces an earlier file with that key."""
        self._release(key)
        if self._ignores and self._ignores(file.path):
            self.files[key] = replace(file, hunks=(), unreadable="ignored", encoding="")
            return
        self.files[key] = file
        if not file.hunks:
            return
        rank, size = _rank(file), _Size.of(file)
        if file.unreadable or not self._used_up_to(rank).plus(size).fits:
            self._leave_out(key)
            return
        self._held.setdefault(rank, {})[key] = size
        self._used[rank] = self._used.get(rank, _Size()).plus(size)
        while not self._used_up_to(max(self._used)).fits:
            self._evict()

    def _used_up_to(self, rank: int) -> _Size:
        total = _Size()
        for other, size in self._used.items():
            if other <= rank:
                total = total.plus(size)
        return total

    def _evict(self) -> None:
        rank = max(rank for rank, held in self._held.items() if held)
        latest = next(reversed(self._held[rank]))
        self._release(latest)
        self._leave_out(latest)

    def _release(self, key: Key) -> None:
        for rank, held in self._held.items():
            if key in held:
                self._used[rank] = self._used[rank].minus(held.pop(key))

    def _leave_out(self, key: Key) -> None:
        file = self.files[key]
        reason = file.unreadable or PAST_THE_LIMIT
        self.files[key] = replace(file, hunks=(), unreadable=reason, encoding="")
        self.is_full = True


def within_limit(files: Iterable[FileDiff], ignores: Ignores | None = None) -> tuple[FileDiff, ...]:
    limited = LimitedFiles[int](ignores)
    for index, file in enumerate(files):
        limited.put(index, file)
    return tuple(limited.files.values())


def _rank(file: FileDiff) -> int:
    """The lowest gets its room first."""
    is_code = is_source(file.path) and not (is_data(file.path) or is_bulk(file.path))
    if file.generated or not is_code:
        return 3
    if file.status == "deleted":
        return 2
    return 1 if is_supporting(file.path) else 0
