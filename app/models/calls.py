"""One call to a provider: its deadline, its failures in our words, and bounded retries."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import httpx2
from google.auth.exceptions import GoogleAuthError, TransportError
from pydantic_ai import exceptions as failures

from app.models.choice import impatient
from app.models.errors import TIMED_OUT, UNREACHABLE, UNREADABLE, Cause, ModelError
from app.retries import RetryableError, is_transient_status, retry_for
from app.runs.scrub import scrub
from app.settings import Settings
from memory_engine.code.text import clip, one_line

T = TypeVar("T")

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
    (httpx2.ConnectError, TransportError, OSError): ("unavailable", UNREACHABLE),
    (failures.ModelConnectionError, httpx2.HTTPError): ("unavailable", "the connection was lost"),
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
        detail = clip(one_line(scrub(str(error), settings.secrets())), _DETAIL_CHARACTERS)
        raise ModelError(cause, reason, detail, getattr(error, "retry_after", None)) from None


def with_retries(attempt: Callable[[], T], settings: Settings, sleep: Callable[[float], None]) -> T:
    def patience(error: RetryableError) -> float:
        if not isinstance(error, ModelError) or error.cause != "unavailable":
            return 0
        # These mostly mean a wrong address, or a local server that is not running.
        if error.reason in (UNREACHABLE, UNREADABLE):
            return impatient(settings).model_retry_seconds
        return settings.model_retry_seconds

    return retry_for(attempt, patience, sleep)


def _explain(error: Exception) -> tuple[Cause, str]:
    if isinstance(error, failures.ModelConnectionError) and error.phase == "connect":
        return "unavailable", UNREACHABLE
    for kinds, explanation in _EXPLANATIONS.items():
        if isinstance(error, kinds):
            return explanation
    if isinstance(error, failures.ModelHTTPError):
        passing = is_transient_status(error.status_code)
        return "unavailable" if passing else "refused", f"it answered HTTP {error.status_code}"
    if isinstance(error, failures.ModelRequestRejectedError):
        return "refused", "it does not support the request"
    return "unavailable", UNREADABLE
