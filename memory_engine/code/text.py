"""Users' text: read from bytes, made safe to store, shortened and quoted."""

import re
from typing import NamedTuple

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# With rarer code pages among the candidates, short Western text is often taken for one of them.
_LEGACY = ("cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949")
_LONG_WORD = 20


class Decoded(NamedTuple):
    text: str
    """CRLF has become LF."""
    encoding: str
    """Empty for Unicode. Any other is a guess, which the user should be told."""


def decode(data: bytes) -> Decoded:
    """One of a user's files. Our own formats are UTF-8, and don't come here."""
    # The library takes 0.2 ms even over plain ASCII, which a long history has 50,000 times.
    if data.isascii() and b"\0" not in data:
        return Decoded(data.decode().replace("\r\n", "\n"), "")
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_UNICODE + _LEGACY, compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    text = data.decode(encoding, "replace").replace("\r\n", "\n")
    if not found["encoding"] and "\ufffd" in text:
        return Decoded(text, "UTF-8 with some bytes replaced")
    return Decoded(text, "" if encoding in _UNICODE else encoding)


def read_as(name: str, encoding: str) -> str:
    return f"{name} is not UTF-8, and was read as {encoding}."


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


def fenced(code: str, language: str = "") -> str:
    """A Markdown code block that no text can close early."""
    longest = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(longest + 1, 3)
    return f"{fence}{language}\n{code}\n{fence}"


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'s' * (number != 1)}"
