"""How the signals add up. `python -m benchmarks.quality fit` prints these tables."""

from collections.abc import Mapping

import numpy as np

from memory_engine.holographic.arrays import Array

Signals = dict[str, Array]

HISTORY = {
    "words": 2.0,
    "changed words": 3.6,
    "changed code": 1.8,
    "wrote": 0.8,
    "erased": 1.0,
    "path": 1.2,
    "age": -0.55,
    "fix": -0.7,
}
LESSON = {
    "purpose": 1.0,
    "erased": 0.9,
    "setting mass": 0.5,
    "unused": 2.5,
    "mistake": 1.0,
    "lines": -0.7,
    "deleted": -2.0,
    "mistake named": 0.25,
    "test": -0.7,
    "variables": 0.3,
    "mistake lacking": -1.3,
    "guard": -1.2,
    "sites": -0.6,
    "places": 0.5,
    "explained": 1.1,
    "setting named": 0.2,
    "fixed": -2.0,
    "fix": 0.3,
    "age": -0.15,
    "words": 0.5,
}
SURE = {
    "lesson": 0.83,
    "purpose": 2.0,
    "fix": 0.4,
    "fixed": -1.5,
    "age": -0.4,
    "died out": 0.5,
    "probe": -0.26,
    "one": -4.0,
}


def combine(weights: Mapping[str, float], signals: Mapping[str, Array]) -> Array:
    total: Array = np.sum([weight * signals[name] for name, weight in weights.items()], axis=0)
    return total


def chance(odds: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-odds))
    return result
