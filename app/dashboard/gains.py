"""What the team did with its findings, and which precedents earn or waste its time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from app.dashboard.rendering import caption
from memory_engine import Outcome, Space
from memory_engine.code.text import clip
from memory_engine.layers import layers_of

LISTED = 5


@dataclass(frozen=True)
class Score:
    """The findings that cited one precedent, or none."""

    glyph_id: str
    """Empty if it has no page."""
    name: str
    accepted: int
    dismissed: int
    undecided: int


@dataclass(frozen=True)
class Gains:
    acted_on: list[Outcome]
    """The latest first."""
    earning: list[Score]
    wasting: list[Score]


def gains(space: Space, outcomes: Sequence[Outcome]) -> Gains:
    cited: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        # A dismissal of a finding that the store had lost says nothing of where it came from.
        for glyph_id in outcome.glyphs or ([""] if outcome.message else []):
            cited[glyph_id].append(outcome)
    verdicts = {key: Counter(outcome.verdict for outcome in found) for key, found in cited.items()}
    balance = {key: count["accepted"] - count["dismissed"] for key, count in verdicts.items()}
    earning = [key for key in cited if balance[key] > 0]
    wasting = [key for key in cited if balance[key] <= 0 and verdicts[key]["dismissed"]]
    earning.sort(key=lambda key: -balance[key])
    wasting.sort(key=lambda key: (balance[key], -verdicts[key]["dismissed"]))

    def scores(keys: Iterable[str]) -> Iterator[Score]:
        for key in keys:
            accepted, dismissed = verdicts[key]["accepted"], verdicts[key]["dismissed"]
            counts = (accepted, dismissed, len(cited[key]) - accepted - dismissed)
            if not key:
                yield Score("", "The model, with no precedent", *counts)
            elif glyph := space.get(key):
                yield Score(key, caption(glyph), *counts)
            elif not any(layer.known([key]) for layer in layers_of(space)):
                # Not forgotten, so a rule file of the repository, or another project's.
                yield Score("", clip(cited[key][0].message, 120) or key, *counts)

    accepted = [outcome for outcome in outcomes if outcome.verdict == "accepted"]
    return Gains(
        sorted(accepted, key=lambda outcome: -outcome.at)[:LISTED],
        list(islice(scores(earning), LISTED)),
        list(islice(scores(wasting), LISTED)),
    )
