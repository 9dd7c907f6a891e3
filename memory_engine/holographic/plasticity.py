"""Retirement: a change that is taken back is no longer a precedent."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from memory_engine.glyph import Glyph
from memory_engine.holographic import terms
from memory_engine.holographic.encoder import signature
from memory_engine.holographic.intent import reverted_commits
from memory_engine.holographic.substrate import Substrate

Signed = dict[str, dict[str, float]]
"""For each signature, the changes that have it and when they landed."""


def signatures(glyph: Glyph) -> tuple[str, str] | None:
    """What stands for a change's lines, and for those of its exact reverse, if the two differ."""
    added, removed = signature(glyph.footprint) if glyph.footprint else (0, 0)
    return (f"{added:x}-{removed:x}", f"{removed:x}-{added:x}") if added != removed else None


def reverted(landing: Sequence[Glyph], signed: Signed) -> dict[str, Glyph]:
    """The commits that new changes name as reverted or exactly turn round, each with its revert.

    The new changes join `signed` in turn, so the result is the same as for one at a time.
    """
    found: dict[str, Glyph] = {}
    for glyph in landing:
        targets = reverted_commits(glyph.reason)
        if pair := signatures(glyph):
            own, reverse = pair
            targets += [i for i, time in signed.get(reverse, {}).items() if time <= glyph.created]
            signed.setdefault(own, {})[glyph.id] = glyph.created
        found = dict.fromkeys(targets, glyph) | found
    return found


def reversals(substrate: Substrate, landing: Sequence[Glyph]) -> dict[str, Glyph]:
    """The ids that some new change glyphs retire, each with the change that retires it.

    A change retires the one that it names as reverted or whose lines it exactly turns round,
    and the lessons drawn from that one. The result is the same as for one glyph at a time.
    """
    retired: dict[str, Glyph] = {}
    batch: dict[tuple[int, int], list[str]] = defaultdict(list)
    seen: set[str] = set()
    for glyph in landing:
        added, removed = signature(glyph.footprint) if glyph.footprint else (0, 0)
        targets = reverted_commits(glyph.reason)
        if added != removed:
            targets += substrate.signed((removed, added), glyph.created) + batch[removed, added]
        batch[added, removed].append(glyph.id)
        for target in targets:
            known = [target] if target in seen or substrate.is_active(target) else []
            for glyph_id in known + _lessons_from(substrate, target):
                retired.setdefault(glyph_id, glyph)
        seen.add(glyph.id)
    return retired


def _lessons_from(substrate: Substrate, commit: str) -> list[str]:
    rows = substrate.terms.find(np.array([terms.cue(commit)], np.uint32)).row
    return [
        glyph.id
        for glyph in substrate.glyphs(rows).values()
        if glyph.commit == commit and not glyph.retired and not glyph.pinned
    ]
