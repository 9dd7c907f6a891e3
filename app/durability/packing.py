"""A space as gzipped JSON Lines, a part at a time: whole, a large one would fill the RAM."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator

from memory_engine import PrecedentError
from memory_engine.store.lines import read_lines, write_lines
from memory_engine.store.records import Contents

_START = '{"precedent":'


class DamagedError(PrecedentError):
    """The bytes are not those that were written. No release could read them."""


def pack(parts: Iterable[Contents]) -> Iterator[bytes]:
    """As `precedent import` and /sync-memory read it."""
    compressor = zlib.compressobj(level=3, wbits=16 + zlib.MAX_WBITS)
    yield from filter(None, map(compressor.compress, write_lines(parts)))
    yield compressor.flush()


def pack_whole(parts: Iterable[Contents]) -> bytes:
    """Held once. Joining the blocks would hold it twice."""
    buffer = io.BytesIO()
    buffer.writelines(pack(parts))
    return buffer.getvalue()


def unpack(packed: bytes) -> Iterator[Contents]:
    """Of our own snapshot, so its values are not judged again: stricter rules must lose nothing."""
    with gzip.open(io.BytesIO(packed), "rt", encoding="utf-8") as lines:
        try:
            if lines.read(len(_START)) != _START:
                raise DamagedError("It is not an export.")
            # The checksum is at the end, and nothing damaged may be given out before it.
            while lines.read(2**20):
                pass
        except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError) as error:
            raise DamagedError(str(error)) from None
        lines.seek(0)
        yield from read_lines(lines)
