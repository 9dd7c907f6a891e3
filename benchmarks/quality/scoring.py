"""Score what `precedent backtest` prints, beside bm25s under the same rules."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import bm25s
import numpy as np

from benchmarks.quality.corpus import Corpus
from benchmarks.quality.evidence import Replay
from benchmarks.quality.undone import undone_fixes
from memory_engine import Change
from memory_engine.detectors.examine import examine
from memory_engine.detectors.interface import MemoryView
from memory_engine.detectors.probe import Probe

TOP = 10
Reviews = dict[str, dict]

_WORD = re.compile(r"[A-Za-z_]\w+")
_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+")


def backtest(corpus: Corpus, last: int, only: Collection[str], saved: Path) -> Reviews:
    if not saved.exists():
        with tempfile.NamedTemporaryFile("w") as wanted:
            print(*only, sep="\n", file=wanted, flush=True)
            command = [sys.executable, "-m", "app.cli", "backtest", corpus.head, "--json"]
            command += ["--repo", str(corpus.folder), "--last", str(last), "--diff-only"]
            variables = {**os.environ, "PRECEDENT_PROVIDER": "none"}
            saved.write_bytes(
                subprocess.check_output([*command, "--only", wanted.name], env=variables)
            )
    return {review["commit"]: review for review in map(json.loads, saved.read_text().splitlines())}


def _words(change: Change, message: str = "") -> list[str]:
    rows = (
        row for file in change.files for hunk in file.hunks for row in (hunk.section, *hunk.rows)
    )
    text = "\n".join([message, *(file.path for file in change.files), *rows])
    return [word.lower() for word in _WORD.findall(text) + _PART.findall(text)]


def peer(corpus: Corpus) -> Reviews:
    """BM25 over each earlier commit's message and diff. Its rarities also know the future."""
    index = bm25s.BM25()
    documents = [
        _words(change, f"{change.title} {change.description}") for change in corpus.changes
    ]
    index.index(documents, show_progress=False)
    asked = {*corpus.citations, *(repeat.offender for repeat in corpus.repeats)}
    reviews = {commit: {"findings": [], "related": []} for commit in corpus.scored}
    for place, change in enumerate(corpus.changes):
        if change.commit in asked:
            scores = index.get_scores(_words(change) or ["nothing"])[:place]
            found = [{"commit": corpus.commits[at]} for at in np.argsort(-scores)[:TOP]]
            reviews[change.commit] |= {"lessons": found, "history": found}
    return reviews


def _rank(precedents: list[dict], right: Collection[str]) -> float:
    return next((n for n, p in enumerate(precedents[:TOP], 1) if p["commit"] in right), np.inf)


def score(corpus: Corpus, reviews: Reviews) -> Counter[str]:
    total: Counter[str] = Counter()

    def count(measure: str, value: float) -> None:
        total.update({measure: value, f"of {measure}": 1})

    for repeat in corpus.repeats:
        review = reviews[repeat.offender]
        count("repeats", _rank(review["lessons"], repeat.fixes) <= TOP)
        placed = (f for f in review["findings"][:5] if repeat.is_at(f["path"], f["line"]))
        caught = any(_rank(finding["precedents"], repeat.fixes) <= 3 for finding in placed)
        count("caught", caught)
        count("shown", caught or _rank(review["related"], repeat.fixes) <= 3)
    for commit in corpus.ordinary:
        count("listed", bool(reviews[commit]["related"]))
    for commit, named in corpus.citations.items():
        count("cited", 1 / _rank(reviews[commit]["history"], named))
    for measure, commits in corpus.samples.items():
        total.update(alarms(measure, [reviews[commit] for commit in commits]))
    return total


def alarms(measure: str, reviews: Collection[dict]) -> dict[str, int]:
    alarmed = sum(bool(review["findings"]) for review in reviews)
    return {measure: alarmed, f"of {measure}": len(reviews)}


def score_undoing(corpus: Corpus, replay: Replay) -> Counter[str]:
    total: Counter[str] = Counter()
    for case in undone_fixes(corpus):
        for measure, change in (("undone", case.in_place), ("undone and moved", case.moved)):
            matches = examine(
                Probe(change), MemoryView([replay.substrate], change.commit, TOP, 0)
            ).matches
            flagged = any(p.id == case.fix for m in matches if m.sure for p in m.precedents)
            total.update({measure: flagged, f"of {measure}": 1})
    return total


def summary(total: Counter[str]) -> str:
    measures = [measure for measure in total if f"of {measure}" in total]
    return ", ".join(
        f"cited {total[m] / total[f'of {m}']:.3f} of {total[f'of {m}']}"
        if m == "cited"
        else f"{m} {total[m]:d}/{total[f'of {m}']}"
        for m in measures
    )
