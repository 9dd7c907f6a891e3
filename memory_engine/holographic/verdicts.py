"""When memory is sure enough to speak with no model, and when a model should take a look."""

from memory_engine.holographic.arrays import Array
from memory_engine.holographic.undoing import Undoing
from memory_engine.holographic.weights import SURE, Signals, chance, combine


def related(pairs: Signals) -> Array:
    """Whether a line and a site share more than a keyword or a bracket."""
    result: Array = pairs["mistake mass"] + pairs["setting mass"] + pairs["variables"] / 2 > 0.7
    return result


def of_repeats(pairs: Signals) -> tuple[Array, Array, Array]:
    odds = combine(SURE, pairs)
    applies = (pairs["applies"] > 0) & (pairs["fixed"] < 0.6) & ~pairs["guard"]
    plain = (
        (pairs["sites"] < 1.2)
        & (pairs["unused in general"] == 1)
        & (pairs["fix"] >= 0)
        & (pairs["run"] > 1.3)
    )
    sure = applies & ((odds > 0) & ~pairs["deleted"] | plain)
    return sure, sure | (odds > -3) & (pairs["fixed"] < 0.5), chance(odds)


def of_undoing(found: Undoing, change: Signals) -> bool:
    return bool(found.share >= 0.9 or (change["fix"] > 0 and found.share >= 0.3))
