"""When a repeat is certain enough to be a finding, and when it is only worth a look."""

import numpy as np

from memory_engine.detectors.repeats.alignment import NAME
from memory_engine.detectors.weights import SURE, Signals, combine
from memory_engine.index.arrays import Array

_FIXED = 0.6
"""A line with this share of what the fix added is taken as already correct."""
_FIXED_NEARBY = 0.3
_YOUNG, _YOUNG_IF_EXACT = 10, 30
"""In fixes merged since. The more of them count, the more lines resemble one by chance."""
_TYPICAL_SIZE = 4.0
"""The log of a change's added lines at which odds are taken, so that no push can change them."""
_NEAR_COPY, _SINGLE_EDIT, _CONVENTION = 0.3, 0.8, 1.5
"""The least log-odds of each kind of finding. They were set by reading the findings."""
_APPLIES = 2.0
"""What it adds to a pair's closeness that the earlier edit could be made to the line."""
_NOTABLE, _RUNNER_UP = -0.55, 0.5
"""The least closeness of a change's best pair, and how far behind that bar others may be.

The first is set so that under a quarter of ordinary changes have anything to list.
"""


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


def odds(pairs: Signals) -> Array:
    return combine(SURE, pairs | {"probe": np.full(len(pairs["probe"]), _TYPICAL_SIZE)})


def closeness(pairs: Signals) -> Array:
    result: Array = odds(pairs) + _APPLIES * pairs["applies"]
    return result


def deliberate(pairs: Signals) -> Array:
    """The earlier change's title speaks of a fix, or its message names the code."""
    result: Array = ((pairs["fix"] == 1) | (pairs["mistake named"] > 0)) & ~pairs["chore"]
    return result


def is_convention(pairs: Signals) -> Array:
    """The earlier change made the same edit in several places."""
    result: Array = _count(pairs["places"]) >= 3
    return result


def cold_start(pairs: Signals) -> Array:
    """Cold-start rule: a small, recent change removed rare code, and this line adds it again.

    It needs no statistics, so it also holds in a memory of one fix.
    """
    sites = _count(pairs["sites"]) - 1
    small = np.where(deliberate(pairs), sites <= 5, (sites <= 3) & (pairs["fix"] >= 0))

    one_name, two_names = pairs["run"] >= NAME, pairs["run"] >= 2 * NAME
    nearly_whole = (pairs["mistake"] >= 0.7) | (pairs["alike"] >= 0.8)
    similar = (pairs["mistake"] >= 0.4) & (two_names | (one_name & nearly_whole))
    similar &= ~pairs["deleted"] | ((sites == 1) & two_names)
    exact = deliberate(pairs) & (sites <= 3) & (pairs["mistake"] > 0.9) & (pairs["alike"] >= 0.9)
    exact &= (pairs["local"] == 0) & ~pairs["deleted"]

    loose = small & (_count(pairs["lines"]) <= 2) & (pairs["fixes since"] <= _YOUNG)
    no_accident = loose | (exact & (pairs["fixes since"] <= _YOUNG_IF_EXACT))
    no_accident &= ~pairs["settings"] | ((pairs["fix"] == 1) & (pairs["alike"] >= 0.8))
    result: Array = _edit_applies(pairs) & pairs["scarce"] & similar & no_accident
    return result


def _near_copy(pairs: Signals) -> Array:
    """A one-line edit, which the team has kept to since, and a line that is nearly the old one."""
    kept_to = admissible(pairs) & (_count(pairs["lines"]) == 1) & (pairs["fresh"] > 0.8)
    kept_to &= (pairs["general"] > 0) & (pairs["local"] == 0) & (pairs["alike"] >= 0.6)
    places, likely = _count(pairs["places"]), odds(pairs)

    copied = (pairs["explained"] >= 0.6) & (np.maximum(pairs["alike"], pairs["explained"]) >= 0.9)
    is_single = deliberate(pairs) & (likely > _SINGLE_EDIT)
    copied &= is_single | (is_convention(pairs) & (likely > _NEAR_COPY))
    # Code that a change named and replaced everywhere is unwanted in any line.
    given_up = (pairs["mistake named"] > 0) & (places >= 10) & (likely > _CONVENTION)
    result: Array = kept_to & (copied | given_up)
    return result


def sure(pairs: Signals) -> Array:
    is_new_fix = cold_start(pairs) & deliberate(pairs) & (pairs["general"] > 0)
    certain = is_new_fix | _near_copy(pairs)
    excused = (
        pairs["test"] | pairs["provisional"] | pairs["routine"] | (pairs["nearby"] >= _FIXED_NEARBY)
    )
    result: Array = certain & ~excused
    return result


def notable(pairs: Signals) -> Array:
    """Worth a person's look. One close pair brings the next best with it."""
    unfixed = (pairs["fixed"] < _FIXED) & (pairs["cured"] == 0) & ~pairs["routine"]
    close = np.where(unfixed & ~pairs["settings"], closeness(pairs), -np.inf)
    bar = _NOTABLE - _RUNNER_UP * (close.max(initial=-np.inf) > _NOTABLE)
    result: Array = (close > bar) | (unfixed & cold_start(pairs))
    return result


def _count(logarithm: Array) -> Array:
    result: Array = np.rint(np.exp(logarithm))
    return result
