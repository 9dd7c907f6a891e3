"""Replay a project once and keep every signal, so that weights can be tried in seconds."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.quality.corpus import YOUNG, Corpus, Repeat
from memory_engine import Change, Glyph, writes
from memory_engine.detectors.past import Past, taken
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.weights import HISTORY, Signals, combine
from memory_engine.holographic.encoder import encode
from memory_engine.holographic.entry import Entry
from memory_engine.holographic.substrate import Substrate
from memory_engine.index.arrays import Array
from memory_engine.store.reverts import Signed, reverted

_HISTORY = 300


@dataclass
class Labelled:
    """Candidates with their signals, and which of them are right."""

    signals: Signals
    right: Array
    placed: Array
    """Right, and on the right line."""


@dataclass
class Reviewed:
    kinds: set[str]
    """Any of `ordinary`, `earlier`, `large` and `young`."""
    checked: Signals
    undoes: bool


@dataclass
class Evidence:
    citations: list[Labelled] = field(default_factory=list)
    repeats: list[Labelled] = field(default_factory=list)
    catches: list[Labelled] = field(default_factory=list)
    """The repeats again, as the few pairs that are checked token by token."""
    reviews: list[Reviewed] = field(default_factory=list)


class Replay:
    """A substrate that learns as a space does, with no store behind it."""

    def __init__(self) -> None:
        self.glyphs: dict[str, Glyph] = {}
        self.substrate = Substrate("local", lambda ids: {i: self.glyphs[i] for i in ids})
        self._entries: dict[str, Entry] = {}
        self._signed: Signed = {}

    def learn(self, changes: Sequence[Change]) -> None:
        glyphs = [writes.landed(change).glyph for change in changes]
        for glyph, pattern in zip(glyphs, encode(glyphs), strict=True):
            self.glyphs[glyph.id] = glyph
            entry = Entry(glyph.id, "change", None, glyph.created, 0, False, True, pattern)
            self._entries[glyph.id] = entry
        entries = [self._entries[glyph.id] for glyph in glyphs]
        retired = reverted(glyphs, self._signed).keys() & self._entries.keys()
        entries += [self._entries[glyph_id]._replace(active=False) for glyph_id in retired]
        self.substrate.update(entries, [])

    def probes(self, changes: Sequence[Change], wanted: Collection[str]) -> Iterator[Probe]:
        """Each wanted change without its message, once all before it are learned."""
        learned = 0
        for index, change in enumerate(changes):
            if change.commit in wanted:
                self.learn(changes[learned:index])
                learned = index
                yield Probe(replace(change, title="", description=""))
        self.learn(changes[learned:])

    def numbers(self, commits: Collection[str]) -> list[int]:
        return [self.substrate.rows[commit] for commit in commits if commit in self.glyphs]


def gather(corpus: Corpus, young: int = YOUNG) -> Evidence:
    found, replay = Evidence(), Replay()
    for probe in replay.probes(corpus.changes, corpus.scored):
        past, commit = Past(replay.substrate, probe), probe.change.commit
        if commit in corpus.citations:
            kept = np.argsort(-combine(HISTORY, past.whole))[:_HISTORY]
            right = np.isin(kept, replay.numbers(corpus.citations[commit]))
            found.citations.append(Labelled(taken(past.whole, kept), right, right))
        for repeat in (repeat for repeat in corpus.repeats if repeat.offender == commit):
            found.repeats.append(_labelled(past.pairs, repeat, probe, replay))
            found.catches.append(_labelled(past.checked(), repeat, probe, replay))
        if kinds := {kind for kind, commits in corpus.samples.items() if commit in commits}:
            found.reviews.append(_reviewed(past, kinds))
    replay, start = Replay(), max(len(corpus.commits) - young, 0)
    for probe in replay.probes(corpus.changes[start:], corpus.commits[start:]):
        found.reviews.append(_reviewed(Past(replay.substrate, probe), {"young"}))
    return found


def _reviewed(past: Past, kinds: set[str]) -> Reviewed:
    return Reviewed(kinds, past.checked(), any(match.sure for match in past.undone()))


def _labelled(pairs: Signals, repeat: Repeat, probe: Probe, replay: Replay) -> Labelled:
    right = np.isin(pairs["change"], replay.numbers(repeat.fixes))
    placed = np.array([repeat.is_at(*probe.code[line][:2]) for line in pairs["line"]], bool)
    return Labelled(pairs, right, right & placed)
