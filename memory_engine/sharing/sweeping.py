"""Which changes of other projects have sites that resonate with the new lines."""

from collections.abc import Iterator, Sequence

import numpy as np

from memory_engine.code.tokens import checksum
from memory_engine.detectors.probe import Probe
from memory_engine.detectors.repeats.shortlist import new_lines, weights_of
from memory_engine.digests import Digest
from memory_engine.holographic.resonance import superpose, sweep_each
from memory_engine.index.arrays import Array, group_bounds
from memory_engine.index.changes import ChangeIndex
from memory_engine.index.features import Grade, grade_of

_AGREEMENT = 10
"""What full agreement adds to a site's prior."""
_LINES_AT_ONCE = 200


def nearest(
    probe: Probe, usage: ChangeIndex, digests: Sequence[Digest]
) -> Iterator[tuple[int, int]]:
    """Each as the place of its digest and its own place there, best first. Some come again."""
    scores = [np.full(len(digest.sites), -np.inf, np.float32) for digest in digests]
    for language, vectors, rarity in _probes(probe, usage):
        for digest, best in zip(digests, scores, strict=True):
            sites = np.flatnonzero(digest.sites["language"] == language)
            closeness = _AGREEMENT * sweep_each(vectors, digest.vectors[sites]) + rarity
            best[sites] = np.maximum(
                best[sites], closeness.max(axis=1) + digest.sites["prior"][sites]
            )

    score = np.concatenate(scores)
    owner = np.repeat(np.arange(len(digests)), list(map(len, scores)))
    change = np.concatenate([digest.sites["change"] for digest in digests])
    compared = np.flatnonzero(np.isfinite(score))
    for site in compared[np.argsort(-score[compared])]:
        yield int(owner[site]), int(change[site])


def _probes(probe: Probe, usage: ChangeIndex) -> Iterator[tuple[int, Array, Array]]:
    """Blocks of lines in one language: their vectors, and how rare the names in each are."""
    for language, indexes in new_lines(probe).items():
        for start in range(0, len(indexes), _LINES_AT_ONCE):
            lines = np.array(indexes[start : start + _LINES_AT_ONCE])
            line, key = probe.features_of(lines)
            weight = weights_of(usage, key)
            is_named = np.isin(grade_of(key), (Grade.NAME, Grade.PHRASE))
            rarity = np.log1p(np.bincount(line, weight * is_named, len(lines)))
            vectors = superpose(key, 8 * weight, group_bounds(line, len(lines)))
            yield checksum(language), vectors, rarity.astype(np.float32)
