"""Shared fixes: the sweep over siblings, beside one memory and beside loading every index."""

import gc
import tracemalloc
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

import typer

from app.reviewer import review
from benchmarks.quality.corpus import Corpus, Repeat
from benchmarks.speed.timing import timed
from memory_engine import Change, Memory, Recollection, Space
from memory_engine.commit_records import records_of
from memory_engine.layers import with_siblings
from memory_engine.sharing.siblings import Sibling
from memory_engine.space import learn_records

PARTS, PROJECTS, CHANGES, FOLLOWING, TOP = 6, 60, 2_000, 20, 10

cli = typer.Typer()


@cli.command()
def found(clones: list[Path]) -> None:
    """Deal each history out among six projects, and look for the labelled repeats' fixes."""
    total = Counter[tuple[str, str]]()
    for clone in clones:
        total += _split(Corpus(clone))
    for way in ("one memory", "every index", "the sweep", "no sharing"):
        print(f"{way}: {total[way, 'found']} in the first {TOP}, {total[way, 'caught']} caught")


def _split(corpus: Corpus) -> Counter[tuple[str, str]]:
    total, learned = Counter[tuple[str, str]](), 0
    records = [made.record for made in records_of(corpus.repository, corpus.commits)]
    with Memory() as memory:
        whole, parts = memory.space("whole"), [memory.space(str(n)) for n in range(PARTS)]
        for number in sorted({corpus.commits.index(each.offender) for each in corpus.repeats}):
            learn_records(whole, records[learned:number])
            for part, space in enumerate(parts):
                learn_records(
                    space, (records[n] for n in range(learned, number) if n % PARTS == part)
                )
            learned, own = number, parts[number % PARTS]
            (change,) = corpus.repository.changes_of([corpus.commits[number]])
            ways = {
                "one memory": [whole],
                "every index": parts,
                "the sweep": [_sharing(own, parts)],
                "no sharing": [own],
            }
            for way, spaces in ways.items():
                answers = [space.examine(change) for space in spaces]
                for repeat in (each for each in corpus.repeats if each.offender == change.commit):
                    total[way, "found"] += _is_found(repeat, answers)
                    total[way, "caught"] += _is_caught(repeat, answers)
    return total


def _is_found(repeat: Repeat, answers: Sequence[Recollection]) -> bool:
    best = sorted((fix for answer in answers for fix in answer.lessons), key=lambda fix: -fix.score)
    return any(fix.id in repeat.fixes for fix in best[:TOP])


def _is_caught(repeat: Repeat, answers: Sequence[Recollection]) -> bool:
    matches = (
        m for answer in answers for m in answer.matches if m.sure and repeat.is_at(m.path, m.line)
    )
    return any(fix.id in repeat.fixes for match in matches for fix in match.precedents)


@cli.command()
def cost(clones: list[Path], store: Path) -> None:
    """Make 60 projects of 2,000 changes in STORE, if it lacks them, and review what came next."""
    stretches = [
        (corpus, start)
        for corpus in map(Corpus, clones)
        for start in range(0, len(corpus.commits) - CHANGES - 100, CHANGES)
    ]
    with Memory(store) as memory:
        for number, (corpus, start) in enumerate(islice(cycle(stretches), PROJECTS)):
            if not (space := memory.space(str(number))).revision():
                made = records_of(corpus.repository, corpus.commits[start:][:CHANGES])
                learn_records(space, (each.record for each in made))
    reviews = [
        (str(number), change)
        for number, (corpus, start) in enumerate(stretches[:PROJECTS])
        for change in corpus.repository.changes_of(corpus.commits[start + CHANGES :][:FOLLOWING])
    ]
    print(f"{len(stretches)} different stretches of history, {len(reviews)} reviews")
    alone = _measure("no sharing", store, reviews, lambda own, _: [own])
    swept = _measure("the sweep", store, reviews, lambda own, every: [_sharing(own, every)])
    print(f"The sweep takes {swept / alone:.2f} times the CPU")
    _measure("every index", store, reviews[::FOLLOWING], lambda _, every: every, budget_mb=4_000)


def _measure(
    name: str,
    store: Path,
    reviews: Sequence[tuple[str, Change]],
    asked: Callable[[Space, list[Space]], list[Space]],
    budget_mb: int = 400,
) -> float:
    """The first round loads what is needed, and the second is timed."""
    with Memory(store, budget_mb=budget_mb) as memory:
        every = memory.spaces()

        def work(space: str, change: Change) -> None:
            for each in asked(memory.space(space), every):
                review(change, each)

        tracemalloc.start()
        for each in reviews:
            work(*each)
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        cpu = mean(timed(lambda each=each: work(*each)).cpu for each in reviews)
    print(f"{name}: {1000 * cpu:.0f} ms a review, {held / 2**20:.0f} MB held")
    return cpu


def _sharing(own: Space, spaces: Sequence[Space]) -> Space:
    names = [space.name for space in spaces if space.name != own.name]
    return with_siblings(own, [Sibling(name, f"group/{name}", "") for name in names])


if __name__ == "__main__":
    cli()
