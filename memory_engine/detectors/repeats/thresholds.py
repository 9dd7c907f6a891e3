"""When a repeat is sure enough to raise with no model, and when a model should take a look."""

from collections.abc import Mapping

import numpy as np

from memory_engine.detectors.repeats.alignment import NAME
from memory_engine.detectors.weights import SURE, Signals, combine
from memory_engine.index.arrays import Array

_FIXED = 0.6
"""A line with this share of what the fix added is taken as already correct."""
_FEW_CHANCES, _MANY_CHANCES = 2500, 20_000
"""Limits on added lines times changes since the fix, for a loose likeness and an exact one."""
_DEFECT_MARGIN = 1.0
"""How far past sure, in log-odds, a repeat is called a defect."""
_DOUBT_MARGIN = 4.4
"""How far short of sure, in log-odds, a pair may fall and still be shown to a model."""


def related(pairs: Signals) -> Array:
    """Whether a line and a site share more than a keyword or a bracket."""
    result: Array = pairs["mistake mass"] + pairs["setting mass"] + pairs["variables"] / 2 > 0.7
    return result


def _edit_applies(pairs: Signals) -> Array:
    result: Array = (pairs["applies"] > 0) & (pairs["fixed"] < _FIXED) & ~pairs["guard"]
    return result


def admissible(pairs: Signals) -> Array:
    """The pairs that `SURE` may decide. Deletions and settings are too often routine."""
    result: Array = _edit_applies(pairs) & ~pairs["deleted"] & ~pairs["settings"]
    return result


def cold_start(pairs: Signals) -> Array:
    """Cold-start rule: a small fix removed rare code, and this line adds it again.

    It needs no statistics, so it also holds in a memory of one fix.
    """
    sites = np.rint(np.expm1(pairs["sites"]))
    titled_fix = pairs["fix"] == 1
    deliberate = titled_fix | (pairs["mistake named"] > 0)
    small = np.where(deliberate, sites <= 5, (sites <= 3) & (pairs["fix"] >= 0))

    one_name, two_names = pairs["run"] >= NAME, pairs["run"] >= 2 * NAME
    nearly_whole = (pairs["mistake"] >= 0.7) | (pairs["alike"] >= 0.8)
    similar = (pairs["mistake"] >= 0.4) & (two_names | (one_name & nearly_whole))
    similar &= ~pairs["deleted"] | ((sites == 1) & two_names)
    exact = deliberate & (sites <= 3) & (pairs["mistake"] > 0.9)
    exact &= (pairs["local"] == 0) & ~pairs["deleted"]

    # Multiple comparisons: any added line may resemble any change since, so the more there are of
    # both, the better the likeness must be.
    chances = np.expm1(pairs["probe"]) * (pairs["age"] + 10)
    no_accident = np.where(exact, chances <= _MANY_CHANCES, small & (chances <= _FEW_CHANCES))
    no_accident &= titled_fix | ~pairs["settings"]
    result: Array = _edit_applies(pairs) & pairs["scarce"] & similar & no_accident
    return result


def sure(pairs: Signals, weights: Mapping[str, float] = SURE) -> Array:
    result: Array = cold_start(pairs) | (admissible(pairs) & (combine(weights, pairs) > 0))
    return result


def doubtful(pairs: Signals) -> Array:
    result: Array = (combine(SURE, pairs) > -_DOUBT_MARGIN) & (pairs["fixed"] < _FIXED)
    return result


def defect(pairs: Signals) -> Array:
    """Whether a pair is well past sure, outside the tests, and its edit was a deliberate fix."""
    deliberate = (pairs["fix"] > 0) | (pairs["mistake named"] > 0)
    clear = cold_start(pairs) | (combine(SURE, pairs) > _DEFECT_MARGIN)
    result: Array = deliberate & ~pairs["test"] & clear
    return result
