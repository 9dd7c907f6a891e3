"""Detects added lines that repeat a mistake which an earlier change fixed.

1. `shortlist` pairs each added line with the nearest sites: the lines that past changes edited.
2. `signals` describes each pair, and the `LESSON` model ranks them.
3. `alignment` checks the best pairs token by token.
4. `thresholds` decides which are sure, and which are only worth a look.
"""

from memory_engine.detectors.repeats.detector import detect

__all__ = ["detect"]
