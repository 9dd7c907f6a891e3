"""One project's memory: everything that can be taught to it or asked of it."""

import hashlib
import re
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

from memory_engine.code.change import Change
from memory_engine.code.footprint import footprint
from memory_engine.errors import PrecedentError
from memory_engine.glyph import Glyph, Kind, Link, Outcome, Precedent, Recollection
from memory_engine.holographic.substrate import Substrate
from memory_engine.store.records import Contents, Merged

SHARED = "shared"
LOCAL = "local"


class Space:
    """SIGNATURES ONLY for the next few minutes; the bodies are being written."""

    name: str
    project: str | None  # GitLab path, such as group/shop
    url: str | None  # the project's web address
    clock: Callable[[], float]

    def describe(self, project: str | None, url: str | None) -> None: ...

    # Teaching. Everything is redacted and validated on the way in; repeating a call changes nothing.
    def learn(self, text: str, *, reason: str = "", source: str = "", path: str | None = None, bad: str = "", good: str = "", url: str | None = None, commit: str | None = None, links: Sequence[Link] = ()) -> Glyph: ...
    def learn_changes(self, changes: Iterable[Change]) -> Merged: ...
    def scanned(self) -> dict[str, str]:
        """Path -> content hash of each scanned file."""
    def replace_files(self, files: Mapping[str, tuple[str, Sequence[Glyph]]]) -> Merged:
        """Path -> (content hash, its glyphs). A deleted file is ("", ())."""
    def edit(self, glyph_id: str, **fields: Any) -> Glyph:
        """text=, reason=, path=, bad=, good=, pinned=True, retired="why", links=..."""
    def relate(self, glyph_id: str, label: str, target: str) -> Glyph: ...
    def forget(self, glyph_ids: Iterable[str]) -> int: ...
    def use(self, glyph_ids: Iterable[str]) -> None: ...
    def record(self, outcomes: Iterable[Outcome]) -> None: ...

    # Asking. recall, examine and get also see the shared space.
    def recall(self, query: str, top_k: int = 10, kinds: Collection[Kind] = ()) -> list[Precedent]: ...
    def examine(self, change: Change, top_k: int = 10) -> Recollection: ...
    def get(self, glyph_id: str) -> Glyph | None: ...
    def find(self, prefix: str) -> Glyph:
        """By id or unambiguous start of one, else PrecedentError."""
    def glyphs(self, *, kinds: Collection[Kind] = (), path: str | None = None, order: Literal["recent", "strongest"] = "recent", offset: int = 0, limit: int | None = None) -> list[Glyph]: ...
    def known(self, glyph_ids: Iterable[str]) -> set[str]: ...
    def counts(self) -> dict[Kind, int]: ...
    def outcomes(self) -> list[Outcome]: ...
    def standing(self, glyph_id: str) -> "Standing":
        """strength, raised, accepted, dismissed, muted (holographic/plasticity.py)."""
    def faded(self) -> list[str]: ...
    def neighbours(self, glyph_id: str, label: str | None = None, direction: Literal["out", "in", "both"] = "both") -> "list[Neighbour]": ...

    # Marks: small JSON values (service state) that merge and travel in snapshots with the space.
    def mark(self, key: str) -> Any: ...
    def marks(self, prefix: str) -> dict[str, Any]: ...
    def set_mark(self, key: str, value: Any) -> None:
        """None removes it."""
    def change_mark(self, key: str, change: Callable[[Any], Any]) -> Any:
        """Atomic read-modify-write."""

    # The one merge operation.
    def revision(self) -> int:
        """Grows with each write, by any process."""
    def contents(self) -> Contents: ...
    def merge(self, contents: Contents, *, replace: bool = False) -> Merged:
        """Merged has added, updated, skipped."""
