"""Plasticity: how much a glyph counts. Acceptance and use raise it; rejection and time lower it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, KeysView
from dataclasses import dataclass

import numpy as np

from memory_engine.glyph import Outcome, Verdict
from memory_engine.index.arrays import Array

WEAKEST, STRONGEST = 0.1, 2.0
FADED = 0.6
"""Reached after about four and a half years without use."""
_ACCEPTED, _DISMISSED, _USE = 0.2, 0.3, 0.1
_HALF_LIFE = 2 * 365 * 86_400
_MUTED_AFTER = 3


@dataclass(frozen=True, slots=True)
class Standing:
    strength: float
    """1 when new, and always between 0.1 and 2."""
    raised: int = 0
    accepted: int = 0
    dismissed: int = 0
    muted: bool = False
    """Dismissed so often that it raises no more findings."""


class Tally:
    """The latest outcome of each finding, by the glyphs that it cited."""

    def __init__(self) -> None:
        self._latest: dict[str, Outcome] = {}
        self._by_glyph: dict[str, dict[str, Outcome]] = defaultdict(dict)

    def __len__(self) -> int:
        return len(self._latest)

    def add(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if earlier := self._latest.get(outcome.finding):
                for glyph_id in earlier.glyphs:
                    self._by_glyph[glyph_id].pop(outcome.finding, None)
            self._latest[outcome.finding] = outcome
            for glyph_id in outcome.glyphs:
                self._by_glyph[glyph_id][outcome.finding] = outcome

    def cited(self) -> KeysView[str]:
        return self._by_glyph.keys()

    def _outcomes(self, glyph_id: str) -> Iterable[Outcome]:
        return self._by_glyph.get(glyph_id, {}).values()

    def standing(self, glyph_id: str, base_strength: float = 1.0, pinned: bool = False) -> Standing:
        counts: Counter[Verdict] = Counter(o.verdict for o in self._outcomes(glyph_id))
        accepted, dismissed = counts["accepted"], counts["dismissed"]
        strength = base_strength + _ACCEPTED * accepted - _DISMISSED * dismissed
        strength = min(max(strength, 1.0 if pinned else WEAKEST), STRONGEST)
        muted = not pinned and dismissed >= _MUTED_AFTER and dismissed > 2 * accepted
        return Standing(strength, counts.total(), accepted, dismissed, muted)

    def companions(self, glyph_id: str) -> set[str]:
        """The glyphs cited beside this one in findings that were accepted."""
        accepted = (o for o in self._outcomes(glyph_id) if o.verdict == "accepted")
        return {other for outcome in accepted for other in outcome.glyphs} - {glyph_id}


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
