"""Teach lessons."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import asdict, replace

from memory_engine import Precedent, PrecedentError, Space

if TYPE_CHECKING:
    from app.runs import Runs
    from app.settings import Settings

_DECORATION = re.compile(r"#+ |```|[-=*]{3,}$")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LIST_MARKER = re.compile(r"^(?:[-*+]|\d{1,3}[.)])\s+")


@dataclass(frozen=True, slots=True)
class Learned:
    space: str
    lessons: list[Precedent]
    """The text as it was given, then what a model distilled from it."""
    note: str = ""
    """Why nothing was distilled, although a provider is set."""


class Draft(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A lesson to be. These are also the keys of a line of JSON."""

    content: str
    source: str = ""
    path: str | None = None
    bad: str = ""
    good: str = ""


def learn(
    space: Space,
    content: str,
    *,
    source: str = "",
    path: str | None = None,
    bad: str = "",
    good: str = "",
    settings: "Settings | None" = None,
    ledger: Space | None = None,
    runs: "Runs | None" = None,
) -> Learned:
    """Keep the text, and distil it if a provider is set. The `ledger` counts the daily cap."""
    from app.learner import teach
    from app.models import build_model
    from app.runs import Step, recording

    model = build_model(settings, ledger or space) if settings else None
    steps: list[Step] = []
    with recording(
        runs if model else None,
        "distil",
        space.name,
        source or "A lesson",
        secrets=settings.secrets() if settings else (),
        listeners=[steps.append],
    ) as recorder:
        lessons = teach(
            content, space, model, source=source, path=path, bad=bad, good=good, recorder=recorder
        )
    notes = (f"Kept, but not distilled. {step.text}" for step in steps if step.kind == "error")
    return Learned(
        space.name, [Precedent.of(g, space=space.name) for g in lessons], next(notes, "")
    )


def solved(error: str, solution: str) -> str:
    """The text of a lesson that the error's own words will recall."""
    if not (error.strip() and solution.strip()):
        raise PrecedentError("Give both the error and its solution.")
    return f"{solution.strip()}\n\nThis solves the error:\n{_COLOUR.sub('', error).strip()}"


def each_line(text: str, defaults: Draft) -> list[Draft]:
    """A draft for each line or list item, less headings. If one line is JSON, all must be."""
    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    said = {number: line for number, line in lines if line and not _DECORATION.match(line)}
    if not any(line.startswith(('{"', "{ ", "[{")) or line == "{" for line in said.values()):
        return [replace(defaults, content=_LIST_MARKER.sub("", line)) for line in said.values()]
    return [_from_json(number, line, defaults) for number, line in said.items()]


def _from_json(number: int, line: str, defaults: Draft) -> Draft:
    try:
        given = msgspec.json.decode(line, type=dict)
        draft = msgspec.convert({**asdict(defaults), "content": "", **given}, Draft)
    except (msgspec.DecodeError, RecursionError) as error:
        raise PrecedentError(f"Line {number} is not a lesson as a JSON object: {error}.") from None
    if not draft.content.strip():
        raise PrecedentError(f"Line {number} has no `content`.")
    return draft
