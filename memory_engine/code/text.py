"""Bytes to text, the same under every locale."""

import codecs
import json

_LONG_WORD = 20


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


# One diff can hold files of several encodings, so the fallback is by byte, not by file.
codecs.register_error("precedent.latin-1", _as_latin_1)


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Latin-1, with or without a BOM. CRLF becomes LF."""
    return data.decode(json.detect_encoding(data), "precedent.latin-1").replace("\r\n", "\n")


def storable(text: str) -> str:
    """Without NUL and lone surrogates, which JSON can carry and databases refuse."""
    return text.encode(errors="replace").decode().replace("\0", "?")


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, length: int) -> str:
    """At most `length` characters. A cut ends in `…`, and at a line or word where one is near."""
    if len(text) <= length:
        return text
    end = text.rfind("\n", length // 2, length)
    if end < 0:
        end = text.rfind(" ", max(length - _LONG_WORD, length // 2), length)
    return text[: end if end > 0 else length - 1].rstrip() + "…"
