"""When memory is sure enough to speak with no model, and when a model should take a look."""

from collections.abc import Mapping

import numpy as np

from memory_engine.holographic.arrays import Array
from memory_engine.holographic.undoing import Undoing
from memory_engine.holographic.weights import SURE, Signals, combine

_FIXED = 0.6
"""A line with this share of what the fix brought in is taken as already correct."""
_DOUBT = 3.0
"""How far short of sure, in log-odds, a pair may fall and still be shown to a model."""


def related(pairs: Signals) -> Array:
    """Whether a line and a site share more than a keyword or a bracket."""
    result: Array = pairs["mistake mass"] + pairs["setting mass"] + pairs["variables"] / 2 > 0.7
    return result


def _applies(pairs: Signals) -> Array:
    result: Array = (pairs["applies"] > 0) & (pairs["fixed"] < _FIXED) & ~pairs["guard"]
    return result


def admissible(pairs: Signals) -> Array:
    """The pairs that their odds can make sure. Code is deleted for too many reasons."""
    result: Array = _applies(pairs) & ~pairs["deleted"]
    return result


def textbook(pairs: Signals) -> Array:
    """A change did little but this edit, and nobody has merged its like since."""
    sites = np.rint(np.expm1(pairs["sites"]))
    meant = (pairs["fix"] > 0) | (pairs["mistake named"] > 0)
    small = np.where(meant, sites <= 4, (sites <= 1) & (pairs["fix"] == 0) & ~pairs["deleted"])
    result: Array = (
        _applies(pairs) & small & (pairs["unused in general"] == 1) & (pairs["run"] > 1.3)
    )
    return result


def sure(pairs: Signals, weights: Mapping[str, float] = SURE) -> Array:
    result: Array = textbook(pairs) | (admissible(pairs) & (combine(weights, pairs) > 0))
    return result


def doubtful(pairs: Signals) -> Array:
    result: Array = (combine(SURE, pairs) > -_DOUBT) & (pairs["fixed"] < _FIXED)
    return result


def sure_of_undoing(found: Undoing, change: Signals) -> bool:
    return bool(found.share >= 0.9 or (change["fix"] > 0 and found.share >= 0.3))
