"""When memory is sure enough to speak with no model, and when a model should take a look."""

from collections.abc import Mapping

import numpy as np

from memory_engine.code.tokens import is_settings
from memory_engine.detectors.repeats.alignment import NAME
from memory_engine.detectors.undoes import Undoing
from memory_engine.detectors.weights import SURE, Signals, combine
from memory_engine.index.arrays import Array

_FIXED = 0.6
"""A line with this share of what the fix brought in is taken as already correct."""
_FEW_CHANCES, _MANY_CHANCES = 2500, 20_000
_JUST_LANDED = 5
"""Within this many changes, taking a setting back is as likely a stale branch as a decision."""
_CLOSE = 1.0
"""How far past sure, in log-odds, a repeat is called a defect."""
_DOUBT = 4.4
"""How far short of sure, in log-odds, a pair may fall and still be shown to a model."""


def related(pairs: Signals) -> Array:
    """Whether a line and a site share more than a keyword or a bracket."""
    result: Array = pairs["mistake mass"] + pairs["setting mass"] + pairs["variables"] / 2 > 0.7
    return result


def _applies(pairs: Signals) -> Array:
    result: Array = (pairs["applies"] > 0) & (pairs["fixed"] < _FIXED) & ~pairs["guard"]
    return result


def admissible(pairs: Signals) -> Array:
    """The pairs that their odds can make sure. Code is deleted, and settings change, too freely."""
    result: Array = _applies(pairs) & ~pairs["deleted"] & ~pairs["settings"]
    return result


def textbook(pairs: Signals) -> Array:
    """A change did little but mend scarce code, nobody has merged its like since, and here it is.

    This needs no statistics, so it also holds in a memory of one fix.
    """
    sites, fix, run = np.rint(np.expm1(pairs["sites"])), pairs["fix"], pairs["run"]
    meant = (fix == 1) | (pairs["mistake named"] > 0)
    whole = (pairs["mistake"] >= 0.7) | (pairs["alike"] >= 0.8)
    alike = (pairs["mistake"] >= 0.4) & ((run >= 2 * NAME) | ((run >= NAME) & whole))
    alike &= ~pairs["deleted"] | ((sites == 1) & (run >= 2 * NAME))
    exact = meant & (sites <= 3) & (pairs["mistake"] > 0.9) & (pairs["local"] == 0)
    small = np.where(meant, sites <= 5, (sites <= 3) & (fix >= 0))
    # Each added line has a chance to resemble each change since, and the more there are of those,
    # the better the likeness must be.
    chances = np.expm1(pairs["probe"]) * (pairs["age"] + 10)
    likely = np.where(
        exact & ~pairs["deleted"], chances <= _MANY_CHANCES, small & (chances <= _FEW_CHANCES)
    )
    likely &= (fix == 1) | ~pairs["settings"]
    result: Array = _applies(pairs) & pairs["scarce"] & alike & likely
    return result


def sure(pairs: Signals, weights: Mapping[str, float] = SURE) -> Array:
    result: Array = textbook(pairs) | (admissible(pairs) & (combine(weights, pairs) > 0))
    return result


def doubtful(pairs: Signals) -> Array:
    result: Array = (combine(SURE, pairs) > -_DOUBT) & (pairs["fixed"] < _FIXED)
    return result


def close(pairs: Signals) -> Array:
    """Whether a pair is well past the bar, outside the tests, with a change that meant its edit."""
    meant = (pairs["fix"] > 0) | (pairs["mistake named"] > 0)
    result: Array = meant & ~pairs["test"] & (textbook(pairs) | (combine(SURE, pairs) > _CLOSE))
    return result


def sure_of_undoing(found: Undoing, fix: float, size: float, age: int) -> bool:
    """Most of a fix; or all of a small change that may be one, with its old lines put back."""
    if fix == 1:
        return found.share >= (0.5 if found.side == "new" else 0.8)
    # Pins are lifted, and versions go back and forth, as a matter of course.
    routine = is_settings(found.path) and age >= _JUST_LANDED
    return fix >= 0 and size <= 20 and found.share >= 0.9 and found.side == "new" and not routine
