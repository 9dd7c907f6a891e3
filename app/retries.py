"""The one policy on trying again: which failures may pass, and how long to wait."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from memory_engine import PrecedentError

T = TypeVar("T")


class RetryableError(PrecedentError):
    """A failure of another service. Unless `transient` says otherwise, asking later may work."""

    retry_after: float | None = None
    """The seconds that the service asked us to wait."""

    @property
    def transient(self) -> bool:
        return True


def is_transient_status(status: int) -> bool:
    return status in (408, 409, 429) or (status >= 500 and status != 501)


def retry_after(headers: Mapping[str, str]) -> int | None:
    asked = headers.get("Retry-After", "")
    return int(asked) if asked.isdecimal() else None


@dataclass(frozen=True)
class Backoff:
    """Exponential back-off, in seconds. A wait that the other service asks for comes first."""

    attempts: int
    first: float
    longest: float

    def delay(self, attempt: int, asked: float | None = None) -> float:
        """The wait after the failure of this attempt, counted from 1."""
        return asked or min(self.first * 2.0 ** (attempt - 1), self.longest)

    def run(
        self,
        call: Callable[[], T],
        when: Callable[[RetryableError], bool] = lambda error: error.transient,
        sleep: Callable[[float], None] = time.sleep,
    ) -> T:
        """Raises the last failure, and at once one that asks for more than the longest wait."""
        for attempt in range(1, self.attempts):
            try:
                return call()
            except RetryableError as error:
                delay = self.delay(attempt, error.retry_after)
                if not when(error) or delay > self.longest:
                    raise
                sleep(delay)
        return call()
