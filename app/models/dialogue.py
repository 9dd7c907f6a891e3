"""The turns of one question: tool calls within limits, then a typed reply.

pydantic-ai's Agent is not used, as it prints a banner and asks its makers' server for updates.
"""

import hashlib
import inspect
import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import Tool, ToolDefinition

from app.models.errors import ModelError
from app.models.question import Question, Reply
from app.runs import Recorder, Usage
from app.runs.scrub import scrub
from memory_engine import PrecedentError
from memory_engine.code.text import clip

if TYPE_CHECKING:
    from app.models.model import Model

MAX_TOOL_TURNS = 4
MAX_CALLS_PER_TURN = 6
MAX_RESULT_CHARACTERS = 8_000
MAX_TOOL_TOKENS = 120_000
"""Once a question has cost this much, the model must reply with what it has."""

_RESPONSE = TypeAdapter(ModelResponse)


@dataclass(frozen=True)
class Request:
    question: str
    messages: Sequence[ModelMessage]
    schema: dict[str, Any]
    tools: Sequence[ToolDefinition]
    may_call_tools: bool
    text: str
    """All that the request says, to estimate its size by."""
    after_cut_off: bool


class Sent(NamedTuple):
    reply: ModelResponse
    usage: Usage


class Dialogue(Generic[Reply]):
    def __init__(self, model: "Model", question: Question[Reply], recorder: Recorder) -> None:
        self._model = model
        self._question = question
        self._recorder = recorder
        self._instructions = self._scrub(question.instructions)
        self._schema = question.reply.model_json_schema()
        self._tools = [Tool(function).tool_def for function in question.tools]
        self._messages: list[ModelMessage] = []
        self._transcript = [model.name, self._instructions, json.dumps(self._schema)]
        self._turn = self._tokens = 0
        self._tools_open = True

    def conclude(self) -> tuple[Reply, bool]:
        # Small models forget their instructions over a long prompt, and chat about its last line.
        self._say(f"{self._question.prompt}\n\n# Task\nDo as instructed, and reply with only JSON.")
        for repairs in range(self._question.repairs):
            reply = self._final_reply()
            try:
                return self._read(reply), repairs > 0
            except ModelError as flaw:
                if flaw.cause != "unusable":
                    raise
                self._tools_open = False
                self._say(f"{flaw}\nReply again, briefly, with only the JSON object asked for.")
        return self._read(self._final_reply()), self._question.repairs > 0

    def _final_reply(self) -> ModelResponse:
        reply = self._next_reply()
        while reply.tool_calls and self._tools_open and reply.finish_reason != "length":
            self._messages.append(reply)
            self._answer_calls(reply.tool_calls)
            self._tools_open = self._turn < MAX_TOOL_TURNS and self._tokens < MAX_TOOL_TOKENS
            if not self._tools_open:
                self._say("You have used all your tool calls. Reply now.")
            reply = self._next_reply()
        return reply

    def _read(self, reply: ModelResponse) -> Reply:
        if reply.finish_reason == "content_filter":
            raise ModelError("blocked", "the provider's content filter blocked the request")
        if reply.finish_reason in ("length", "error"):
            raise ModelError("unusable", "its reply was cut off")
        if reply.tool_calls or not reply.text:
            raise ModelError("unusable", "it gave no reply")
        said = self._question.read(reply.text).model_dump()
        return self._question.reply.model_validate(self._scrub(said))

    def _say(self, text: str) -> None:
        text = self._scrub(text)
        shown = ({} if self._turn else {"instructions": self._instructions}) | {"prompt": text}
        self._recorder.add("prompt", self._question.name, f"{len(text):,} characters", shown)
        self._add(UserPromptPart(text), text)

    def _add(self, part: ModelRequestPart, text: str) -> None:
        if not self._messages or not isinstance(self._messages[-1], ModelRequest):
            self._messages.append(ModelRequest([], instructions=self._instructions))
        request = self._messages[-1]
        request.parts = [*request.parts, part]
        self._transcript.append(text)

    def _next_reply(self) -> ModelResponse:
        self._turn += 1
        name, digest, started = self._step_name(), self._digest(), time.monotonic()
        if recorded := self._recorder.earlier("reply", name, digest):
            reply, usage = _RESPONSE.validate_python(recorded), Usage()
        else:
            reply, usage = self._model.send(self._request(), self._recorder)
        self._tokens += reply.usage.total_tokens
        if reply.finish_reason == "length":
            self._model.cut_off_runs.add(self._recorder)
        self._recorder.add(
            "reply",
            name,
            "taken from the record" if recorded else str(usage),
            _RESPONSE.dump_python(reply, mode="json"),
            seconds=time.monotonic() - started,
            usage=usage,
            digest=digest,
        )
        return reply

    def _request(self) -> Request:
        # Tools stay declared once called: some providers refuse a history of unknown tools.
        tools = self._tools if self._tools_open or len(self._messages) > 1 else []
        text = "\n".join([*self._transcript, *map(repr, tools)])
        name, cut_off = self._question.name, self._recorder in self._model.cut_off_runs
        return Request(name, self._messages, self._schema, tools, self._tools_open, text, cut_off)

    def _answer_calls(self, calls: Sequence[ToolCallPart]) -> None:
        with ThreadPoolExecutor(MAX_CALLS_PER_TURN) as pool:
            results = list(pool.map(self._result, range(1, len(calls) + 1), calls))
        for call, result in zip(calls, results, strict=True):
            part = ToolReturnPart(call.tool_name, result, call.tool_call_id)
            self._add(part, f"{call.tool_name}\n{result}")

    def _result(self, number: int, call: ToolCallPart) -> str:
        if number > MAX_CALLS_PER_TURN:
            return f"Not run: at most {MAX_CALLS_PER_TURN} calls at a time."
        name, started = f"{self._step_name()}, call {number}", time.monotonic()
        recorded = self._recorder.earlier("tool", name)
        result: str = recorded["result"] if recorded else _cut(self._scrub(self._run(call)))
        asked = f"{call.tool_name}({self._scrub(call.args_as_json_str())})"
        seconds = time.monotonic() - started
        self._recorder.add("tool", name, asked, {"result": result}, seconds=seconds)
        return result

    def _run(self, call: ToolCallPart) -> str:
        tools: dict[str, Callable[..., str]] = {f.__name__: f for f in self._question.tools}
        if not (tool := tools.get(call.tool_name)):
            return "There is no such tool."
        try:
            return TypeAdapter[str](tool).validate_json(call.args_as_json_str())  # type: ignore[arg-type]
        except ValidationError:
            return f"Wrong arguments. Call {call.tool_name}{inspect.signature(tool)}."
        except PrecedentError as error:
            return f"That failed: {error}"

    def _step_name(self) -> str:
        return f"{self._question.name}, turn {self._turn}"

    def _digest(self) -> str:
        return hashlib.sha256("\0".join(self._transcript).encode()).hexdigest()

    def _scrub(self, value: Any) -> Any:
        return scrub(value, self._model.secrets)


def _cut(result: str) -> str:
    if len(result) <= MAX_RESULT_CHARACTERS:
        return result
    return clip(result, MAX_RESULT_CHARACTERS) + "\n[cut: ask for less]"
