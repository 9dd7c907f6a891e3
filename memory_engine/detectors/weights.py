"""Three logistic regressions. `python -m benchmarks.quality fit` prints their weights."""

from collections.abc import Mapping

import numpy as np

from memory_engine.index.arrays import Array

Signals = dict[str, Array]
"""A table by columns: every array has one item for each candidate."""

HISTORY = {
    "words": 3.48,  # Rare words shared with the whole diff.
    "changed words": 3.45,
    "wrote": 1.75,  # It last wrote the removed lines.
    "path": 1.38,
    "recent": 5.4,
}
"""The log-odds that an earlier change shaped this one."""

LESSON = {
    "fresh": 3.21,  # The mistake has seldom been merged since, and isn't in the removed lines.
    "named": 0.65,  # The earlier change's message names code that the line has.
    "setting mass": 0.67,  # Shared features that the edit kept.
    "variables": 1.01,
    "explained": 0.76,  # The share of the new line that the site has.
    "guard": -1.19,
    "places": 0.87,
    "sites": -0.98,
    "fix": 1.08,
    "test": -1.81,
}
"""The log-odds that a line repeats a site, against the other pairs of its change."""

SURE = {
    "lesson": 0.72,
    "alike": 1.61,
    "run": -0.1,  # `lesson` overrates a long run of shared tokens, which is mostly a copy.
    "nearby": -3.64,  # What the fix brought in stands in the lines around.
    "local": -1.23,
    "lines": -0.75,  # One line of a longer edit says less by itself.
    "old": -0.47,
    "probe": -0.25,  # A larger change has more lines to match by chance.
    "one": -3.62,
}
"""The log-odds that a repeat is real. The bars in `thresholds.py` count from `one`."""


def select(signals: Signals, rows: Array) -> Signals:
    return {name: values[rows] for name, values in signals.items()}


def combine(weights: Mapping[str, float], signals: Mapping[str, Array]) -> Array:
    total: Array = np.sum([weight * signals[name] for name, weight in weights.items()], axis=0)
    return total


def sigmoid(odds: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-odds))
    return result
