"""Where a file's functions and types start and end."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from memory_engine.scanner.formats import format_of
from memory_engine.scanner.grammars import QUERIES
from memory_engine.scanner.outline import Definition, UnreadableError


@lru_cache(maxsize=16)
def definitions_in(path: str, text: str) -> Sequence[Definition]:
    """Outer ones first. Empty for a file that can't be parsed."""
    from memory_engine.scanner import source

    form = format_of(path)
    with suppress(UnreadableError):
        return source.definitions(form.name, text) if form and form.name in QUERIES else ()
    return ()


def function_around(path: str, text: str, line: int) -> tuple[int, int] | None:
    """The first and last line of the outermost one."""
    functions = (each for each in definitions_in(path, text) if each.is_function)
    return next(((f.first, f.last) for f in functions if f.first <= line <= f.last), None)
