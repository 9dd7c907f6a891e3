"""A store from elsewhere, checked and set aside on disk until it is merged."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import msgspec

from memory_engine.errors import TooLargeError
from memory_engine.store.limits import MAX_SPACES
from memory_engine.store.mending import has_trailer, mended, origin_in
from memory_engine.store.merge import after
from memory_engine.store.records import PROJECT_MARK, URL_MARK, Contents, Mark
from memory_engine.store.spool import Span, Spool, spooling
from memory_engine.store.validation import checked_contents

_PART = msgspec.json.Decoder(Contents)


@dataclass
class StagedSpace:
    name: str
    latest: float = 0.0
    """A time after every write that it holds."""
    items: int = 0
    lessons: int = 0
    """Neither counts tombstones."""
    naming: dict[str, Mark] = field(default_factory=dict)
    spans: list[Span] = field(default_factory=list)

    @property
    def project(self) -> str | None:
        return Contents(marks=tuple(self.naming.values())).project


class Staged:
    """Made by `staging`. `check` is called between parts, and may raise to give up."""

    def __init__(self, spool: Spool, check: Callable[[], None]) -> None:
        self._spool = spool
        self.check = check
        self._spaces: dict[str, StagedSpace] = {}

    @property
    def spaces(self) -> list[StagedSpace]:
        return list(self._spaces.values())

    def add(self, unchecked: Contents) -> None:
        self.check()
        part = checked_contents(unchecked)
        space = self._spaces.setdefault(part.space, StagedSpace(part.space))
        if len(self._spaces) > MAX_SPACES:
            raise TooLargeError(f"The store is over the limit of {MAX_SPACES:,} spaces.")
        kinds = [record.glyph.kind for record in part.records if not record.glyph.forgotten]
        space.items += len(kinds)
        space.lessons += kinds.count("lesson")
        space.latest = after(space.latest, *part.records, *part.files)
        for mark in part.marks:
            if mark.key in (PROJECT_MARK, URL_MARK) and isinstance(mark.value, str):
                space.naming[mark.key] = mark
        space.spans.append(self._spool.add(pack_part(part)))

    def parts(self, space: StagedSpace) -> Iterator[Contents]:
        for span in space.spans:
            yield _linked(unpack_part(self._spool.read(span)), space)

    def clear(self) -> None:
        """Give its room back."""
        self._spool.clear()


@contextmanager
def staging(
    parts: Iterable[Contents], check: Callable[[], None] = lambda: None
) -> Iterator[Staged]:
    """Reads them all first, so that a fault in the last is found before the first is used."""
    with spooling() as spool:
        staged = Staged(spool, check)
        for part in parts:
            staged.add(part)
        yield staged


def pack_part(part: Contents) -> bytes:
    return zlib.compress(msgspec.json.encode(part), 1)


def unpack_part(packed: bytes) -> Contents:
    return _PART.decode(zlib.decompress(packed))


def _linked(part: Contents, space: StagedSpace) -> Contents:
    """By its own address, since an upload's marks are dropped and its new space may have none."""
    origin, records = origin_in(space.naming.values()), []
    for record in part.records:
        linked = mended(record, origin) if has_trailer(record) else record
        records.append(linked if linked.glyph.url else record)
    return replace(part, records=tuple(records))
