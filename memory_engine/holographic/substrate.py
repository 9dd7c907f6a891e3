"""The patterns of one space, held in RAM as arrays and kept current one entry at a time."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal, get_args

import numpy as np
from msgspec import msgpack

from memory_engine.glyph import SCANNED, Glyph, Kind, Link, Outcome
from memory_engine.holographic.associations import Neighbour, holding
from memory_engine.holographic.encoder import Entry, Pattern
from memory_engine.holographic.plasticity import FADED, Standing, Tally, base_strength
from memory_engine.holographic.resonance import BYTES
from memory_engine.index.arrays import Array, Column, joined
from memory_engine.index.changes import ChangeIndex, ChangePattern
from memory_engine.index.postings import Postings

KINDS: tuple[Kind, ...] = get_args(Kind)
USED_TOGETHER = "used-together"

Load = Callable[[Sequence[str]], Mapping[str, Glyph]]

_STATE = np.dtype(
    [("kind", "u1"), ("active", "?"), ("pinned", "?"), ("created", "f8"), ("used", "f8")]
)
_CACHED_GLYPHS = 256
# Rough costs in RAM of what NumPy doesn't hold.
_ID_BYTES, _GLYPH_BYTES, _LESSON_BYTES, _OUTCOME_BYTES = 250, 24_000, 8000, 800

_decode = msgpack.Decoder(Pattern).decode
_decode_change = msgpack.Decoder(ChangePattern | None).decode


class Substrate:
    """Each pattern has a row. A glyph whose pattern changes gets a new row; its old one dies.

    Only a substrate `for_review` indexes its changes, which a plain recall shouldn't pay for.
    """

    def __init__(self, name: str, load: Load, *, for_review: bool = True) -> None:
        self.name = name
        self.for_review = for_review
        self.changes = ChangeIndex()
        self.site_vectors = Column(np.uint8, BYTES)
        """One for each of `changes.sites`."""
        self.needs_reload = False
        """A change was forgotten or edited. It would still count in `changes`, which only grows."""
        self.ids: list[str] = []
        self.rows: dict[str, int] = {}
        self.states = Column(_STATE)
        self.terms = Postings()
        self._masses = Column(np.float32)
        """The sum of each row's term weights."""
        self.files = Column(np.int32)
        """Each row's place in `paths`."""
        self.paths: list[str] = []
        self.targets: dict[int, tuple[int, ...]] = {}
        self._path_places: dict[str, int] = {}
        self.spellings = Column(np.uint8, BYTES)
        self.tally = Tally()
        self.credit = Column(np.float32)
        """Each row's strength by its outcomes alone: at least 1, until it is muted and has 0."""
        self.decays: list[tuple[float, float]] = []
        """When someone asked for fading, and by what share."""
        self.groups: list[str] = []
        """The spaces of its groups' lessons."""
        self._load = load
        self._cache: OrderedDict[str, Glyph] = OrderedDict()
        self._cache_lock = threading.Lock()
        self._lessons: dict[int, Glyph] | None = None
        self._digests: list[int] = []
        self._dead: list[int] = []
        self._masks: dict[frozenset[Kind], Array] = {}
        self._scanned: tuple[Array, Array] | None = None
        self._bundles = Column(np.uint8, BYTES)
        self._bundle_rows = Column(np.int32)
        self._labels: set[str] = set()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def nbytes(self) -> int:
        vectors = (self.spellings, self._bundles, self.site_vectors)
        arrays = (self.states, self.terms, self.changes, *vectors)
        glyphs = len(self._cache) * _GLYPH_BYTES + len(self._lessons or ()) * _LESSON_BYTES
        objects = len(self.ids) * _ID_BYTES + glyphs
        return sum(a.nbytes for a in arrays) + objects + len(self.tally) * _OUTCOME_BYTES

    def update(self, entries: Sequence[Entry]) -> None:
        """Take in glyphs that are new or changed. Call `drop_dead_terms` after the last."""
        self._masks, self._scanned = {}, None
        fresh = []
        for entry in {entry.id: entry for entry in entries}.values():
            self._cache.pop(entry.id, None)
            if entry.kind == "lesson":
                self._lessons = None
            row = self.rows.get(entry.id)
            if row is not None and self._digests[row] == hash(entry.pattern):
                self.states.values[row] = _state(entry)
                continue
            if row is not None:
                self.states.values["active"][self.rows.pop(entry.id)] = False
                self._dead.append(row)
                self.needs_reload |= self.for_review and entry.kind == "change"
            if entry.pattern:
                fresh.append(entry)
        if fresh:
            self._append(fresh)
        self._set_credit(entry.id for entry in entries)

    def drop_dead_terms(self) -> None:
        """Otherwise a term's rarity would count glyphs that are gone, until the next restart."""
        if self._dead:
            dead = np.zeros(len(self.ids), bool)
            dead[self._dead] = True
            self.terms.drop(dead)
            self._dead = []

    def settle(self) -> None:
        """Do now what the first reader would, so that several may read at once."""
        self.terms.count(np.zeros(0, np.uint32))
        self.lessons()

    def _append(self, entries: Sequence[Entry]) -> None:
        first = len(self.ids)
        patterns = [_decode(entry.pattern) for entry in entries]
        self.ids += [entry.id for entry in entries]
        self.rows.update((entry.id, row) for row, entry in enumerate(entries, first))
        self._digests += [hash(entry.pattern) for entry in entries]
        self.states.extend(np.array([_state(entry) for entry in entries], _STATE))
        self.credit.extend(np.ones(len(entries)))
        weights = np.frombuffer(b"".join(p.weights for p in patterns), np.uint8)
        keys, rows = joined([p.terms for p in patterns], "<u4", first)
        self.terms.add(keys, rows, weights)
        self._masses.extend(np.bincount(rows - first, weights, len(entries)))
        places = self._path_places
        self.files.extend(np.array([places.setdefault(e.path or "", len(places)) for e in entries]))
        if len(places) > len(self.paths):
            self.paths = list(places)
        vector = np.dtype((np.uint8, BYTES))
        self.spellings.extend(joined([p.spelling for p in patterns], vector)[0])
        bundles, rows = joined([p.links for p in patterns], vector, first)
        self._bundles.extend(bundles)
        self._bundle_rows.extend(rows)
        self._labels.update(label for pattern in patterns for label in pattern.labels)
        numbered = list(enumerate(patterns, first))
        self.targets |= {row: pattern.targets for row, pattern in numbered if pattern.targets}
        if self.for_review:
            changes = {row: change for row, p in numbered if (change := _decode_change(p.change))}
            if changes:
                self.changes.add(list(changes), list(changes.values()))
                self.site_vectors.extend(joined([c.vectors for c in changes.values()], vector)[0])

    def glyphs(self, rows: Iterable[int]) -> dict[int, Glyph]:
        """The glyphs of some rows, in their order, less any that have just been withdrawn."""
        with self._cache_lock:
            return self._cached({row: self.ids[row] for row in map(int, rows)})

    def _cached(self, wanted: Mapping[int, str]) -> dict[int, Glyph]:
        if missing := [glyph_id for glyph_id in wanted.values() if glyph_id not in self._cache]:
            self._cache.update(self._load(missing))
        found = {}
        for row, glyph_id in wanted.items():
            glyph = self._cache.get(glyph_id)
            if glyph and not glyph.forgotten:
                self._cache.move_to_end(glyph_id)
                found[row] = glyph
        while len(self._cache) > _CACHED_GLYPHS:
            self._cache.popitem(last=False)
        return found

    def lessons(self) -> dict[int, Glyph]:
        """Those in force, by row. Every review reads them all, so they stay in RAM."""
        if self._lessons is None:
            self._lessons = self.glyphs(np.flatnonzero(self.in_force(["lesson"])))
        return self._lessons

    def in_force(self, kinds: Collection[Kind] = ()) -> Array:
        """Whether each row is active and of one of the kinds."""
        if (wanted := frozenset(kinds or KINDS)) not in self._masks:
            states = self.states.values
            among = np.array([kind in wanted for kind in KINDS])
            self._masks[wanted] = states["active"] & among[states["kind"]]
        return self._masks[wanted]

    def scanned_files(self) -> tuple[Array, Array]:
        """Each row's file number (the last + 1 if not scanned), and each file's length / mean."""
        if self._scanned is None:
            of_row = np.where(self.in_force(SCANNED), self.files.values, len(self.paths))
            lengths = np.bincount(of_row, self._masses.values, len(self.paths) + 1)
            self._scanned = of_row.astype(np.intp), lengths / lengths[:-1][lengths[:-1] > 0].mean()
        return self._scanned

    def standing(self, glyph_id: str, now: float, pinned: bool = False) -> Standing:
        """The glyph may be one of the shared space that this space's outcomes name."""
        row = self.rows.get(glyph_id)
        if row is None:
            return self.tally.standing(glyph_id, pinned=pinned)
        states = self.states.values[row : row + 1]
        own = float(self._base_strength(states, now)[0])
        return self.tally.standing(glyph_id, own, bool(states["pinned"][0]))

    def _base_strength(self, states: Array, now: float) -> Array:
        return base_strength(states["created"], states["used"], states["pinned"], now, self.decays)

    def strengths(self, rows: Array, now: float) -> Array:
        strengths, cited = self._base_strength(self.states.values[rows], now), self.tally.cited()
        for at, row in enumerate(rows.tolist() if cited else ()):
            if self.ids[row] in cited:
                strengths[at] = self.standing(self.ids[row], now).strength
        return strengths

    def count_outcomes(self, outcomes: Iterable[Outcome]) -> None:
        self._set_credit(self.tally.add(outcomes))

    def _set_credit(self, glyph_ids: Iterable[str]) -> None:
        for glyph_id in self.tally.cited() & glyph_ids:
            if (row := self.rows.get(glyph_id)) is not None:
                pinned = self.is_pinned(glyph_id)
                muted = self.tally.is_muted(glyph_id, pinned=pinned, protected=pinned)
                # Less than 1 would silence a fix on lines that no rejection covers.
                strength = max(self.tally.standing(glyph_id).strength, 1)
                self.credit.values[row] = 0 if muted else strength

    def is_pinned(self, glyph_id: str) -> bool:
        return bool(self.states.values["pinned"][self.rows[glyph_id]])

    def strongest(self, now: float, kinds: Collection[Kind] = ()) -> list[str]:
        rows = np.flatnonzero(self.in_force(kinds))
        return [self.ids[row] for row in rows[np.argsort(-self.strengths(rows, now))].tolist()]

    def faded(self, now: float) -> list[str]:
        """Changes that time and dismissals have worn down. A scan keeps code glyphs current."""
        rows = np.flatnonzero(self.in_force(["change"]))
        return [self.ids[row] for row in rows[self.strengths(rows, now) < FADED].tolist()]

    def neighbours(
        self,
        glyph_id: str,
        label: str | None = None,
        direction: Literal["out", "in", "both"] = "both",
    ) -> list[Neighbour]:
        found = []
        if direction != "in":
            own = self.glyphs([self.rows[glyph_id]] if glyph_id in self.rows else [])
            links = [link for glyph in own.values() for link in glyph.links]
            links += [Link(USED_TOGETHER, other) for other in self.tally.companions(glyph_id)]
            found += [Neighbour(link.label, "out", link.target) for link in sorted(set(links))]
        if direction != "out":
            for name in sorted(self._labels if label is None else self._labels & {label}):
                found += [Neighbour(name, "in", i) for i in self._sources(Link(name, glyph_id))]
        return [neighbour for neighbour in found if label in (None, neighbour.label)]

    def _sources(self, link: Link) -> list[str]:
        rows = self._bundle_rows.values[holding(link, self._bundles.values)]
        live = (row for row in rows.tolist() if self.rows.get(self.ids[row]) == row)
        return sorted(glyph.id for glyph in self.glyphs(live).values() if link in glyph.links)


def _state(entry: Entry) -> tuple[int, bool, bool, float, float]:
    return KINDS.index(entry.kind), entry.active, entry.pinned, entry.created, entry.used
