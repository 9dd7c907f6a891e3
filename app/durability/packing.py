"""A space as gzipped JSON Lines, a part at a time: whole, a large one would fill the RAM."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator

from memory_engine import PrecedentError
from memory_engine.store.records import Contents
from memory_engine.store.transfer import read_parts, write_lines


def pack(parts: Iterable[Contents]) -> Iterator[bytes]:
    """As `precedent import` and /sync-memory read it."""
    compressor = zlib.compressobj(level=3, wbits=16 + zlib.MAX_WBITS)
    yield from filter(None, map(compressor.compress, write_lines(parts)))
    yield compressor.flush()


def unpack(packed: bytes) -> Iterator[Contents]:
    try:
        with gzip.open(io.BytesIO(packed), "rt", encoding="utf-8") as lines:
            # The checksum is at the end, and nothing damaged may be given out before it.
            while lines.read(2**20):
                pass
            lines.seek(0)
            yield from read_parts(lines)
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError) as error:
        raise PrecedentError(f"It is truncated or damaged: {error}") from None
