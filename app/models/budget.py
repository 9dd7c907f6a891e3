"""The hard daily cap. A call reserves the most it can cost, then settles for what it did."""

from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf
from typing import Any

from genai_prices import Usage as Tokens
from genai_prices import calc_price

from app.models.errors import ModelError
from app.runs import Usage
from app.settings import Settings
from memory_engine import Space

LEAST_OUTPUT_TOKENS = 1_024
"""Thinking counts as output, so a smaller limit would leave no room for the reply."""

_MARK = "model-spending"
_DAY = 86_400
_PRICE_LISTS = {"vertex": "google", "gemini": "google"}


@dataclass(frozen=True)
class Reservation:
    day: str
    usage: Usage


@dataclass(frozen=True)
class Budget:
    model: str
    settings: Settings
    ledger: Space

    def priced(self, input_tokens: int, output_tokens: int) -> Usage:
        """One call at list price, without discounts for cached input."""
        provider = _PRICE_LISTS.get(self.settings.provider, self.settings.provider)
        tokens = Tokens(input_tokens=input_tokens, output_tokens=output_tokens)
        try:
            dollars = float(calc_price(tokens, self.model, provider_id=provider).total_price)
        except LookupError:
            dollars = None
        return Usage(
            calls=1,
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            dollars=dollars,
            unpriced=int(dollars is None),
        )

    def reserve(self, input_tokens: int) -> Reservation:
        """Room for the input and as much output as the cap allows, or ModelError."""
        now = self.ledger.clock()
        day = datetime.fromtimestamp(now, UTC).date().isoformat()
        granted = self.priced(input_tokens, self.settings.model_output_tokens)
        if self.settings.daily_dollars is not None and granted.dollars is None:
            advice = "Set PRECEDENT_DAILY_TOKENS instead of PRECEDENT_DAILY_DOLLARS."
            raise ModelError("refused", "its price is unknown, so its cost can't be capped", advice)

        def take(mark: Any) -> dict[str, Any]:
            nonlocal granted
            spent = mark if mark and mark["day"] == day else {"day": day, "tokens": 0, "dollars": 0}
            while not self._allows(_plus(spent, granted)):
                if granted.output_tokens <= LEAST_OUTPUT_TOKENS:
                    raise ModelError("capped", "the daily cap is reached", "", _DAY - now % _DAY)
                granted = self.priced(input_tokens, granted.output_tokens // 2)
            return _plus(spent, granted)

        if self._capped:
            self.ledger.change_mark(_MARK, take)
        return Reservation(day, granted)

    def settle(self, reservation: Reservation, used: Usage) -> None:
        def correct(mark: Any) -> Any:
            today = mark and mark["day"] == reservation.day
            return _plus(_plus(mark, used), reservation.usage, -1) if today else mark

        if self._capped:
            self.ledger.change_mark(_MARK, correct)

    @property
    def _capped(self) -> bool:
        return self.settings.daily_tokens is not None or self.settings.daily_dollars is not None

    def _allows(self, spent: dict[str, Any]) -> bool:
        caps = {"tokens": self.settings.daily_tokens, "dollars": self.settings.daily_dollars}
        return all(spent[unit] <= (inf if cap is None else cap) for unit, cap in caps.items())


def _plus(spent: dict[str, Any], usage: Usage, sign: int = 1) -> dict[str, Any]:
    tokens, dollars = sign * usage.tokens, sign * (usage.dollars or 0)
    return {**spent, "tokens": spent["tokens"] + tokens, "dollars": spent["dollars"] + dollars}
