"""Holds every write to the caller's rights, whichever route, page, tool or upload makes it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import msgspec

from app.access.errors import ForbiddenError
from app.access.rights import Level, Rights
from app.learner.lessons import ProtectedError
from memory_engine import Glyph, Outcome
from memory_engine.glyph import SCANNED, is_protected
from memory_engine.store.guard import Guard
from memory_engine.store.merge import after
from memory_engine.store.records import SHARED, Record
from memory_engine.store.rows import Rows

PassedOver = defaultdict[str, set[str]]
"""The keys of glyphs and outcomes, by space."""

_NEEDS_MAINTAINER = "needs a Maintainer, or whoever taught the lesson"


@dataclass(frozen=True)
class RightsGuard(Guard):
    rights: Rights
    is_teaching: bool = False
    passed_over: PassedOver | None = None
    """For an upload: a change that the caller may not make is noted here, and the rest go on."""

    def sees(self, space: str) -> bool:
        return self.rights.level(space) >= Level.REPORTER

    def check_read(self, space: str) -> None:
        if not self.sees(space):
            raise self.rights.unknown(space)

    def check_write(self, space: str) -> None:
        self.check_read(space)
        self.rights.require(Level.DEVELOPER, space)

    def check_marks(self, space: str) -> None:
        """They hold the reviews that wait, and the decay of a whole space."""
        if not self.is_teaching:  # That only notes which lessons a model has read.
            self.rights.require(Level.MAINTAINER, space)

    def may_overrule(self, space: str, glyph: Glyph) -> bool:
        level = self.rights.level(space)
        if level == Level.DEVELOPER:
            return not is_protected(glyph) or self._has_taught(glyph)
        return level > Level.DEVELOPER

    def for_teaching(self) -> Guard:
        return replace(self, is_teaching=True)

    def records(self, rows: Rows, old: Mapping[str, Record], new: list[Record]) -> list[Record]:
        governs = self._governs(rows)
        above = {} if governs else _held_above(rows, [record.glyph.id for record in new])
        allowed = []
        for record in new:
            was = _kept(old.get(record.glyph.id))
            record = self._with_teacher(record, was, governs)
            if governs or self.is_teaching:
                allowed.append(record)
            elif refusal := self._why_not(rows, was, record.glyph, above.get(record.glyph.id)):
                # Only the time of a write or of a use differs, which is no news to report.
                is_news = not was or msgspec.structs.replace(record.glyph, used=was.used) != was
                if is_news:
                    self._refuse(rows, record.glyph.id, refusal)
            else:
                allowed.append(record)
        return allowed

    def outcomes(self, rows: Rows, old: Mapping[str, Outcome], new: list[Outcome]) -> list[Outcome]:
        if self._governs(rows):
            return new
        allowed = []
        for outcome in new:
            was = old.get(outcome.finding)
            # One of format 1 has no scope, and may mute for the project too.
            turns_off = outcome.verdict == "dismissed" and outcome.scope != "local"
            wide = [outcome] if turns_off else []
            if was and _is_never(was):
                wide.append(was)
            if all(self._may_turn_off(rows, each.glyphs) for each in wide):
                allowed.append(outcome)
            else:
                refusal = f"Turning advice off for the project, or on again, {_NEEDS_MAINTAINER}."
                self._refuse(rows, outcome.finding, ForbiddenError(refusal))
        return allowed

    def _why_not(
        self, rows: Rows, old: Glyph | None, new: Glyph, above: Glyph | None
    ) -> Exception | None:
        """What stops a Developer from making this change."""
        if old and not self.may_overrule(rows.space, old) and not _is_rescan(old, new):
            return ProtectedError(old)
        if new.forgotten:
            return None
        if above:  # A project's copy takes the place of the one above it.
            return ForbiddenError("Changing a copy of a lesson from above needs a Maintainer.")
        is_own = self._has_taught(old or new)
        if new.pinned and not (old and old.pinned) and not is_own:
            return ForbiddenError(f"Pinning {_NEEDS_MAINTAINER}.")
        if new.state == "muted" and not is_own:
            return ForbiddenError(f"Muting {_NEEDS_MAINTAINER}.")
        # Whoever confirms a lesson becomes its teacher, and could then lift that silence.
        if old and not is_own and self._has_taught(new) and _is_turned_off(rows, new.id):
            return ForbiddenError(
                "A Maintainer turned that lesson off, so only one can confirm it."
            )
        return None

    def _with_teacher(self, record: Record, old: Glyph | None, governs: bool) -> Record:
        """Whoever first makes a lesson active is its teacher, whatever an upload claims."""
        glyph = record.glyph
        if glyph.kind != "lesson" or glyph.forgotten or not self.rights.user:
            return record
        if governs and glyph.teacher:
            return record
        teacher = old.teacher if old else ""
        if is_protected(glyph) and not (old and is_protected(old)):
            teacher = str(self.rights.user)
        if teacher == glyph.teacher:
            return record
        stamps = record.stamps | {"teacher": after(0, record)}
        return Record(msgspec.structs.replace(glyph, teacher=teacher), stamps)

    def _may_turn_off(self, rows: Rows, cited: tuple[str, ...]) -> bool:
        known = list(filter(None, map(_kept, rows.records(cited).values())))
        if len(known) < len(set(cited)) or _held_above(rows, list(cited)):
            return False
        protected = list(filter(is_protected, known))
        return bool(protected) and all(map(self._has_taught, protected))

    def _governs(self, rows: Rows) -> bool:
        return self.rights.level(rows.space) >= Level.MAINTAINER

    def _has_taught(self, glyph: Glyph) -> bool:
        return glyph.kind == "lesson" and glyph.teacher == str(self.rights.user)

    def _refuse(self, rows: Rows, key: str, refusal: Exception) -> None:
        if self.passed_over is None:
            raise refusal
        self.passed_over[rows.space].add(key)


def _kept(record: Record | None) -> Glyph | None:
    return record.glyph if record and not record.glyph.forgotten else None


def _is_rescan(old: Glyph, new: Glyph) -> bool:
    """Pinned code still follows its file."""
    standing = ("kind", "pinned", "retired", "forgotten")
    return old.kind in SCANNED and all(getattr(old, n) == getattr(new, n) for n in standing)


def _is_never(outcome: Outcome) -> bool:
    return outcome.verdict == "dismissed" and outcome.scope == "project"


def _is_turned_off(rows: Rows, glyph_id: str) -> bool:
    return any(_is_never(each) and glyph_id in each.glyphs for each in rows.outcomes.since())


def _held_above(rows: Rows, ids: list[str]) -> dict[str, Glyph]:
    found: dict[str, Glyph] = {}
    for space in (*rows.groups(), SHARED):
        records = Rows(rows.connection, space).records(ids).values()
        found |= {glyph.id: glyph for glyph in map(_kept, records) if glyph}
    return found
