"""What the siblings of a project have to say about a change to it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from memory_engine.detectors import repeats
from memory_engine.detectors.interface import MemoryView, ReadFile, Usage
from memory_engine.detectors.probe import Probe
from memory_engine.digests import Digest
from memory_engine.glyph import Glyph, Match, Precedent, Recollection
from memory_engine.holographic.substrate import Substrate
from memory_engine.index.arrays import Array
from memory_engine.sharing.siblings import Sibling
from memory_engine.sharing.sweeping import nearest
from memory_engine.store.rows import entries_across
from memory_engine.substrate_cache import SubstrateCache

MAX_CHANGES = 200
"""How many of the nearest are indexed."""
MAX_CHECKED = 3
"""Projects whose whole memory one review loads, to check what it would cite from them."""


class SharedFixes:
    """For one review."""

    def __init__(
        self, siblings: Sequence[Sibling], engine: sa.Engine, cache: SubstrateCache
    ) -> None:
        self._engine, self._cache = engine, cache
        revisions = cache.revisions([sibling.space for sibling in siblings])
        self._siblings = [sibling for sibling in siblings if sibling.space in revisions]
        self._digests = [
            cache.digests.of(each.space, revisions[each.space]) for each in self._siblings
        ]

    def rules(self, own: Sequence[Substrate]) -> list[Glyph]:
        """Less those that the project has itself, in any state."""
        found: dict[str, Glyph] = {}
        for sibling, digest in zip(self._siblings, self._digests, strict=True):
            for rule in digest.rules:
                if rule.id not in found and not any(rule.id in each.rows for each in own):
                    found[rule.id] = sibling.as_seen_from_outside(rule)
        return list(found.values())

    def suspects(self, probe: Probe, own: MemoryView, read_file: ReadFile | None) -> Recollection:
        """Its sure matches have yet to be `checked`."""
        origins = self._nearest(probe, own) if self._siblings else {}
        entries = entries_across(self._engine, [(s.space, i) for i, (s, _) in origins.items()])

        def load(ids: Sequence[str]) -> dict[str, Glyph]:
            return {
                i: g for i in ids for g in self._cache.glyphs(origins[i][0].space, [i]).values()
            }

        substrate = Substrate("", load)
        substrate.update(entries)
        return repeats.detect(probe, _PickedView(substrate, origins, own), read_file)

    def checked(self, found: Recollection, probe: Probe, now: float) -> Recollection:
        """A match stays sure if the fix's own project, with all its history, is sure too.

        Call it with no substrate in use, or two reviews could each wait for the other's.
        """
        spaces = dict.fromkeys(match.precedents[0].space for match in found.matches if match.sure)
        upheld = set()
        for space in list(spaces)[:MAX_CHECKED]:
            with self._cache.substrate(space, for_review=True) as substrate:
                theirs = repeats.detect(probe, MemoryView([substrate], None, 0, now), None).matches
            upheld |= {(m.path, m.line, p.id) for m in theirs if m.sure for p in m.precedents}

        def judged(match: Match) -> Match:
            is_upheld = (match.path, match.line, match.precedents[0].id) in upheld
            return match if is_upheld else replace(match, sure=False, grave=False)

        return replace(found, matches=tuple(map(judged, found.matches)))

    def _nearest(self, probe: Probe, own: MemoryView) -> dict[str, tuple[Sibling, Digest]]:
        origins: dict[str, tuple[Sibling, Digest]] = {}
        for place, change in nearest(probe, own.changes, self._digests):
            digest = self._digests[place]
            glyph_id = digest.ids[change]
            is_muted = glyph_id in digest.muted or glyph_id in own.project.tally.causes
            # A fork has the commits of its origin.
            if not (is_muted or glyph_id in own.project.rows or glyph_id == probe.change.commit):
                origins.setdefault(glyph_id, (self._siblings[place], digest))
            if len(origins) == MAX_CHANGES:
                break
        return origins


class _PickedView(MemoryView):
    """A few changes of other projects. The reviewed project's history says what is rare."""

    max_aligned = 20

    def __init__(
        self, substrate: Substrate, origins: dict[str, tuple[Sibling, Digest]], own: MemoryView
    ) -> None:
        super().__init__([substrate], None, own.top_k, own.now, candidates=own.candidates)
        self._origins = origins
        histories = (origins[substrate.ids[row]][1].changes for row in self._rows)
        later = [
            h["is_fix"][h["created"] > at] for h, at in zip(histories, self.created, strict=True)
        ]
        self.age = np.array(list(map(len, later)), np.int32)
        self._fixes_since = np.array(list(map(np.count_nonzero, later)), np.int32)
        merged_since = len(own.created) - np.sort(own.created).searchsorted(self.created)
        self.usage = Usage(own.changes, own.age, merged_since)

    def fixes_since(self, changes: Array) -> Array:
        result: Array = self._fixes_since[changes]
        return result

    def precedent(self, glyph: Glyph, score: float) -> Precedent:
        sibling, _ = self._origins[glyph.id]
        return Precedent.of(sibling.as_seen_from_outside(glyph), score, sibling.space)
