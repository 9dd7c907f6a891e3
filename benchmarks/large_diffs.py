"""Measure the rebuilding of a withheld diff, beside difflib on the same lines.

python -m benchmarks.large_diffs
"""

import difflib
import random
import time
from collections.abc import Callable
from functools import partial

from app.cli import output
from app.gitlab.line_diff import unified_diff

SIZES = (800, 8_000)

Versions = tuple[list[str], list[str]]


def every_other_line(size: int) -> Versions:
    old = [f"value_{number} = {number}" for number in range(size)]
    return old, [line + " + 1" * (number % 2) for number, line in enumerate(old)]


def repeated_lines(size: int) -> Versions:
    old = [f"flag = {number % 150}" for number in range(size)]
    return old, ["flag = 0" if number % 10 == 5 else line for number, line in enumerate(old)]


def shuffled(size: int) -> Versions:
    old = [f"value_{number} = {number}" for number in range(size)]
    return old, random.Random(0).sample(old, size)


def by_difflib(old: list[str], new: list[str]) -> str:
    return "\n".join(difflib.unified_diff(old, new, lineterm=""))


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def main() -> None:
    rows = []
    for edit in (every_other_line, repeated_lines, shuffled):
        for size in SIZES:
            ours = milliseconds(partial(unified_diff, *edit(size)), repeats=5)
            peer = milliseconds(partial(by_difflib, *edit(size)), repeats=1)
            rows.append((edit.__name__, size, f"{ours:.1f}", f"{peer:.1f}"))
    output.table(("Edit", "Lines", "Precedent, ms of CPU", "difflib"), rows)


if __name__ == "__main__":
    main()
