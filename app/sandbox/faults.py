"""Ways to make requests go wrong."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Fault:
    method: str
    """A verb, or `*`."""
    pattern: str
    """Searched in the path after `/api/v4`, without its query."""
    times: int | None
    """How many more requests it strikes; None is all of them."""
    status: int | None = None
    retry_after: int | None = None
    hangs: bool = False
    loses_reply: bool = False
    action: Callable[[], object] | None = None
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def strikes(self, method: str, path: str) -> bool:
        if self.times == 0 or self.method not in (method, "*") or not re.search(self.pattern, path):
            return False
        if self.times is not None:
            self.times -= 1
        return True

    def release(self) -> None:
        """End a hang. The requests that it held are dropped, having done nothing."""
        self.times = 0
        self.released.set()
