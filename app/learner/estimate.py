"""What writing rules for earlier fixes will cost, before anything is spent."""

from collections.abc import Sequence

from app.models.budget import Budget
from app.models.choice import chosen_model
from app.settings import Settings
from memory_engine import PrecedentError, Space
from memory_engine.code.text import counted

USUAL_INPUT_TOKENS = 1_800
"""For a fix that has not been read yet."""
ASSUMED_OUTPUT_TOKENS = 1_500
"""A rule, and the thinking before it."""


def estimate(input_tokens: Sequence[int], settings: Settings, ledger: Space) -> str:
    """A sentence, given each fix's prompt size."""
    if settings.provider == "none":
        raise PrecedentError("Writing rules needs a model. Set PRECEDENT_PROVIDER.")
    model, fixes = chosen_model(settings), len(input_tokens)
    mean = sum(input_tokens) // max(fixes, 1)
    one = Budget(model, settings, ledger).priced(mean, ASSUMED_OUTPUT_TOKENS)
    price = "at an unknown price" if one.dollars is None else f"or ${one.dollars * fixes:,.2f}"
    return (
        f"Estimate: {counted(fixes, 'call')} to {model}, about {one.tokens * fixes:,} tokens,"
        f" {price}. A rule that fails its check takes a second call."
    )
