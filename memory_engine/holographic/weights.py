"""How the signals add up. `python -m benchmarks.quality fit` prints these tables."""

from collections.abc import Mapping

import numpy as np

from memory_engine.holographic.arrays import Array

Signals = dict[str, Array]

HISTORY = {
    "words": 2.54,  # Rare words shared with the whole diff.
    "changed words": 3.76,
    "changed code": 1.55,  # It wrote rare features of the changed lines.
    "wrote": 1.09,  # It last wrote the removed lines.
    "erased": 1.3,  # It last erased the added lines.
    "path": 1.81,
    "age": -0.66,
    "fix": -0.66,
}
"""The log-odds that an earlier change shaped this one."""

LESSON = {
    "fresh": 2.27,  # The mistake has seldom been merged since, and isn't in the removed lines.
    "purpose": 1.09,  # Removing it is much of what the earlier change did.
    "mistake named": 0.62,  # By that change's message.
    "setting named": 0.57,
    "setting mass": 0.46,  # Shared features that the edit kept.
    "variables": 1.2,
    "explained": 1.04,  # The share of the new line that the site has.
    "fixed": -1.45,
    "guard": -0.96,
    "deleted": -3.2,
    "places": 0.74,
    "sites": -0.77,
    "fix": 0.87,
    "test": -1.45,
}
"""The log-odds that a line repeats a site, against the other pairs of its change."""

SURE = {
    "lesson": 0.55,
    "died out": 0.55,  # The mistake was merged more often before its fix than since.
    "old": -0.75,
    "local": -0.75,
    "lines": -0.36,
    "probe": -0.15,  # A larger change has more lines to match by chance.
    "one": -2.77,
}
"""Above 0, a repeat is sure. The constant is as bold as the limits on alarms allow."""


def combine(weights: Mapping[str, float], signals: Mapping[str, Array]) -> Array:
    total: Array = np.sum([weight * signals[name] for name, weight in weights.items()], axis=0)
    return total


def chance(odds: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-odds))
    return result
