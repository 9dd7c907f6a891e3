"""How the signals add up."""

from collections.abc import Mapping

import numpy as np

from memory_engine.holographic.arrays import Array

HISTORY = {
    "words": 4.0, "wrote": 1.0, "wrote last": 2.0, "wrote nearby": 1.0, "erased": 1.0,
    "paths": 1.0, "age": -0.5,
}  # fmt: skip
LESSON = {
    "mistake": 2.0, "mistake mass": 1.0, "setting": 1.0, "setting mass": 0.5, "fixed": -3.0,
    "explained": 1.0, "words": 1.0, "age": -0.2, "size": -0.4, "fix": 0.5, "places": 0.3,
}  # fmt: skip


def combine(weights: Mapping[str, float], signals: Mapping[str, Array]) -> Array:
    total: Array = np.sum([weight * signals[name] for name, weight in weights.items()], axis=0)
    return total
