"""Sends one request to the provider, within the budget."""

import asyncio
from collections.abc import Callable

from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from app.models.budget import Budget
from app.models.calls import call, with_retries
from app.models.dialogue import Request, Sent
from app.models.errors import ModelError
from app.models.providers import enforces_schema, language_model
from app.models.question import estimate_tokens
from app.models.thinking import thinking_options
from app.runs import Recorder, Usage
from app.settings import Settings
from memory_engine import Space


def send_request(
    request: Request,
    name: str,
    settings: Settings,
    ledger: Space,
    recorder: Recorder,
    sleep: Callable[[float], None],
) -> Sent:
    budget = Budget(name, settings, ledger)
    estimate = estimate_tokens(request.text)

    def attempt() -> Sent:
        reservation = budget.reserve(estimate)
        most = reservation.usage.output_tokens
        try:
            sent = call(lambda: _request(request, budget, estimate, most), settings)
        except ModelError as error:
            if error.billable:
                text = "No answer came in time. The provider may still charge for the call."
                recorder.add("wait", request.question, text, usage=Usage(calls=1, unpriced=1))
            else:
                budget.settle(reservation, Usage())
            raise
        budget.settle(reservation, sent.usage)
        return sent

    def wait(seconds: float) -> None:
        recorder.add("wait", request.question, f"The call failed. Trying again in {seconds:.1f} s.")
        sleep(seconds)

    return with_retries(attempt, settings, wait)


async def _request(request: Request, budget: Budget, estimate: int, most: int) -> Sent:
    settings, options = budget.settings, ModelSettings(max_tokens=most)
    if request.tools and not request.may_call_tools:
        options["tool_choice"] = "none"
    level, with_tools = settings.model_thinking, bool(request.tools)
    if request.after_cut_off and level != "default":
        level = "low"  # Not one step lower, as there is only one more try.
    async with language_model(settings, budget.model) as model:
        options |= thinking_options(level, settings, model, most, with_tools=with_tools)
        enforced = enforces_schema(settings, model, with_tools=with_tools)
        parameters = ModelRequestParameters(
            function_tools=list(request.tools),
            output_mode="native" if enforced else "prompted",
            output_object=OutputObjectDefinition(request.schema, name="reply"),
        )
        async with asyncio.timeout(settings.model_timeout_seconds):
            reply = await model_request(
                model, request.messages, model_settings=options, model_request_parameters=parameters
            )
    # Some compatible servers report no usage.
    written = estimate_tokens(reply.text or "")
    used = budget.priced(reply.usage.input_tokens or estimate, reply.usage.output_tokens or written)
    return Sent(reply, used)
