"""The steps of one run, as they happen."""

import threading
import time
import uuid
from collections.abc import Callable, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from app.runs.scrub import scrub
from memory_engine.code.text import counted

StepKind = Literal["input", "prompt", "reply", "tool", "wait", "error", "dropped", "result"]


class Usage(BaseModel):
    """What model calls cost. `dollars` is None when the model's price is unknown."""

    model_config = ConfigDict(frozen=True)

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0
    unpriced: int = 0
    """The calls that add nothing to `dollars`, although they may have been charged for."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        mine, theirs = self.dollars, other.dollars
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            dollars=None if mine is None or theirs is None else mine + theirs,
            unpriced=self.unpriced + other.unpriced,
        )

    def __str__(self) -> str:
        price = "price unknown" if self.dollars is None else f"${self.dollars:.4f}"
        if self.unpriced and self.dollars is not None:
            price += f" and {self.unpriced:,} unpriced"
        return f"{counted(self.calls, 'call')}, {self.tokens:,} tokens, {price}"


class Step(BaseModel):
    kind: StepKind
    name: str
    """Where in the run it belongs, such as `judge 1, turn 2`."""
    text: str = ""
    """One line for people."""
    data: dict[str, Any] = {}
    at: float
    """When it ended, in Unix seconds."""
    seconds: float = 0.0
    usage: Usage = Usage()
    digest: str = ""
    """For a reply, a hash of all that led to it."""


class Recorder:
    """Hands each redacted step to its listeners, and offers the steps of an earlier attempt."""

    def __init__(
        self,
        *listeners: Callable[[Step], None],
        secrets: Sequence[str] = (),
        earlier: Sequence[Step] = (),
        replaying: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.usage = Usage()
        self.token = uuid.uuid4().hex
        """Names the run from outside its database, whose ids start again on a new disk."""
        self._listeners = listeners
        self._secrets = secrets
        self._earlier = earlier
        self._replaying = replaying
        self._clock = clock
        self._lock = threading.Lock()

    @property
    def has_listeners(self) -> bool:
        return bool(self._listeners)

    def add(
        self,
        kind: StepKind,
        name: str,
        text: str = "",
        data: BaseModel | dict[str, Any] | None = None,
        **fields: Any,
    ) -> None:
        """`fields` are the other fields of a Step."""
        with self._lock:
            self.usage += fields.get("usage", Usage())
            if not self._listeners:
                return
            plain = data.model_dump(mode="json") if isinstance(data, BaseModel) else data or {}
            said = scrub({"name": name, "text": text, "data": plain}, self._secrets)
            step = Step(kind=kind, at=self._clock(), **said, **fields)
            for listener in self._listeners:
                listener(step)

    def earlier(
        self, kind: StepKind, name: str, digest: str | None = None
    ) -> dict[str, Any] | None:
        """The data of this step from before. Unless replaying, its digest must be the same."""
        for step in self._earlier:
            if (step.kind, step.name) == (kind, name) and (
                self._replaying or step.digest == digest
            ):
                return step.data
        return None
