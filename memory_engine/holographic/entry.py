"""A glyph as the substrate sees it: its cached pattern and what ranking needs beside it."""

from typing import NamedTuple

from memory_engine.glyph import Kind


class Entry(NamedTuple):
    id: str
    kind: Kind
    path: str | None
    created: float
    used: float
    pinned: bool
    active: bool
    """False once retired or forgotten."""
    pattern: bytes
    """What `encode` made of the glyph. Empty once forgotten."""
