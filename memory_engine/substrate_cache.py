"""The substrates that a process holds in RAM: current with the store, and within a budget."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa

from memory_engine.digests import Digests
from memory_engine.glyph import Glyph
from memory_engine.holographic.substrate import Substrate
from memory_engine.store.connection import fetch
from memory_engine.store.records import (
    DECAY_MARK,
    SHARED,
    Record,
    holds_only_lessons,
)
from memory_engine.store.rows import BATCH, reading

_REVISIONS = "SELECT name, revision FROM spaces WHERE name IN ({})"
_RECORDS = "SELECT id, record FROM glyphs WHERE space = ? AND id IN ({})"


def is_rate(value: object) -> bool:
    return isinstance(value, int | float) and 0 < value <= 1


@dataclass
class _Held:
    substrate: Substrate
    revision: int = 0
    lock: threading.RLock = field(default_factory=threading.RLock)
    nbytes: int = 0
    readers: int = 0


class SubstrateCache:
    def __init__(self, engine: sa.Engine, budget_bytes: int) -> None:
        self._engine = engine
        self._budget = budget_bytes
        self._held: OrderedDict[str, _Held] = OrderedDict()
        self._lock = threading.Lock()
        self.digests = Digests(engine)

    @contextmanager
    def layers(self, space: str, for_review: bool = False) -> Iterator[list[Substrate]]:
        """A space's substrate, then those of its groups and the shared one that have any rows."""
        revisions = self.revisions([space, SHARED])
        with ExitStack() as stack:
            own = stack.enter_context(self.substrate(space, revisions.get(space, 0), for_review))
            revisions |= self.revisions(own.groups)
            others = (name for name in (*own.groups, SHARED) if name in revisions and name != space)
            yield [own, *(stack.enter_context(self.substrate(n, revisions[n])) for n in others)]

    def revisions(self, spaces: Sequence[str]) -> dict[str, int]:
        query = _REVISIONS.format(",".join("?" * len(spaces)))
        return dict(fetch(self._engine, query, *spaces)) if spaces else {}

    @contextmanager
    def substrate(
        self, space: str, revision: int | None = None, for_review: bool = False
    ) -> Iterator[Substrate]:
        """Current with every write so far by any process, and unchanged while it is in use."""
        is_layer = holds_only_lessons(space)
        with self._lock:
            held = self._held.get(space)
            if not held or (for_review and not held.substrate.for_review):
                held = self._held[space] = _Held(self._empty(space, for_review or is_layer))
            self._held.move_to_end(space)
        use = self._shared if is_layer else self._exclusive
        with use(held, revision) as substrate:
            yield substrate
            nbytes = substrate.nbytes
        if nbytes != held.nbytes:
            held.nbytes = nbytes
            self._evict(keep=space)

    @contextmanager
    def _exclusive(self, held: _Held, revision: int | None) -> Iterator[Substrate]:
        with held.lock:
            if revision != held.revision:
                self._catch_up(held)
            yield held.substrate

    @contextmanager
    def _shared(self, held: _Held, revision: int | None) -> Iterator[Substrate]:
        """Copy-on-write, since the reviews of many projects read it and none may wait."""
        with held.lock:
            space = held.substrate.name
            if revision is None:
                revision = self.revisions([space]).get(space, 0)
            if revision > held.revision:
                if held.readers:
                    held.substrate, held.revision = self._empty(space, True), 0
                self._catch_up(held)
                held.substrate.settle()
            held.readers += 1
            substrate = held.substrate
        try:
            yield substrate
        finally:
            with held.lock:
                held.readers -= 1

    def _empty(self, space: str, for_review: bool) -> Substrate:
        return Substrate(space, partial(self.glyphs, space), for_review=for_review)

    def _catch_up(self, held: _Held) -> None:
        substrate, space = held.substrate, held.substrate.name
        with reading(self._engine, space) as rows:
            revision = rows.revision()
            if revision == held.revision:
                return None
            ids = rows.written_after(held.revision)
            outcomes = rows.outcomes.since(held.revision)
            decays = rows.marks.where(rows.marks.key.startswith(DECAY_MARK))
            groups = rows.groups()
        # A page at a time: all at once would leave the process three times as large as the result.
        for start in range(0, len(ids), BATCH):
            with reading(self._engine, space) as rows:
                substrate.update(rows.entries(ids[start : start + BATCH]))
        if substrate.needs_reload:
            held.substrate, held.revision = self._empty(space, substrate.for_review), 0
            return self._catch_up(held)
        substrate.drop_dead_terms()
        substrate.count_outcomes(outcomes)
        substrate.decays = [(mark.at, mark.value) for mark in decays if is_rate(mark.value)]
        substrate.groups = groups
        held.revision = revision

    def glyphs(self, space: str, ids: Sequence[str]) -> dict[str, Glyph]:
        found = {}
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            query = _RECORDS.format(",".join("?" * len(batch)))
            for glyph_id, packed in fetch(self._engine, query, space, *batch):
                found[glyph_id] = Record.unpack(packed).glyph
        return found

    def _evict(self, keep: str) -> None:
        with self._lock:
            excess = sum(held.nbytes for held in self._held.values()) - self._budget
            excess += self.digests.nbytes
            for space in [space for space in self._held if space != keep]:
                if excess <= 0:
                    break
                excess -= self._held.pop(space).nbytes
