"""What memory has to say about a change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import dedent

import numpy as np

from memory_engine.code.change import Change
from memory_engine.code.footprint import Trace
from memory_engine.glyph import Match, Precedent, Recollection
from memory_engine.holographic import history, repeats, weights
from memory_engine.holographic.arrays import Array, best, firsts
from memory_engine.holographic.probe import Probe
from memory_engine.holographic.rules import bearings
from memory_engine.holographic.search import recall
from memory_engine.holographic.substrate import Substrate
from memory_engine.holographic.undoing import undoings

__all__ = ["examine", "recall"]

MAX_UNSURE = 6
_PRECEDENTS = 3


def examine(
    substrates: Sequence[Substrate], change: Change, top_k: int, now: float
) -> Recollection:
    """The first substrate is the project's, whose outcomes count for the others' lessons too."""
    project, probe = substrates[0], Probe(change)
    rules, matches = [], []
    for bearing in bearings(substrates, probe):
        standing = project.standing(bearing.lesson.id, now)
        if standing.muted:
            continue
        score = round(bearing.relevance * standing.strength, 4)
        rules.append(rule := Precedent.of(bearing.lesson, score, bearing.space))
        for line in bearing.breaches or bearing.mentions[:2]:
            sure = bool(bearing.breaches)
            matches.append(Match(line.path, line.number, "new", "breaks", sure, score, (rule,)))
    rules.sort(key=lambda rule: -rule.score)
    past = _Past(project, probe, now)
    matches = _one_a_line([*matches, *past.undone(), *past.repeated()])
    cited = [precedent for match in matches if match.sure for precedent in match.precedents]
    half = (top_k + 1) // 2
    lessons = {p.id: p for p in reversed([*cited, *rules[:half], *past.fixes(top_k), *rules])}
    order = dict.fromkeys(p.id for p in [*cited, *rules[:half], *past.fixes(top_k), *rules])
    return Recollection(
        tuple(lessons[glyph_id] for glyph_id in order)[:top_k], past.history(top_k), tuple(matches)
    )


def _one_a_line(matches: list[Match]) -> list[Match]:
    by_line: dict[tuple[str, int, str], Match] = {}
    for match in sorted(matches, key=lambda match: (not match.sure, -match.score)):
        first = by_line.setdefault(place := (match.path, match.line, match.side), match)
        known = {precedent.id for precedent in first.precedents}
        more = tuple(p for p in match.precedents if p.id not in known and match.sure == first.sure)
        by_line[place] = replace(first, precedents=(first.precedents + more)[:_PRECEDENTS])
    sure = sum(match.sure for match in by_line.values())
    return list(by_line.values())[: sure + MAX_UNSURE]


class _Past:
    """One change against the project's earlier ones."""

    def __init__(self, substrate: Substrate, probe: Probe, now: float) -> None:
        self._substrate, self._probe, self._now = substrate, probe, now
        changes = substrate.changes
        self._rows = changes.records.values["row"]
        own = substrate.rows.get(probe.change.commit or "", -1)
        self._eligible = substrate.in_force()[self._rows] & (self._rows != own)
        self._whole = history.signals(substrate, probe, history.ages(substrate))
        self._pairs = repeats.shortlist(changes, probe, self._eligible)
        self._change = changes.site_change.values[self._pairs.site]
        self._signals = repeats.signals(changes, probe, self._pairs)
        self._signals |= {name: values[self._change] for name, values in self._whole.items()}
        self._scores = weights.combine(weights.LESSON, self._signals)

    def _precedent(self, change: int, score: float, trace: Trace | int | None) -> list[Precedent]:
        found = []
        for glyph in self._substrate.glyphs([self._rows[change]]).values():
            precedent = Precedent.of(glyph, round(score, 4), self._substrate.name)
            if isinstance(trace, int):
                trace = glyph.footprint.traces[trace] if glyph.footprint else None
            if trace:
                before, after = (dedent("\n".join(s)) for s in (trace.before, trace.after))
                precedent = replace(
                    precedent, path=trace.path, line=trace.line, before=before, after=after
                )
            found.append(precedent)
        return found

    def _muted(self, change: int) -> bool:
        return self._substrate.standing(self._substrate.ids[self._rows[change]], self._now).muted

    def _of_pair(self, pair: int) -> list[Precedent]:
        trace = int(self._substrate.changes.sites.values["trace"][self._pairs.site[pair]])
        score = _chance(self._scores[pair] - 4)
        return self._precedent(self._change[pair], float(score), trace)

    def history(self, top_k: int) -> tuple[Precedent, ...]:
        whole = self._whole
        related = (whole["paths"] + whole["wrote"] + whole["erased"] + whole["words"]) > 0
        scores = _chance(weights.combine(weights.HISTORY, whole) - 4) * related * self._eligible
        return tuple(
            p for c in best(scores, top_k) for p in self._precedent(c, float(scores[c]), None)
        )

    def fixes(self, top_k: int) -> list[Precedent]:
        order = np.lexsort((-self._scores, self._change))
        tops = order[firsts(self._change[order])]
        alike = self._signals["mistake mass"][tops] + self._signals["setting mass"][tops] > 0.8
        chosen = tops[best(_chance(self._scores[tops]) * alike, top_k)]
        return [p for i in chosen if not self._muted(self._change[i]) for p in self._of_pair(i)]

    def undone(self) -> Iterator[Match]:
        fix = self._whole["fix"]
        for change, trace, path, line, side, share in undoings(
            self._substrate, self._probe, self._eligible
        ):
            if not self._muted(change):
                sure = bool(share >= 0.9 or (fix[change] > 0 and share >= 0.15))
                precedents = tuple(self._precedent(change, 1 + share, trace))
                yield Match(path, line, side, "undoes", sure, 1 + share, precedents)

    def repeated(self) -> Iterator[Match]:
        s = self._signals
        close = (s["mistake"] >= 0.4) & (s["fixed"] < 0.35) & ~s["moved"]
        sure = close & (s["size"] < 3.5) & (s["mistake mass"] + s["setting mass"] > 2.6)
        sure &= (s["setting"] > 0.3) | (s["mistake mass"] > 2.2)
        for pair in best(_chance(self._scores) * close + sure, 60):
            if not self._muted(self._change[pair]) and (found := self._of_pair(pair)):
                line = self._probe.code[self._pairs.line[pair]]
                certain = bool(sure[pair])
                yield Match(
                    line.path, line.number, "new", "repeats", certain, found[0].score, (*found,)
                )


def _chance(odds: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-odds))
    return result
