"""The one policy on trying again: which failures may pass, and how long to wait."""

import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from memory_engine import PrecedentError

T = TypeVar("T")

LONGEST_PATIENT_WAIT = 16


class RetryableError(PrecedentError):
    """A failure of another service. Unless `transient` says otherwise, asking later may work."""

    retry_after: float | None = None
    """The seconds that the service asked us to wait."""

    @property
    def transient(self) -> bool:
        return True


def is_transient_status(status: int) -> bool:
    """Google answers 499 when it has cancelled a request, as it does under load."""
    return status in (408, 409, 429, 499) or (status >= 500 and status != 501)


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


def jittered(seconds: float) -> float:
    """So that callers who failed together do not come back together."""
    return seconds * random.uniform(0.75, 1.25)


def retry_for(
    call: Callable[[], T],
    patience: Callable[[RetryableError], float],
    sleep: Callable[[float], None] = time.sleep,
) -> T:
    """Exponential back-off with jitter, bounded by time and not by attempts.

    `patience` gives the seconds that a failure is worth, counted from the first failure. Slow
    attempts use them up as waits do, so timeouts do not multiply.
    """
    allowed = spent = 0.0
    step = 1
    while True:
        started = time.monotonic()
        try:
            return call()
        except RetryableError as error:
            spent += time.monotonic() - started if spent else 0
            allowed = max(allowed, patience(error))
            left, asked = allowed - spent, error.retry_after or 0
            if not patience(error) or left <= 0 or asked > left:
                raise
        wait = min(max(asked, jittered(step)), left)
        sleep(wait)
        spent += wait
        step = min(2 * step, LONGEST_PATIENT_WAIT)
