"""One project's memory: everything that can be taught to it or asked of it."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import islice
from typing import Any, Literal

import sqlalchemy as sa
from msgspec.structs import replace

from memory_engine.code.change import Change
from memory_engine.code.secrets import redact_change
from memory_engine.detectors.breaks import files_to_read
from memory_engine.detectors.examine import examine, guarded
from memory_engine.detectors.interface import MemoryView
from memory_engine.detectors.probe import Probe
from memory_engine.errors import ConflictError, PrecedentError
from memory_engine.glyph import (
    SCANNED,
    Glyph,
    Kind,
    Link,
    Outcome,
    Precedent,
    Recollection,
    Rule,
    Severity,
    State,
)
from memory_engine.holographic.associations import Neighbour
from memory_engine.holographic.muting import is_muted
from memory_engine.holographic.plasticity import Standing
from memory_engine.marks import Marked, read_rows, write_rows
from memory_engine.search.recall import recall
from memory_engine.search.references import as_reference, referred_to
from memory_engine.sharing.fixes import SharedFixes
from memory_engine.sharing.siblings import Sibling
from memory_engine.store import writes
from memory_engine.store.guard import Guard
from memory_engine.store.merge import after, merge, replacing, tombstone
from memory_engine.store.records import (
    DECAY_MARK,
    GROUPS_MARK,
    SHARED,
    Contents,
    Merged,
    Record,
    groups_in,
    holds_only_lessons,
)
from memory_engine.store.rows import BATCH, reading
from memory_engine.store.validation import checked_outcome, key
from memory_engine.substrate_cache import SubstrateCache, is_rate

_CHANGES_PER_WRITE = 100


class Space(Marked):
    """Made by `Memory.space`. What it is taught is validated and redacted on the way in."""

    def __init__(
        self, name: str, engine: sa.Engine, substrates: SubstrateCache, clock: Callable[[], float]
    ) -> None:
        super().__init__(name, engine, clock)
        self._substrates = substrates
        self._siblings: Sequence[Sibling] = ()

    # Teaching

    def learn(
        self,
        text: str,
        *,
        reason: str = "",
        source: str = "",
        path: str | None = None,
        bad: str = "",
        good: str = "",
        url: str | None = None,
        commit: str | None = None,
        links: Sequence[Link] = (),
        at: float | None = None,
        more_bad: Sequence[str] = (),
        more_good: Sequence[str] = (),
        language: str = "",
        severity: Severity = "major",
        rule: Rule | None = None,
        state: State = "active",
    ) -> Glyph:
        """Add a lesson, or bring it back if it was retired or forgotten.

        One that has been edited since it had these words keeps the edit.
        With `at`, the lesson counts as taught then: whatever was done to it later stands.
        """
        draft = Glyph("draft", "lesson", text, "", reason, source, url, commit, path or None)
        draft = replace(draft, bad=bad, good=good, links=tuple(links), language=language)
        draft = replace(draft, more_bad=tuple(more_bad), more_good=tuple(more_good))
        return learn_lesson(self, replace(draft, severity=severity, rule=rule, state=state), at)

    def learn_changes(self, changes: Iterable[Change]) -> Merged:
        """Learn changes that have landed, oldest first, and retire what they reverse."""
        return learn_records(self, map(writes.change_record, changes))

    def edit(self, glyph_id: str, **fields: Any) -> Glyph:
        """Change fields of a glyph, such as `text`, `pinned` or `retired`."""
        return self._edit(glyph_id, lambda _: fields)

    def relate(self, glyph_id: str, label: str, target: str) -> Glyph:
        link = Link(label, target)
        return self._edit(glyph_id, lambda g: {"links": tuple(dict.fromkeys((*g.links, link)))})

    def forget(self, glyph_ids: Iterable[str]) -> int:
        """Erase glyphs and what quotes them, and count them. No older store brings them back."""
        with write_rows(self) as rows:
            kept = [r for r in rows.records(glyph_ids).values() if not r.glyph.forgotten]
            gone = tuple(tombstone(r.glyph, after(self.clock(), r)) for r in kept)
            return merge(rows, Contents(records=gone)).erased

    def use(self, glyph_ids: Iterable[str]) -> None:
        """Note that glyphs were of use, which keeps them from fading."""
        now = self.clock()
        with write_rows(self) as rows:
            found = (record.glyph for record in rows.records(glyph_ids).values())
            used = (Glyph(glyph.id, glyph.kind, used=now) for glyph in found if not glyph.forgotten)
            merge(rows, Contents(records=tuple(Record.written(glyph, now) for glyph in used)))

    def decay(self, rate: float) -> None:
        """Let every unpinned glyph fade by this share at once, until it is next used."""
        if not is_rate(rate):
            raise PrecedentError("A rate of decay is above 0 and at most 1.")
        self.set_mark(f"{DECAY_MARK}{self.clock()!r}", rate)

    def record(self, outcomes: Iterable[Outcome]) -> None:
        """Keep what became of findings. Saying the same again changes nothing."""
        given = [checked_outcome(outcome) for outcome in outcomes]
        with write_rows(self) as rows:
            old = rows.outcomes.get(outcome.finding for outcome in given)
            news = []
            for outcome in given:
                if not (was := old.get(outcome.finding)):
                    news.append(outcome)
                elif replace(was, at=outcome.at, replaced=outcome.replaced) != outcome:
                    news.append(replace(outcome, replaced=was.replaced))
            merge(rows, Contents(outcomes=tuple(news)))

    def merge(self, contents: Contents, *, replace: bool = False) -> Merged:
        """Join another store's space into this one, all or nothing."""
        offered = len(contents.records)
        if holds_only_lessons(self.name):
            lessons = contents.only_lessons().records
            contents = Contents(self.name, lessons, (), contents.outcomes, contents.marks)
        refused = Merged(skipped=offered - len(contents.records))
        with write_rows(self) as rows:
            if replace:
                contents = replacing(rows.contents(), contents, self.clock())
            return refused + merge(rows, contents, encoded=offered <= BATCH)

    # Asking

    def recall(
        self, query: str, top_k: int = 10, kinds: Collection[Kind] = (), *, thorough: bool = False
    ) -> list[Precedent]:
        """What best answers a question, an id, an error or code, here or in a space above.

        `thorough` is slower: it marks weak matches, and tries any statement as an exact string.
        """
        with self._substrates.layers(self.name) as substrates:
            return recall(substrates, query, top_k, kinds, self.clock(), thorough)

    def examine(
        self,
        change: Change,
        top_k: int = 10,
        *,
        read_file: Callable[[str], str | None] | None = None,
        lessons: Sequence[Glyph] = (),
        candidates: int = 0,
    ) -> Recollection:
        """The lessons, history and matches of a change.

        `read_file` gives a changed file whole, as the change leaves it, or None.
        `lessons` count as this space's own for this one change, and are not stored.
        `candidates` asks for up to that many looser matches for each stretch of a changed file.
        """
        probe = Probe(redact_change(change))
        layers = partial(self._substrates.layers, self.name, for_review=True)
        shared = SharedFixes(self._siblings, self._engine, self._substrates)
        with layers() as substrates:
            known = [lesson for each in substrates for lesson in each.lessons().values()]
            borrowed = shared.rules(substrates)
        view = partial(
            MemoryView,
            reviewed=change.commit,
            top_k=top_k,
            guests=lessons,
            candidates=candidates,
            borrowed=borrowed,
        )
        if read_file:
            read_file = guarded(read_file, change)
            # Now, as reading may wait on a network, and other reviews wait for the substrates.
            for path in files_to_read([*known, *lessons, *borrowed], change):
                read_file(path)
        theirs = None
        if self._siblings:
            with layers() as substrates:
                suspects = shared.suspects(probe, view(substrates, now=self.clock()), read_file)
            theirs = shared.checked(suspects, probe, self.clock())
        with layers() as substrates:
            return examine(probe, view(substrates, now=self.clock()), read_file, theirs)

    def get(self, glyph_id: str) -> Glyph | None:
        """A glyph of this space, its groups or the shared one, unless it is forgotten."""
        for space in layer_names(self):
            with reading(self._engine, space) as rows:
                record = rows.records([glyph_id]).get(glyph_id)
            if record and not record.glyph.forgotten:
                return record.glyph
        for sibling in self._siblings:
            glyph = self._substrates.glyphs(sibling.space, [glyph_id]).get(glyph_id)
            if glyph and not glyph.forgotten and glyph.kind not in SCANNED:
                return sibling.as_seen_from_outside(glyph)
        return None

    def find(self, prefix: str) -> Glyph:
        """A glyph by its id, a start of it that no other has, or a merge request such as `!12`."""
        with read_rows(self) as rows:
            ids = rows.ids(prefix=key(prefix, "search for an id"), limit=4)
        if glyph := self.get(prefix) or (self.get(ids[0]) if len(ids) == 1 else None):
            return glyph
        if ids:
            raise PrecedentError(f"Several ids start with `{prefix}`: {', '.join(ids)}.")
        landed = changes_named(self, prefix)
        if len(landed) > 1:
            commits = ", ".join(change.id[:10] for change in landed)
            raise PrecedentError(f"`{prefix}` landed as several commits. Name one: {commits}.")
        if landed:
            return landed[0]
        raise self._missing(prefix)

    def glyphs(
        self,
        *,
        kinds: Collection[Kind] = (),
        path: str | None = None,
        only: Literal["pinned", "retired"] | None = None,
        order: Literal["recent", "strongest"] = "recent",
        offset: int = 0,
        limit: int | None = None,
    ) -> list[Glyph]:
        """A page of this space's glyphs. Only `recent` includes the retired."""
        with read_rows(self) as rows:
            if order == "recent":
                ids = rows.ids(kinds, path, only=only, offset=offset, limit=limit)
            else:
                with self._substrates.substrate(self.name) as substrate:
                    ids = substrate.strongest(self.clock(), kinds)
                if only or path is not None:
                    ids = list(filter(set(rows.ids(kinds, path, only=only)).__contains__, ids))
                ids = ids[offset:][:limit]
            records = rows.records(ids)
        return [records[glyph_id].glyph for glyph_id in ids]

    def known(self, glyph_ids: Iterable[str]) -> set[str]:
        """Those that were ever learned here, even if since forgotten."""
        with read_rows(self) as rows:
            return rows.known(glyph_ids)

    def counts(self) -> dict[Kind, int]:
        with read_rows(self) as rows:
            return rows.counts()

    def outcomes(self, prefix: str = "") -> list[Outcome]:
        """Of every finding, or of those whose key starts with `prefix`."""
        with read_rows(self) as rows:
            found = rows.outcomes.where(rows.outcomes.key.startswith(prefix, autoescape=True))
        kept = (each for each in found if each.finding.startswith(prefix) and not each.removed)
        return [replace(outcome, replaced=0.0) for outcome in kept]

    def standing(self, glyph_id: str) -> Standing:
        with self._substrates.layers(self.name) as substrates:
            standing = substrates[0].standing(glyph_id, self.clock())
            return dataclasses.replace(standing, muted=is_muted(substrates, glyph_id))

    def faded(self) -> list[str]:
        with self._substrates.substrate(self.name) as substrate:
            return substrate.faded(self.clock())

    def neighbours(
        self,
        glyph_id: str,
        label: str | None = None,
        direction: Literal["out", "in", "both"] = "both",
    ) -> list[Neighbour]:
        with self._substrates.substrate(self.name) as substrate:
            return substrate.neighbours(glyph_id, label, direction)

    def revision(self) -> int:
        """Grows with every write that changes something, by any process."""
        with read_rows(self) as rows:
            return rows.revision()

    def contents(self) -> Contents:
        """Everything, for another space to `merge`."""
        with read_rows(self) as rows:
            return rows.contents()

    def _edit(self, glyph_id: str, fields: Callable[[Glyph], dict[str, Any]]) -> Glyph:
        with write_rows(self) as rows:
            old = rows.records([glyph_id]).get(glyph_id)
            if not old or old.glyph.forgotten:
                raise self._missing(glyph_id)
            record = writes.edited(old, fields(old.glyph), after(self.clock(), old))
            merge(rows, Contents(records=(record,)))
            return record.glyph

    def _missing(self, glyph_id: str) -> PrecedentError:
        return PrecedentError(f"The space `{self.name}` has no item `{glyph_id}`.")


