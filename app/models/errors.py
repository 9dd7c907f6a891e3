"""The one error for everything that can go wrong with a model."""

from typing import Literal

from app.retries import RetryableError

Cause = Literal["unavailable", "refused", "blocked", "unusable", "capped"]

TIMED_OUT = "it did not answer in time"
UNREACHABLE = "it could not be reached"
UNREADABLE = "its answer could not be read"


class ModelError(RetryableError):
    """`reason` is fit to post in public. `detail` is the provider's own words, for operators."""

    def __init__(
        self, cause: Cause, reason: str, detail: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(f"The model failed: {reason}. {detail}".strip())
        self.cause = cause
        self.reason = reason
        self.detail = detail
        self.retry_after = retry_after

    @property
    def transient(self) -> bool:
        """Whether the same request may succeed later."""
        return self.cause not in ("refused", "blocked")

    @property
    def billable(self) -> bool:
        """Whether the provider may have done the work, and charged for it, all the same."""
        return self.reason == TIMED_OUT
