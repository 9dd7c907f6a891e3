"""A holographic memory of a project: its fixes, lessons and code.

The public API is `__all__`, with the methods and fields of those classes and of what they return.
Two values are only for passing on: a glyph's `footprint`, and a space's `contents()`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memory_engine.errors import PrecedentError, StoreError, TooLargeError

if TYPE_CHECKING:
    from memory_engine.code.change import Change, FileDiff, Hunk
    from memory_engine.code.diff import parse_diff
    from memory_engine.glyph import Glyph, Link, Match, Outcome, Precedent, Recollection, Rule
    from memory_engine.holographic.binding import atom, bind, bundle, role, similarity, unbind
    from memory_engine.memory import Memory
    from memory_engine.space import Space

__all__ = [
    "Change",
    "FileDiff",
    "Glyph",
    "Hunk",
    "Link",
    "Match",
    "Memory",
    "Outcome",
    "Precedent",
    "PrecedentError",
    "Recollection",
    "Rule",
    "Space",
    "StoreError",
    "TooLargeError",
    "atom",
    "bind",
    "bundle",
    "parse_diff",
    "role",
    "similarity",
    "unbind",
]

# Lightest first. They load on first use: NumPy and SQLAlchemy would double the time of `--help`.
_MODULES = ("code.change", "code.diff", "glyph", "holographic.binding", "memory")


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
