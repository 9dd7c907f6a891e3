"""How much a glyph counts: outcomes and use raise it, dismissals and time lower it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from memory_engine.glyph import Outcome, Verdict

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

    def cited(self) -> Iterable[str]:
        return self._by_glyph.keys()

    def _outcomes(self, glyph_id: str) -> Iterable[Outcome]:
        return self._by_glyph.get(glyph_id, {}).values()

    def standing(self, glyph_id: str, vigour: float = 1.0, pinned: bool = False) -> Standing:
        if glyph_id not in self._by_glyph:
            return Standing(vigour)
        counts: Counter[Verdict] = Counter(o.verdict for o in self._outcomes(glyph_id))
        accepted, dismissed = counts["accepted"], counts["dismissed"]
        strength = vigour + _ACCEPTED * accepted - _DISMISSED * dismissed
        strength = min(max(strength, 1.0 if pinned else WEAKEST), STRONGEST)
        muted = not pinned and dismissed >= _MUTED_AFTER and dismissed > 2 * accepted
        return Standing(strength, counts.total(), accepted, dismissed, muted)

    def companions(self, glyph_id: str) -> set[str]:
        """The glyphs cited beside this one in findings that were accepted."""
        accepted = (o for o in self._outcomes(glyph_id) if o.verdict == "accepted")
        return {other for outcome in accepted for other in outcome.glyphs} - {glyph_id}


def vigour(
    created: float, used: float, pinned: bool, now: float, decays: Iterable[tuple[float, float]]
) -> float:
    """Strength before outcomes: a little more once used, and down towards half while idle."""
    last, freshness = max(created, used), 1.0
    if not pinned:
        freshness = math.exp2(-max(now - last, 0) / _HALF_LIFE)
        freshness *= math.prod(1 - rate for time, rate in decays if last <= time)
    return 0.5 + freshness * (0.5 + _USE * (used > created))
