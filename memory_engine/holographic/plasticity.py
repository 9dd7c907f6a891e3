"""Plasticity: how much a glyph counts. Acceptance and use raise it; rejection and time lower it."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, KeysView
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

import numpy as np

from memory_engine.glyph import Outcome, Verdict
from memory_engine.index.arrays import Array

WEAKEST, STRONGEST = 0.1, 2.0
FADED = 0.6
"""Reached after about four and a half years without use."""
_ACCEPTED, _DISMISSED, _USE = 0.2, 0.3, 0.1
_HALF_LIFE = 2 * 365 * 86_400
_MERGE_REQUESTS_TO_MUTE = 2

Cause = Literal["never", "format 1", "rejections"]
"""What mutes a glyph: a project-wide dismissal, one with no scope, or several local ones."""


@dataclass(frozen=True, slots=True)
class Standing:
    strength: float
    """1 when new, and always between 0.1 and 2."""
    raised: int = 0
    accepted: int = 0
    dismissed: int = 0
    muted: bool = False
    """It raises no finding in this project, except where its own fix is undone."""


class Tally:
    """The latest outcome of each finding, counted by the glyphs that it cited.

    Counts are kept as outcomes arrive, so that no question takes longer as they pile up.
    """

    def __init__(self) -> None:
        self._latest: dict[str, Outcome] = {}
        self._counts: dict[str, Counter[Verdict]] = defaultdict(Counter)
        self._together: dict[str, Counter[str]] = defaultdict(Counter)
        self._dismissals: list[Outcome] = []
        self._dismissals_of: dict[str, dict[str, Outcome]] = defaultdict(dict)
        self.causes: dict[str, Cause] = {}
        """For each glyph, the strongest. `is_muted` says whether it is enough."""

    def __len__(self) -> int:
        return len(self._latest)

    def add(self, outcomes: Iterable[Outcome]) -> set[str]:
        """Gives the glyphs whose counts have changed."""
        changed: set[str] = set()
        for outcome in outcomes:
            if earlier := self._latest.pop(outcome.finding, None):
                self._count(earlier, -1)
                changed.update(earlier.glyphs)
            if not outcome.removed:
                self._latest[outcome.finding] = outcome
                self._count(outcome, 1)
                changed.update(outcome.glyphs)
        for glyph_id in changed:
            if cause := self._cause(glyph_id):
                self.causes[glyph_id] = cause
            else:
                self.causes.pop(glyph_id, None)
        return changed

    def _cause(self, glyph_id: str) -> Cause | None:
        dismissals = self._dismissals_of.get(glyph_id, {}).values()
        scopes = Counter(outcome.scope for outcome in dismissals)
        if scopes["project"]:
            return "never"
        if scopes[None] >= max(self._counts[glyph_id]["accepted"], 1):
            return "format 1"
        merge_requests = {outcome.subject for outcome in dismissals if outcome.scope == "local"}
        return "rejections" if len(merge_requests) >= _MERGE_REQUESTS_TO_MUTE else None

    def is_muted(self, glyph_id: str, *, pinned: bool, protected: bool) -> bool:
        """The one rule by which dismissals mute."""
        match self.causes.get(glyph_id):
            case "never":
                return True
            case "format 1":
                return not pinned
            case "rejections":
                return not protected
        return False

    def _count(self, outcome: Outcome, step: int) -> None:
        for glyph_id in set(outcome.glyphs):
            self._counts[glyph_id][outcome.verdict] += step
            if outcome.verdict == "accepted" and len(outcome.glyphs) > 1:
                self._together[glyph_id].update(dict.fromkeys(outcome.glyphs, step))
            if outcome.verdict == "dismissed" and step > 0:
                self._dismissals_of[glyph_id][outcome.finding] = outcome
            elif outcome.verdict == "dismissed":
                del self._dismissals_of[glyph_id][outcome.finding]
        if outcome.verdict == "dismissed" and step > 0:
            insort(self._dismissals, outcome, key=attrgetter("at"))
        elif outcome.verdict == "dismissed":
            self._dismissals.remove(outcome)

    def cited(self) -> KeysView[str]:
        return self._counts.keys()

    def dismissals(self) -> list[Outcome]:
        """Latest first."""
        return self._dismissals[::-1]

    def standing(self, glyph_id: str, base_strength: float = 1.0, pinned: bool = False) -> Standing:
        """All but `muted`, which also depends on the glyph."""
        counts = self._counts.get(glyph_id, Counter())
        accepted, dismissed = counts["accepted"], counts["dismissed"]
        strength = base_strength + _ACCEPTED * accepted - _DISMISSED * dismissed
        strength = min(max(strength, 1.0 if pinned else WEAKEST), STRONGEST)
        return Standing(strength, counts.total(), accepted, dismissed)

    def companions(self, glyph_id: str) -> set[str]:
        """The glyphs cited beside this one in findings that were accepted."""
        return set(+self._together.get(glyph_id, Counter())) - {glyph_id}


def base_strength(
    created: Array, used: Array, pinned: Array, now: float, decays: Iterable[tuple[float, float]]
) -> Array:
    """Strength before outcomes: 1 when new, 1.1 once used, and decaying towards 0.5 while idle."""
    last = np.maximum(created, used)
    freshness = np.exp2(np.minimum(last - now, 0) / _HALF_LIFE)
    for time, rate in decays:
        freshness *= 1 - rate * (last <= time)
    result: Array = 0.5 + np.maximum(freshness, pinned) * (0.5 + _USE * (used > created))
    return result
