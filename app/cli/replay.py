"""Runs a recorded run again, with no provider, no project and no memory."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from app.learner.answers import Enquiry, respond
from app.learner.proposals import Material, propose
from app.models import recorded_model
from app.reviewer.case import Case
from app.reviewer.reviewing import conclude
from app.runs.recorder import Recorder, Step
from memory_engine import PrecedentError
from memory_engine.code.text import clip, one_line

_KINDS: dict[str, tuple[type[BaseModel], Callable[..., BaseModel]]] = {
    "review": (Case, conclude),
    "distil": (Material, propose),
    "answer": (Enquiry, respond),
}


def replay(steps: Sequence[Step], *listeners: Callable[[Step], None]) -> tuple[BaseModel, bool]:
    """Today's code on the recorded input and replies, and whether the result is the same."""
    starts = [n for n, step in enumerate(steps) if step.kind == "input" and step.name in _KINDS]
    if not starts:
        raise PrecedentError("That run recorded no input, so there is nothing to replay.")
    steps = steps[starts[-1] :]  # A run may review twice, and the last is what people saw.
    shape, run = _KINDS[steps[0].name]
    inputs = (step for step in steps if step.kind == "input")
    given: dict[str, Any] = {key: value for step in inputs for key, value in step.data.items()}
    for match in given.get("recollection", {}).get("matches", ()):
        match.setdefault("message", _released_message(match))
    try:
        case = shape.model_validate(given)
    except ValidationError as error:
        raise PrecedentError(f"This release can't read that run's input: {error}") from None
    model = recorded_model(given["model"], steps) if given["model"] else None
    result = run(case, model, Recorder(*listeners, earlier=steps, replaying=True))
    recorded = next((step.data for step in steps if step.kind == "result"), {})
    return result, _is_same(result, recorded)


def _is_same(result: BaseModel, recorded: dict[str, Any]) -> bool:
    """Fields that were added since the run don't count, nor does the wording of the summary."""
    try:
        earlier = result.model_validate(recorded)
    except ValidationError:
        return False
    theirs = earlier.model_dump(mode="json", exclude={"usage", "summary"}, exclude_unset=True)
    return _within(theirs, result.model_dump(mode="json"))


def _within(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_within(value, new.get(name)) for name, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_within, old, new))
    return bool(old == new)


def _released_message(match: dict[str, Any]) -> str:
    """Release 0.1.0 recorded a match without its message."""
    cited = match["precedents"][0]
    opening = {
        ("undoes", True): "This undoes the fix in {}",
        ("undoes", False): "Check that this is meant to take back {}",
        ("repeats", True): "This repeats a mistake that was fixed in {}",
        ("repeats", False): "Check whether this line needs the edit that like code got in {}",
    }.get((match["relation"], match["grave"]), "This breaks a lesson")
    name = cited["source"] or cited["id"][:8]
    return f"{opening.format(name)}: {clip(one_line(cited['text']), 300)}"
