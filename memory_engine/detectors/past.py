"""One change against the project's earlier ones."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from textwrap import dedent

import numpy as np

from memory_engine.code.footprint import Trace
from memory_engine.code.intent import is_housekeeping
from memory_engine.code.tokens import is_settings, is_test, language
from memory_engine.detectors import history
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.repeats import signals as repeats
from memory_engine.detectors.repeats import thresholds as verdicts
from memory_engine.detectors.repeats.alignment import Fit, fit
from memory_engine.detectors.repeats.shortlist import shortlists
from memory_engine.detectors.undoes import undoings
from memory_engine.detectors.weights import HISTORY, LESSON, SURE, Signals, chance, combine
from memory_engine.glyph import Match, Precedent
from memory_engine.holographic.substrate import Substrate
from memory_engine.index.arrays import Array, best, firsts
from memory_engine.index.sites import site_lines

_KEPT_PAIRS = 1500
_CHECKED_PAIRS = 80
_RECENT = 500
"""A fix that is this many changes old starts to count for less: conventions move on."""
_EVEN_HISTORY, _EVEN_LESSON = 7, 4
"""The log-odds that are shown as a score of one half."""
_DATA = ("json", "mod", "csv")


def taken(signals: Signals, index: Array) -> Signals:
    return {name: values[index] for name, values in signals.items()}


class Past:
    """Calls of `glyphs` whose result goes unused fetch in one query what is then read singly."""

    def __init__(self, substrate: Substrate, probe: Probe) -> None:
        self._substrate, self._probe = substrate, probe
        self._rows = substrate.changes.records.values["row"]
        own = substrate.rows.get(probe.change.commit or "", -1)
        self._eligible = substrate.in_force()[self._rows] & (self._rows != own)
        self._age = history.ages(substrate)
        self._credit = substrate.credit()[self._rows]
        self.whole = history.signals(substrate, probe, self._age)

    def history(self, top_k: int) -> list[Precedent]:
        related = self._eligible & (self.whole["path"] | (self.whole["changed words"] > 0))
        scores = chance(combine(HISTORY, self.whole) - _EVEN_HISTORY) * related
        chosen = best(scores, top_k)
        self._substrate.glyphs(self._rows[chosen])
        return [p for change in chosen for p in self._precedent(change, scores[change])]

    @cached_property
    def pairs(self) -> Signals:
        """The best pairs of a line and a site, best first, with their signals."""
        changes, kept = self._substrate.changes, dict[str, Array]()
        for pairs in shortlists(changes, self._probe, self._eligible & (self._credit > 0)):
            block = repeats.signals(changes, self._probe, pairs, self._age) | pairs._asdict()
            block["lesson"] = combine(LESSON, block) + 2 * np.log(self._credit[block["change"]])
            if kept:
                block = {name: np.concatenate([kept[name], block[name]]) for name in block}
            kept = taken(block, np.argsort(-block["lesson"], kind="stable")[:_KEPT_PAIRS])
        return kept

    def fixes(self, top_k: int) -> list[Precedent]:
        """The changes that this one is likeliest to repeat, each by its best pair."""
        pairs = self.pairs
        order = np.flatnonzero(verdicts.related(pairs))
        order = order[np.argsort(pairs["change"][order], kind="stable")]
        chosen = np.sort(order[firsts(pairs["change"][order])])[:top_k]
        self._substrate.glyphs(self._rows[pairs["change"][chosen]])
        scores = chance(pairs["lesson"] - _EVEN_LESSON)
        return [p for pair in chosen for p in self._cite(pairs, pair, scores[pair])]

    def checked(self) -> Signals:
        """The best pairs, with what the check of their tokens adds."""
        pairs = taken(self.pairs, np.flatnonzero(verdicts.related(self.pairs))[:_CHECKED_PAIRS])
        self._substrate.glyphs(self._rows[pairs["change"]])
        fits = [
            self._fit(line, site) for line, site in zip(pairs["line"], pairs["site"], strict=True)
        ]
        columns = np.array(fits, float).reshape(-1, len(Fit._fields)).T
        paths = (self._probe.code[line].path for line in pairs["line"])
        pairs |= zip(Fit._fields, columns, strict=True)
        return pairs | {
            "settings": np.fromiter(map(is_settings, paths), bool),
            "nearby": repeats.fixed_nearby(self._substrate.changes, self._probe, pairs),
            "old": np.log(np.maximum(pairs["age"] / _RECENT, 1)),
            "probe": np.full(len(fits), np.log1p(sum(line.added for line in self._probe.code))),
            "one": np.ones(len(fits)),
        }

    def repeated(self) -> Iterator[Match]:
        pairs = self.checked()
        sure, scores = verdicts.sure(pairs), chance(combine(SURE, pairs))
        close = verdicts.close(pairs)
        by_line: dict[int, list[int]] = defaultdict(list)
        for pair in best(scores * (sure | verdicts.doubtful(pairs)) + sure, len(scores)).tolist():
            by_line[pairs["line"][pair]].append(pair)
        for index, found in by_line.items():
            line, top = self._probe.code[index], found[0]
            alike = (pair for pair in found if pairs["applies"][pair] or not sure[top])
            if cited := tuple(p for pair in alike for p in self._cite(pairs, pair, scores[pair])):
                grave = bool(close[top]) and not is_housekeeping(cited[0].text)
                place = line.path, line.number
                yield Match(*place, "new", "repeats", bool(sure[top]), cited[0].score, cited, grave)

    def undone(self) -> Iterator[Match]:
        records = self._substrate.changes.records.values
        for found in undoings(self._substrate, self._probe, self._eligible & (self._credit > 0)):
            fix, size = records[["fix", "size"]][found.change].item()
            sure = verdicts.sure_of_undoing(found, fix, size, self._age[found.change])
            score = sure + min(found.share, 1) / 2
            if cited := tuple(self._precedent(found.change, score, found.trace)):
                grave = fix == 1 and not is_housekeeping(cited[0].text)
                yield Match(found.path, found.line, found.side, "undoes", sure, score, cited, grave)

    def _trace(self, site: int) -> Trace | None:
        changes = self._substrate.changes
        glyphs = self._substrate.glyphs([self._rows[changes.site_change.values[site]]])
        traces = [t for g in glyphs.values() if g.footprint for t in g.footprint.traces]
        number = changes.sites.values["trace"][site]
        return traces[number] if number < len(traces) else None

    def _fit(self, index: int, site: int) -> Fit:
        line, trace = self._probe.code[index], self._trace(site)
        if not trace or language(line.path) in _DATA:
            return Fit()
        # What suits a test, such as a shortcut or a stricter parser, says little of other code.
        if is_test(trace.path) and not is_test(line.path):
            return Fit()
        texts = site_lines(trace)[self._substrate.changes.sites.values["place"][site] :]
        near = self._probe.code[max(index - 2, 0) : index + 3]
        around = " ".join(other.text for other in near if abs(other.place - line.place) <= 2)
        return fit(line.text, around, texts[0], trace) if texts else Fit()

    def _cite(self, pairs: Signals, pair: int, score: float | Array) -> list[Precedent]:
        return self._precedent(pairs["change"][pair], score, self._trace(pairs["site"][pair]))

    def _precedent(
        self, change: int, score: float | Array, trace: Trace | None = None
    ) -> list[Precedent]:
        """Empty if another process has just had the glyph forgotten."""
        glyphs = self._substrate.glyphs([self._rows[change]]).values()
        found = [Precedent.of(g, round(float(score), 4), self._substrate.name) for g in glyphs]
        if not trace:
            return found
        before, after = (dedent("\n".join(side)) for side in (trace.before, trace.after))
        return [
            replace(p, path=trace.path, line=trace.line, before=before, after=after) for p in found
        ]
