"""Teach lessons."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from memory_engine import Precedent, PrecedentError, Space

if TYPE_CHECKING:
    from app.settings import Settings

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
) -> Learned:
    """Keep the text, and distil it if a provider is set. The `ledger` counts the daily cap."""
    from app.learner import teach
    from app.models import build_model
    from app.runs.recorder import Recorder, Step

    model = build_model(settings, ledger or space) if settings else None
    steps: list[Step] = []
    recorder = Recorder(steps.append, secrets=settings.secrets() if settings else ())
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
    return f"{solution.strip()}\n\nThis solves the error:\n{error.strip()}"


def each_line(text: str, defaults: Draft) -> list[Draft]:
    """A draft for each line of plain text, list item or JSON object. Headings are passed over."""
    drafts = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or re.match(r"#+ ", line):
            continue
        try:
            given = msgspec.json.decode(line) if line.startswith("{") else None
            fields = given or {"content": _LIST_MARKER.sub("", line)}
            fields = {**msgspec.structs.asdict(defaults), "content": "", **fields}
            drafts.append(msgspec.convert(fields, Draft))
        except (msgspec.DecodeError, RecursionError) as error:
            raise PrecedentError(f"Line {number} is not a lesson: {error}.") from None
        if not drafts[-1].content.strip():
            raise PrecedentError(f"Line {number} is not a lesson: it has no `content`.")
    return drafts
