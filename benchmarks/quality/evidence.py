"""Replay a project once and keep every signal, so that weights can be tried in seconds."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.quality.corpus import YOUNG, Corpus, Repeat
from memory_engine import Change, Glyph
from memory_engine.detectors import history, undoes
from memory_engine.detectors.interface import MemoryView
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.repeats.detector import aligned_pairs, ranked_pairs
from memory_engine.detectors.weights import HISTORY, Signals, combine, select
from memory_engine.holographic.encoder import Entry, encode
from memory_engine.holographic.substrate import Substrate
from memory_engine.index.arrays import Array
from memory_engine.store import writes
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
        glyphs = [writes.change_record(change).glyph for change in changes]
        for glyph, pattern in zip(glyphs, encode(glyphs), strict=True):
            self.glyphs[glyph.id] = glyph
            entry = Entry(glyph.id, "change", None, glyph.created, 0, False, True, pattern)
            self._entries[glyph.id] = entry
        entries = [self._entries[glyph.id] for glyph in glyphs]
        retired = reverted(glyphs, self._signed).keys() & self._entries.keys()
        entries += [self._entries[glyph_id]._replace(active=False) for glyph_id in retired]
        self.substrate.update(entries)

    def probes(self, changes: Sequence[Change], wanted: Collection[str]) -> Iterator[Probe]:
        """Each wanted change without its message, once all before it are learned."""
        learned = 0
        for index, change in enumerate(changes):
            if change.commit in wanted:
                self.learn(changes[learned:index])
                learned = index
                yield Probe(replace(change, title="", description=""))
        self.learn(changes[learned:])

    def view(self, probe: Probe) -> MemoryView:
        return MemoryView([self.substrate], probe.change.commit, top_k=10, now=0)

    def numbers(self, commits: Collection[str]) -> list[int]:
        return [self.substrate.rows[commit] for commit in commits if commit in self.glyphs]


def gather(corpus: Corpus, young: int = YOUNG) -> Evidence:
    found, replay = Evidence(), Replay()
    for probe in replay.probes(corpus.changes, corpus.scored):
        memory, commit = replay.view(probe), probe.change.commit
        if commit in corpus.citations:
            signals = history.signals(probe, memory)
            kept = np.argsort(-combine(HISTORY, signals))[:_HISTORY]
            right = np.isin(kept, replay.numbers(corpus.citations[commit]))
            found.citations.append(Labelled(select(signals, kept), right, right))
        for repeat in (repeat for repeat in corpus.repeats if repeat.offender == commit):
            pairs = ranked_pairs(probe, memory)
            found.repeats.append(_labelled(pairs, repeat, probe, replay))
            found.catches.append(
                _labelled(aligned_pairs(probe, memory, pairs), repeat, probe, replay)
            )
        if any(commit in commits for commits in corpus.samples.values()):
            found.reviews.append(_reviewed(probe, memory))
    replay, start = Replay(), max(len(corpus.commits) - young, 0)
    for probe in replay.probes(corpus.changes[start:], corpus.commits[start:]):
        found.reviews.append(_reviewed(probe, replay.view(probe)))
    return found


def _reviewed(probe: Probe, memory: MemoryView) -> Reviewed:
    checked = aligned_pairs(probe, memory, ranked_pairs(probe, memory))
    undone = undoes.detect(probe, memory, None).matches
    return Reviewed(checked, any(match.sure for match in undone))


def _labelled(pairs: Signals, repeat: Repeat, probe: Probe, replay: Replay) -> Labelled:
    right = np.isin(pairs["change"], replay.numbers(repeat.fixes))
    placed = np.array([repeat.is_at(*probe.code[line][:2]) for line in pairs["line"]], bool)
    return Labelled(pairs, right, right & placed)
