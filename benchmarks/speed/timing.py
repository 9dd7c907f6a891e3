"""Wall and CPU time together: on a busy machine only the second can be compared."""

import os
import time
from collections.abc import Callable, Iterable
from statistics import median
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Took(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        if self.wall >= 1:
            return f"{self.wall:.1f} s ({self.cpu:.1f})"
        return f"{1000 * self.wall:.2f} ms ({1000 * self.cpu:.2f})"

    def over(self, other: "Took") -> str:
        return f"{self.wall / other.wall:.2f} times ({self.cpu / other.cpu:.2f})"


def _cpu() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def timed(work: Callable[[], object]) -> Took:
    wall, cpu = time.perf_counter(), _cpu()
    work()
    return Took(time.perf_counter() - wall, _cpu() - cpu)


def at_the_median(work: Callable[[T], object], items: Iterable[T]) -> Took:
    return middle([timed(lambda item=item: work(item)) for item in items])


def middle(samples: list[Took]) -> Took:
    return Took(*map(median, zip(*samples, strict=True)))
