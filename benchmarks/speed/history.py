"""Learning curl's history beside `git log`, and reviewing against it."""

import resource
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.reviewer import review
from benchmarks.quality.corpus import WINDOW, Corpus
from benchmarks.speed.timing import Took, at_the_median, middle, timed
from memory_engine import Change, Memory, Outcome, Space

HELD_BACK = 300
"""The latest commits are reviewed, so the window that is learned ends before them."""


def report(folder: Path) -> None:
    corpus = Corpus(folder)
    end = f"{corpus.head}~{HELD_BACK}"
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small.db"), Path(scratch, "large.db")
        tenth = _learn(folder, end, WINDOW // 10, small)
        log = ["git", "-C", folder, "log", "--first-parent", "-m", "-p", f"-{WINDOW}", end]
        git = timed(lambda: subprocess.run(log, stdout=subprocess.DEVNULL, check=True))
        whole = _learn(folder, end, WINDOW, large)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"Learn {WINDOW:,} commits: {whole}; git log: {git}; {whole.over(git)}")
        print(f"  peak {peak:.0f} MB, store {large.stat().st_size / 1e6:.0f} MB")
        print(f"  against a tenth of them: {whole.over(tenth)}", flush=True)
        changes = corpus.repository.changes_of(corpus.commits[-HELD_BACK:])
        typical = [change for change in changes if 70 <= _added(change) <= 140]
        with Memory(small) as young, Memory(large) as old:
            _review(young.space(), old.space(), typical)
        _review_with_outcomes(large, typical)


def _learn(folder: Path, end: str, last: int, store: Path) -> Took:
    command = [sys.executable, "-m", "app.cli", "history", end, "--last", str(last)]
    command += ["--repo", str(folder), "--db", str(store)]
    return timed(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def _added(change: Change) -> int:
    return sum(line.mark == "+" for file in change.files for line in file.lines())


def _peak(space: Space, change: Change) -> int:
    """The most that a review allocates, in bytes."""
    tracemalloc.start()
    space.examine(change)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _review(young: Space, old: Space, changes: list[Change]) -> None:
    loaded = [_peak(space, changes[0]) for space in (young, old)]
    before, now = (at_the_median(space.examine, changes) for space in (young, old))
    print(f"Review about 100 added lines: {now}, the median of {len(changes)}")
    print(f"  against a tenth of the store: {now.over(before)}")
    print(f"  RAM to load it: {loaded[1] / 1e6:.0f} MB, {loaded[1] / loaded[0]:.1f} times")
    tens = [changes[at : at + 10] for at in range(0, len(changes) - 9, 10)]
    joined = [replace(ten[0], files=sum((c.files for c in ten), ())) for ten in tens]
    print(f"  ten such diffs as one: {at_the_median(old.examine, joined).over(now)}")
    print(f"  and their RAM: {_peak(old, joined[0]) / _peak(old, changes[0]):.1f} times")


def _review_with_outcomes(store: Path, changes: list[Change]) -> None:
    """A whole review with no model, by turns in two stores, so that drift falls on both."""
    copy = shutil.copy(store, store.with_name("copy.db"))
    with Memory(store) as first, Memory(copy) as second:
        spaces = {300: first.space(), 30_000: second.space()}
        cited = [glyph.id for glyph in first.space().glyphs(limit=1000)]
        for count, space in spaces.items():
            space.record(_outcome(number, cited) for number in range(count))
            review(changes[0], space)
        took: dict[int, list[Took]] = {count: [] for count in spaces}
        for turn, change in enumerate(changes * 2):
            # Whichever goes second finds the change's lines in the caches.
            for count in sorted(spaces, reverse=turn % 2 == 1):
                took[count].append(timed(partial(review, change, spaces[count])))
    few, many = map(middle, took.values())
    print(f"With 300 outcomes: {few}; with 30,000: {many}; {many.over(few)}")


def _outcome(number: int, cited: list[str]) -> Outcome:
    """One in ten is a rejection."""
    verdict = "accepted" if number % 10 else "dismissed"
    finding, glyphs = f"!{number // 5}:{number:016x}", (cited[number % len(cited)],)
    code, message = f"+result = step_{number}(data);", f"The result of step {number} is unchecked."
    return Outcome(finding, verdict, 1.7e9 + number, glyphs, "lib/url.c", code, message)
