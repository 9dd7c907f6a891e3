import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
from unittest import mock

import typer

from benchmarks.quality import ablation, scoring
from benchmarks.quality.corpus import WINDOW, YOUNG, Corpus
from benchmarks.quality.evidence import Evidence, Replay, gather
from benchmarks.quality.fitting import rank
from benchmarks.quality.offered import offered
from benchmarks.quality.renamed import shortlisted
from memory_engine.detectors.weights import LESSON
from memory_engine.index import features

cli = typer.Typer(add_completion=False)

Clones = Annotated[list[Path], typer.Argument(help="Clones, each named as its project is.")]
Keep = Annotated[Path | None, typer.Option(help="Keep replays here, and use those that it has.")]


@contextmanager
def _folder(keep: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        yield folder


@cli.command()
def measure(clones: Clones, keep: Keep = None, peer: bool = True, undo: bool = True) -> None:
    """Score the backtest, bm25s, and fixes that are undone."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with _folder(keep) as folder:
        for corpus in map(Corpus, clones):
            reviews = scoring.backtest(
                corpus, WINDOW, corpus.scored, folder / f"{corpus.name}.jsonl"
            )
            latest = corpus.commits[-YOUNG:]
            young = scoring.backtest(corpus, YOUNG, latest, folder / f"{corpus.name}-young.jsonl")
            scores = {"Precedent": scoring.score(corpus, reviews)}
            scores["Precedent"].update(scoring.alarms("young", young.values()))
            if undo:
                (replay := Replay()).learn(corpus.changes)
                scores["Precedent"].update(scoring.score_undoing(corpus, replay))
            if peer:
                scores["bm25s"] = scoring.score(corpus, scoring.peer(corpus))
            for name, total in scores.items():
                print(f"{corpus.name}, {name}: {scoring.summary(total)}", flush=True)
                totals[name].update(total)
    for name, total in totals.items():
        print(f"All, {name}: {scoring.summary(total)}")


def _evidence(corpus: Corpus, saved: Path) -> Evidence:
    if not saved.exists():
        saved.write_bytes(pickle.dumps(gather(corpus)))
    return pickle.loads(saved.read_bytes())


@cli.command()
def fit(clones: Clones, keep: Keep = None) -> None:
    """Print the tables of detectors/weights.py, and what each signal adds."""
    with _folder(keep) as folder:
        ablation.report([_evidence(c, folder / f"{c.name}.pickle") for c in map(Corpus, clones)])


@cli.command()
def prompts(clones: Clones) -> None:
    """Count the repeats whose earlier fix a model would be shown."""
    for corpus in map(Corpus, clones):
        print(f"{corpus.name}: {scoring.summary(offered(corpus))}", flush=True)


@cli.command()
def binding(clones: Clones) -> None:
    """Rank the repeats with no token bound to another, and the weights as they are."""
    with mock.patch.object(features, "_bind", lambda _, second: second):
        for corpus in map(Corpus, clones):
            corpus.scored = {repeat.offender for repeat in corpus.repeats}
            corpus.citations = {}
            ranks = [rank(case, LESSON) for case in gather(corpus, young=0).repeats]
            print(f"{corpus.name}: {sum(r <= ablation.TOP for r in ranks)} of {len(ranks)}")


@cli.command()
def sweep(clones: Clones) -> None:
    """Put back lines that were once edited, with other variables, and look for their sites."""
    for corpus in map(Corpus, clones):
        (replay := Replay()).learn(corpus.changes)
        print(f"{corpus.name}: {dict(shortlisted(replay))}", flush=True)


@cli.command()
def capacity() -> None:
    """How many bound pairs one vector holds, whole and damaged."""
    for lost in (0, 0.3):
        print(f"{ablation.capacity(lost)} pairs with {lost:.0%} of dimensions lost")


cli()
