"""One call to a provider: its deadline, its failures in our words, and bounded retries."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import httpx2
from google.auth.exceptions import GoogleAuthError, TransportError
from pydantic_ai import exceptions as failures
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from app.models.errors import TIMED_OUT, Cause, ModelError
from app.runs.scrub import scrub
from app.settings import Settings

T = TypeVar("T")

ATTEMPTS = 3
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60

_DETAIL_CHARACTERS = 400

# The last five are what the SDKs raise when a 200 reply isn't the JSON that they expect.
_FAILURES = (
    failures.AgentRunError,
    failures.UserError,
    GoogleAuthError,
    httpx2.HTTPError,
    OSError,
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    AssertionError,
)

_EXPLANATIONS: dict[type[Exception] | tuple[type[Exception], ...], tuple[Cause, str]] = {
    (TimeoutError, httpx2.TimeoutException, failures.ModelTimeoutError): (
        "unavailable",
        TIMED_OUT,
    ),
    (failures.ModelConnectionError, httpx2.HTTPError, TransportError, OSError): (
        "unavailable",
        "it could not be reached",
    ),
    failures.ContentFilterError: ("blocked", "the provider's content filter blocked the request"),
    failures.ModelContextWindowExceededError: ("refused", "the request is too long for it"),
    (failures.ModelAuthenticationError, GoogleAuthError): (
        "refused",
        "its credentials are missing or were refused",
    ),
    failures.ModelNotFoundError: ("refused", "the provider has no such model"),
    failures.UserError: ("refused", "it does not support the request"),
}


def call(start: Callable[[], Coroutine[Any, Any, T]], settings: Settings) -> T:
    """Run one attempt to its end, or raise ModelError."""
    try:
        return asyncio.run(start())
    except _FAILURES as error:
        cause, reason = _explain(error)
        detail = " ".join(scrub(str(error), settings.secrets()).split())[:_DETAIL_CHARACTERS]
        raise ModelError(cause, reason, detail, getattr(error, "retry_after", None)) from None


def with_retries(attempt: Callable[[], T], sleep: Callable[[float], None]) -> T:
    retrying = Retrying(
        retry=retry_if_exception(_passes_soon),
        stop=stop_after_attempt(ATTEMPTS),
        wait=_wait,
        sleep=sleep,
        reraise=True,
    )
    return retrying(attempt)


def _explain(error: Exception) -> tuple[Cause, str]:
    for kinds, explanation in _EXPLANATIONS.items():
        if isinstance(error, kinds):
            return explanation
    if isinstance(error, failures.ModelHTTPError):
        passing = error.status_code in (408, 409, 429) or error.status_code >= 500
        return "unavailable" if passing else "refused", f"it answered HTTP {error.status_code}"
    return "unavailable", "its answer could not be read"


def _passes_soon(error: BaseException) -> bool:
    if not isinstance(error, ModelError):
        return False
    return error.cause == "unavailable" and (error.retry_after or 0) <= LONGEST_WAIT_SECONDS


def _wait(state: RetryCallState) -> float:
    asked: float | None = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    return FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1) if asked is None else asked
