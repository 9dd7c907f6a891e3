"""A hook on every write and on every way to a space, for a caller who may not do everything."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from memory_engine.glyph import Glyph, Outcome
from memory_engine.store.records import Record

if TYPE_CHECKING:
    from memory_engine.store.rows import Rows


class Guard:
    """This one allows everything. A subclass refuses by raising, which undoes the transaction."""

    def sees(self, space: str) -> bool:
        """Whether lists and searches include the space."""
        return True

    def check_read(self, space: str) -> None:
        """Before a space is handed out."""

    def check_write(self, space: str) -> None:
        """Before any write."""

    def check_marks(self, space: str) -> None:
        """Before a write of marks."""

    def records(self, rows: "Rows", old: Mapping[str, Record], new: list[Record]) -> list[Record]:
        """What to write, of the records that a merge would change."""
        return new

    def outcomes(
        self, rows: "Rows", old: Mapping[str, Outcome], new: list[Outcome]
    ) -> list[Outcome]:
        """What to write, of the outcomes that a merge would change."""
        return new

    def may_overrule(self, space: str, glyph: Glyph) -> bool:
        """For a caller that makes several writes, and wants to know before the first."""
        return True

    def for_teaching(self) -> "Guard":
        """For a caller that asks `may_overrule` itself, and may add to a lesson that is known."""
        return self


OPEN = Guard()
