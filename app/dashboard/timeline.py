"""A run's steps, laid out in time and opened up for reading."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from app.runs import Step
from memory_engine import Precedent

MAX_ROWS = 2_000
_THINNEST = 0.8


@dataclass(frozen=True)
class Moment:
    step: Step
    second: float
    """When it began, from the start of the run."""
    left: float
    width: float
    """Its bar, in percent of the run."""

    @property
    def texts(self) -> list[tuple[str, str]]:
        """What was sent or received, each under its name."""
        kind, data = self.step.kind, self.step.data
        if kind == "reply":
            return list(_reply(data.get("parts", ())))
        if kind in ("prompt", "tool"):
            return [(name.capitalize(), _text(text)) for name, text in data.items()]
        if kind == "input":
            return list(_given(data))
        return [("Details", _text(data))] if data and "findings" not in data else []

    @property
    def recalled(self) -> list[Precedent]:
        data = self.step.data if self.step.kind == "input" else {}
        memory = data.get("recollection", {})
        lists = (memory.get("lessons"), memory.get("history"), data.get("recalled"))
        found = {fields["id"]: fields for listed in lists for fields in listed or ()}
        return [Precedent(**fields) for fields in found.values()]


def timeline(steps: Sequence[Step]) -> list[Moment]:
    start = min((step.at - step.seconds for step in steps), default=0)
    length = max((step.at - start for step in steps), default=0) or 1
    moments = []
    for step in steps:
        second = step.at - step.seconds - start
        width = max(100 * step.seconds / length, _THINNEST)
        left = min(100 * second / length, 100 - width)
        moments.append(Moment(step, second, round(left, 2), round(width, 2)))
    return moments


def _given(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    rows = []
    for file in (data.get("change") or {}).get("files", ()):
        for hunk in file["hunks"]:
            rows += [f"@@ {file['path']}:{hunk['new_start']}", *hunk["rows"]]
    if rows:
        rest = [f"… and {len(rows) - MAX_ROWS:,} more lines"] if rows[MAX_ROWS:] else []
        yield "Diff", "\n".join(rows[:MAX_ROWS] + rest)


def _reply(parts: Sequence[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for part in parts:
        if tool := part.get("tool_name"):
            yield f"Call of {tool}", _text(part.get("args"))
        elif content := part.get("content"):
            yield part.get("part_kind", "text").capitalize(), _text(content)


def _text(value: Any) -> str:
    """JSON is indented, since a model sends it on one line."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
        return json.dumps(parsed, indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return str(value)
