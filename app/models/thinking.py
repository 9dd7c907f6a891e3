"""The thinking level, in the form that each model accepts."""

from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from app.models.choice import is_compatible_server
from app.settings import Settings, Thinking

_BUDGET_SHARES = {"low": 1 / 8, "medium": 1 / 2, "high": 3 / 4}
"""Of the output allowance, which thinking and the reply share."""
_LEAST_BUDGET, _MOST_BUDGET = 512, 24_576
"""The range that every Gemini 2.5 model accepts."""


def thinking_options(
    level: Thinking, settings: Settings, model: Model, output_tokens: int, *, with_tools: bool
) -> ModelSettings:
    """pydantic-ai drops a level for a model that cannot think, or picks the nearest that it has."""
    profile = model.profile
    if with_tools and profile.get("openai_chat_function_tools_require_reasoning_off"):
        return {"thinking": False}
    if level == "default" or is_compatible_server(settings) or not profile.get("supports_thinking"):
        return {}
    if settings.provider == "openai":
        # Several of its models refuse a level together with tools.
        takes_level = not with_tools
    elif settings.provider == "anthropic":
        # Older models do not think unless asked, so they cannot think too long.
        takes_level = bool(profile.get("anthropic_supports_adaptive_thinking"))
    elif profile.get("google_supports_thinking_level"):
        # The profile says so of any name that it does not know, such as a tuned model's endpoint.
        takes_level = "gemini-" in model.model_name
    else:
        return _gemini_budget(int(output_tokens * _BUDGET_SHARES[level]))
    return {"thinking": level, "thinking_summary": False} if takes_level else {}


def _gemini_budget(tokens: int) -> ModelSettings:
    """pydantic-ai's own budgets are fixed, and can exceed the whole allowance."""
    from pydantic_ai.models.google import GoogleModelSettings

    budget = min(max(tokens, _LEAST_BUDGET), _MOST_BUDGET)
    return GoogleModelSettings(google_thinking_config={"thinking_budget": budget})