def with_guard(space: Space, guard: Guard) -> Space:
    """The same space. The guard also holds for the spaces that are reached through it."""
    guarded_space = copy(space)
    guarded_space._guard = guard
    return guarded_space


def guard_of(space: Space) -> Guard:
    return space._guard


def layer_names(space: Space) -> Iterator[str]:
    yield space.name
    yield from groups_in(space.mark(GROUPS_MARK))
    yield SHARED


def learn_lesson(space: Space, draft: Glyph, at: float | None) -> Glyph:
    """`Space.learn`, for a lesson that is already a glyph."""
    glyph = writes.lesson(draft)
    with write_rows(space) as rows:
        old = rows.records([glyph.id]).get(glyph.id)
        at = at or after(space.clock(), old)
        if old and writes.was_reworded(old.glyph):
            glyph = Glyph(glyph.id, "lesson")
        glyph = replace(glyph, created=(old and old.glyph.created) or at)
        record = Record.written(glyph, at, ("forgotten", "retired"))
        merge(rows, Contents(records=(record,)))
        return rows.records([glyph.id])[glyph.id].glyph


def edit_as_seen(space: Space, seen: Glyph, fields: dict[str, Any]) -> Glyph:
    """`Space.edit` as a compare-and-swap: the fields must still be as they were seen."""

    def if_unchanged(stored: Glyph) -> dict[str, Any]:
        if any(getattr(stored, name) != getattr(seen, name) for name in fields):
            raise ConflictError(f"Someone else has just changed {seen.id}.")
        return fields

    return space._edit(seen.id, if_unchanged)


def learn_records(space: Space, changes: Iterable[Record]) -> Merged:
    """`Space.learn_changes`, for changes that have already been made into records."""
    refuse_if_shared(space)
    total, rest = Merged(), iter(changes)
    while records := tuple(islice(rest, _CHANGES_PER_WRITE)):
        with write_rows(space) as rows:
            records = writes.in_order(records, rows.change_times(r.glyph.created for r in records))
            total += merge(rows, Contents(records=records))
            retired = writes.retirements(rows, [record.glyph for record in records])
            merge(rows, Contents(records=retired))
    return total


def changes_named(space: Space, name: str) -> list[Glyph]:
    """What a merge request or a commit landed as, oldest first and with the retired."""
    if not (reference := as_reference(name)):
        return []
    with space._substrates.substrate(space.name) as substrate:
        changes = [g for g in referred_to(substrate, reference).values() if g.kind == "change"]
    return sorted(changes, key=lambda change: change.created)


def refuse_if_shared(space: Space) -> None:
    if holds_only_lessons(space.name):
        raise PrecedentError(f"The {space.name} space holds only lessons.")
