"""The configured model, as the reviewer and the learner see it."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakSet

from pydantic import BaseModel

from app.models.choice import chosen_model
from app.models.errors import ModelError
from app.models.question import Question, Reply
from app.runs import Recorder, Step
from app.settings import Settings
from memory_engine import Space

if TYPE_CHECKING:
    from app.models.dialogue import Request, Sent

Send = Callable[["Request", Recorder], "Sent"]
StartRun = Callable[[], AbstractContextManager[Recorder]]


class _Greeting(BaseModel):
    ok: bool


@dataclass(frozen=True)
class Model:
    name: str
    send: Send
    secrets: Sequence[str] = field(default=(), repr=False)
    cut_off_runs: WeakSet[Recorder] = field(default_factory=WeakSet, repr=False, compare=False)
    """The runs in which a reply has run out of output tokens."""
    start_run: StartRun | None = field(default=None, repr=False, compare=False)
    """For a question that is asked outside any run, so that its cost is on record too."""

    def ask(self, question: Question[Reply], recorder: Recorder) -> tuple[Reply, bool]:
        """The reply and whether it took a repair, or ModelError. Secrets are redacted."""
        if recorder.has_listeners or not self.start_run:
            return self._ask(question, recorder)
        with self.start_run() as own:
            return self._ask(question, own)

    def _ask(self, question: Question[Reply], recorder: Recorder) -> tuple[Reply, bool]:
        from app.models.dialogue import Dialogue

        try:
            return Dialogue(self, question, recorder).conclude()
        except ModelError as error:
            facts = {"cause": error.cause, "reason": error.reason, "detail": error.detail}
            wait = {"retry_after": error.retry_after} if error.retry_after else {}
            recorder.add("error", question.name, str(error), facts | wait)
            raise

    def for_one_job(self, start_run: StartRun | None = None) -> "Model":
        """A copy that sits through an outage once, however many runs the job has."""
        return replace(self, send=_failing_fast(self.send, across_runs=True), start_run=start_run)

    def check(self) -> None:
        """Make one small call, and raise ModelError unless it works."""
        self.ask(Question("check", "Reply in JSON.", 'Say {"ok": true}.', _Greeting), Recorder())


def build_model(
    settings: Settings, ledger: Space, sleep: Callable[[float], None] = time.sleep
) -> Model | None:
    """None when no provider is chosen. The day's spending is counted in `ledger`."""
    if settings.provider == "none":
        return None
    name = chosen_model(settings)

    def send(request: "Request", recorder: Recorder) -> "Sent":
        from app.models.sending import send_request

        return send_request(request, name, settings, ledger, recorder, sleep)

    return Model(name, _failing_fast(send, across_runs=False), settings.secrets())


def _failing_fast(send: Send, *, across_runs: bool) -> Send:
    """A run with many parts must not sit through the same outage for each."""
    outages: WeakKeyDictionary[object, tuple[str, float | None]] = WeakKeyDictionary()

    def guarded(request: "Request", recorder: Recorder) -> "Sent":
        scope = send if across_runs else recorder
        if scope in outages:
            reason, retry_after = outages[scope]
            raise ModelError("unavailable", reason, retry_after=retry_after)
        try:
            return send(request, recorder)
        except ModelError as error:
            if error.cause == "unavailable":
                outages[scope] = error.reason, error.retry_after
            raise

    return guarded


def recorded_model(name: str, steps: Sequence[Step]) -> Model:
    """Sends nothing. Where a replay finds no recorded reply, it fails as the run did."""
    failures = {step.name: step.data for step in steps if step.kind == "error"}

    def send(request: "Request", _: Recorder) -> "Sent":
        if failure := failures.get(request.question):
            raise ModelError(failure["cause"], failure["reason"], failure["detail"])
        raise ModelError("refused", "the run recorded no reply to this request")

    return Model(name, send)
