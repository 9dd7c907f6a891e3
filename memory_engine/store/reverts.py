"""Detects reverts: a change that is taken back is no longer a precedent."""

import struct
from collections.abc import Sequence

from memory_engine.code.intent import reverted_commits
from memory_engine.code.tokens import checksum
from memory_engine.glyph import Glyph

Signed = dict[str, dict[str, float]]
"""For each signature, the changes that have it and when they landed."""


def signatures(glyph: Glyph) -> tuple[str, str] | None:
    """A checksum of a change's lines, and the one that its exact reverse would have.

    None if the two are equal. Stores index the first, so another formula needs a migration.
    """
    if not (footprint := glyph.footprint):
        return None
    added, removed = (_total(footprint.paths, s) for s in (footprint.added, footprint.removed))
    return (f"{added:x}-{removed:x}", f"{removed:x}-{added:x}") if added != removed else None


def _total(paths: Sequence[str], hashes: Sequence[bytes]) -> int:
    sums = (sum(struct.unpack_from(f"<{len(own) // 4}I", own)) for own in hashes)
    return sum(n * (checksum(path) | 1) for path, n in zip(paths, sums, strict=False)) % 2**63


def reverted(merged: Sequence[Glyph], signed: Signed) -> dict[str, Glyph]:
    """The commits that new changes name as reverted or exactly turn round, each with its revert.

    The new changes join `signed` in turn, so the result is the same as for one at a time.
    """
    found: dict[str, Glyph] = {}
    for glyph in merged:
        targets = reverted_commits(glyph.reason)
        if pair := signatures(glyph):
            own, reverse = pair
            targets += [i for i, time in signed.get(reverse, {}).items() if time <= glyph.created]
            signed.setdefault(own, {})[glyph.id] = glyph.created
        found = dict.fromkeys(targets, glyph) | found
    return found
