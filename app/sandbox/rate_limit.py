"""GitLab's limit on API requests: so many in each minute of the clock."""

import math
from dataclasses import dataclass

PERIOD_SECONDS = 60


@dataclass
class RateLimit:
    per_minute: int
    busiest: int = 0
    """The most requests that any one minute has seen."""
    _used: int = 0
    _reset: int = 0

    def count(self, now: float) -> dict[str, str]:
        """Count a request, and give the headers of its reply. One too many has `Retry-After`."""
        if now >= self._reset:
            self._used = 0
            self._reset = (int(now) // PERIOD_SECONDS + 1) * PERIOD_SECONDS
        self._used += 1
        self.busiest = max(self.busiest, self._used)
        headers = {
            "RateLimit-Limit": str(self.per_minute),
            "RateLimit-Remaining": str(max(self.per_minute - self._used, 0)),
            "RateLimit-Reset": str(self._reset),
        }
        if self._used > self.per_minute:
            headers["Retry-After"] = str(math.ceil(self._reset - now))
        return headers
