"""What is kept in RAM of each project whose fixes others may cite."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np
import sqlalchemy as sa

from memory_engine.detectors.weights import LESSON
from memory_engine.glyph import Glyph, is_protected, state_of
from memory_engine.holographic.encoder import Entry, Pattern
from memory_engine.holographic.plasticity import Tally
from memory_engine.holographic.resonance import BYTES
from memory_engine.index.arrays import Array, joined
from memory_engine.index.changes import ChangePattern
from memory_engine.index.sites import SITE
from memory_engine.rules.lessons import is_advice
from memory_engine.store.rows import BATCH, Rows, reading

MAX_DIGESTS = 400
LEAST_PRIOR, LEAST_PRIOR_OF_FIX = -1.1, -2.8
"""Which sites are kept: those of small changes, of edits made in many places, and of most fixes."""

# Rough costs in RAM of what NumPy doesn't hold.
_ID_BYTES, _RULE_BYTES = 100, 2_000
_CHANGE = np.dtype([("created", "f8"), ("is_fix", "?")])
_SITE = np.dtype([("change", "i4"), ("language", "<u4"), ("prior", "f4")])

_decode = msgspec.msgpack.Decoder(Pattern).decode
_decode_change = msgspec.msgpack.Decoder(ChangePattern | None).decode


@dataclass(frozen=True)
class Digest:
    """It never changes, so any number of reviews may read it."""

    revision: int = 0
    ids: tuple[str, ...] = ()
    changes: Array = field(default_factory=lambda: np.zeros(0, _CHANGE))
    """One for each of `ids`."""
    sites: Array = field(default_factory=lambda: np.zeros(0, _SITE))
    vectors: Array = field(default_factory=lambda: np.zeros((0, BYTES), np.uint8))
    """One for each of `sites`."""
    rules: tuple[Glyph, ...] = ()
    """The lessons that have a rule for any path, each in the state that it has in its project."""
    muted: frozenset[str] = frozenset()

    @property
    def nbytes(self) -> int:
        arrays = self.changes.nbytes + self.sites.nbytes + self.vectors.nbytes
        return arrays + len(self.ids) * _ID_BYTES + len(self.rules) * _RULE_BYTES


@dataclass
class _Held:
    digest: Digest = field(default_factory=Digest)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Digests:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._held: OrderedDict[str, _Held] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        with self._lock:
            return sum(held.digest.nbytes for held in self._held.values())

    def of(self, space: str, revision: int) -> Digest:
        with self._lock:
            held = self._held.setdefault(space, _Held())
            self._held.move_to_end(space)
            if len(self._held) > MAX_DIGESTS:
                self._held.popitem(last=False)
        with held.lock:
            if held.digest.revision < revision:
                with reading(self._engine, space) as rows:
                    held.digest = _caught_up(held.digest, rows)
            return held.digest


def _caught_up(digest: Digest, rows: Rows) -> Digest:
    """A change that is retired later keeps its sites, and is left out once a sweep picks it."""
    since, revision = digest.revision, rows.revision()
    written = rows.written_after(since, "change")
    new = sorted(set(written).difference(digest.ids)) if written else []
    for start in range(0, len(new), BATCH):
        digest = _with_changes(digest, rows.entries(new[start : start + BATCH]))
    if written or rows.written_after(since, "lesson") or rows.outcomes.since(since):
        digest = _with_standing(digest, rows)
    return replace(digest, revision=revision)


def _with_changes(digest: Digest, entries: Sequence[Entry]) -> Digest:
    decoded = ((e, _decode_change(_decode(e.pattern).change)) for e in entries if e.pattern)
    found = [(entry, pattern) for entry, pattern in decoded if pattern]
    if not found:
        return digest
    sites, owner = joined([pattern.sites for _, pattern in found], SITE)
    vectors, _ = joined([pattern.vectors for _, pattern in found], np.dtype((np.uint8, BYTES)))
    fix = np.array([pattern.fix for _, pattern in found])
    signals = {
        "guard": sites["guard"],
        "places": np.log(sites["places"].astype(np.float32)),
        "sites": np.log1p(np.bincount(owner)[owner]),
        "fix": fix[owner],
    }
    prior = sum(LESSON[name] * values for name, values in signals.items())
    kept = prior >= np.where(fix[owner] == 1, LEAST_PRIOR_OF_FIX, LEAST_PRIOR)
    new = np.rec.fromarrays([owner + len(digest.ids), sites["language"], prior], dtype=_SITE)
    changes = np.array([(entry.created, pattern.fix == 1) for entry, pattern in found], _CHANGE)
    return replace(
        digest,
        ids=(*digest.ids, *(entry.id for entry, _ in found)),
        changes=np.concatenate([digest.changes, changes]),
        sites=np.concatenate([digest.sites, np.asarray(new)[kept]]),
        vectors=np.concatenate([digest.vectors, vectors[kept]]),
    )


def _with_standing(digest: Digest, rows: Rows) -> Digest:
    tally = Tally()
    tally.add(rows.outcomes.since())
    records = rows.records([*rows.ids(["lesson"]), *tally.causes]).values()
    glyphs = [record.glyph for record in records]
    muted = frozenset(
        glyph.id
        for glyph in glyphs
        if tally.is_muted(glyph.id, pinned=glyph.pinned, protected=is_protected(glyph))
    )
    rules = []
    for glyph in glyphs:
        if glyph.kind == "lesson" and not (glyph.retired or glyph.path or is_advice(glyph)):
            state = state_of(glyph, tally.standing(glyph.id).accepted, glyph.id in muted)
            rules += [msgspec.structs.replace(glyph, state=state)] if state != "muted" else []
    return replace(digest, rules=tuple(rules), muted=muted)
