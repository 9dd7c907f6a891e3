"""What a reader finds in a file, and how that becomes glyphs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory_engine.code.secrets import redact
from memory_engine.code.text import one_line
from memory_engine.errors import PrecedentError
from memory_engine.glyph import Glyph, Kind, Link

VERBATIM_CHARS = 600
TEXT_CHARS = 1500
NAME_CHARS = 120
ELISION = "\n[...] "

_WORD = re.compile(r"[^\W\d]\w+")


class UnreadableError(PrecedentError):
    """One file can't be scanned. The message is the reason, in a few words."""


class Part(NamedTuple):
    """A definition, section or key. The part with no name is the file itself."""

    name: str
    line: int
    text: str


class Definition(NamedTuple):
    """Lines count from 1, and include both ends."""

    name: str
    first: int
    last: int
    is_function: bool


class Outline(NamedTuple):
    parts: list[Part]
    """The file itself comes first."""
    references: Sequence[str] = ()
    """Other files, as this one spells them."""
    gap: str = ""
    """What could not be read, in a few words."""


def glyphs(path: str, kind: Kind, parts: list[Part], links: tuple[Link, ...]) -> Iterator[Glyph]:
    """Ids are `path` and `path::name`. Later parts of one name get `#2`, `#3`."""
    seen: Counter[str] = Counter()
    for part in parts:
        name = redact(one_line(part.name))[:NAME_CHARS]
        seen[name] += 1
        glyph_id = f"{path}::{name}" if name else path
        if seen[name] > 1:
            glyph_id += f"#{seen[name]}"
        yield Glyph(
            id=glyph_id,
            kind=kind,
            text=excerpt(part.text) or name or path,
            name=name,
            path=path,
            line=part.line,
            links=links if glyph_id == path else (),
        )


def excerpt(text: str) -> str:
    """A short text whole. Of a long one the start, then each further word once."""
    text = text.strip()
    if len(text) <= TEXT_CHARS:
        return text
    # Cutting first could leave a secret that no longer looks like one.
    text = redact(text)
    cut = max(text.rfind("\n", 0, VERBATIM_CHARS), 0) or VERBATIM_CHARS
    shown = set(_WORD.findall(text, 0, cut))
    further = [word for word in dict.fromkeys(_WORD.findall(text, cut)) if word not in shown]
    return (text[:cut] + ELISION + " ".join(further))[:TEXT_CHARS]
