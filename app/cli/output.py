"""Printing for people and for programs. Users' text is never read as markup or terminal codes."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from memory_engine.code.text import read_as

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")

_MAX_NAMED = 10
_PIPE_WIDTH = 10_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def plain(text: object) -> str:
    """Without the characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", str(text))


def say(text: str = "", style: str | None = None) -> None:
    console().print(plain(text), style=style, soft_wrap=True)


def warn(text: str, style: str = "yellow") -> None:
    """On standard error, so that JSON stays clean."""
    console(stderr=True).print(plain(text), style=style, soft_wrap=True)


def print_json(value: Any) -> None:
    """On one line. Takes dataclasses, glyphs and pydantic models too."""
    import msgspec

    def model(item: Any) -> Any:
        return item.model_dump(mode="json") if hasattr(item, "model_dump") else str(item)

    sys.stdout.write(json.dumps(msgspec.to_builtins(value, enc_hook=model)) + "\n")
    sys.stdout.flush()


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        shown.add_column(heading, overflow="fold")
    for row in rows:
        shown.add_row(*map(plain, row))
    if console().is_terminal:
        console().print(shown)
    else:  # Each row on one line, so that `grep` finds a long path whole.
        Console(width=_PIPE_WIDTH, markup=False, emoji=False, highlight=False).print(shown)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """A bar on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        yield from bar.track(items, total=total, description=description)


def warn_of_encodings(encodings: Mapping[str, str]) -> None:
    """Name the files whose encoding had to be guessed."""
    for name, encoding in islice(encodings.items(), _MAX_NAMED):
        warn(read_as(name, encoding))
    if len(encodings) > _MAX_NAMED:
        others = ", ".join(sorted(set(islice(encodings.values(), _MAX_NAMED, None))))
        warn(f"{len(encodings) - _MAX_NAMED:,} more were read as {others}.")
