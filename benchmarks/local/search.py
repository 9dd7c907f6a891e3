"""MRR@10 over distinct files, for Precedent and its peers on the same questions."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np

from app.memory.context import context
from app.memory.embeddings import embed
from app.memory.markdown import count_tokens
from app.memory.recall import recall
from app.models import build_embedder
from app.settings import Settings
from benchmarks.local import peers
from benchmarks.local.questions import Project, Question
from memory_engine import Memory, Space
from memory_engine.code.text import decode
from memory_engine.scanner import scan_files

GLYPHS_ASKED = 100
BUDGETS = (500, 2000)

Rankings = Iterator[tuple[str, list[list[str]]]]


def report(projects: list[Project], glias: list[Path], cache: Path | None) -> None:
    ranks: dict[str, list[float]] = defaultdict(list)
    savings: dict[int, list[tuple[int, int, bool]]] = defaultdict(list)
    for project in projects:
        with Memory() as memory:
            space = memory.space(project.name)
            scan_files(space, project.files.items())
            for name, found in _rankings(project, space, glias, cache):
                ranks[name] += map(reciprocal_rank, found, project.questions)
            for budget in BUDGETS:
                savings[budget] += (_saving(project, space, q, budget) for q in project.questions)

    asked = [question for project in projects for question in project.questions]
    print(f"\n{', '.join(project.name for project in projects)}: {len(asked)} questions")
    groups = sorted({question.group for question in asked} - {""})
    for name, own in ranks.items():
        by_group = (
            f"{group} {mean(r for r, q in zip(own, asked, strict=True) if q.group == group):.3f}"
            for group in groups
        )
        error = np.std(own) / len(own) ** 0.5
        print(f"  {name:<36}{mean(own):.3f} ± {error:.3f}  {'  '.join(by_group)}")
    for budget, rows in savings.items():
        spent, whole, right = map(sum, zip(*rows, strict=True))
        print(
            f"  context of {budget} tokens: {1 - spent / whole:.1%} saved against its files; "
            f"a right file is there for {right / len(rows):.1%}"
        )


def reciprocal_rank(found: list[str], question: Question) -> float:
    first = list(dict.fromkeys(found))[:10]
    return next((1 / rank for rank, path in enumerate(first, 1) if path in question.files), 0.0)


def _rankings(project: Project, space: Space, glias: list[Path], cache: Path | None) -> Rankings:
    yield "Precedent", _recalled(project, space, None)
    yield "bm25s, files", peers.bm25(project)
    yield "bm25s, files, identifiers split", peers.bm25(project, peers.split_identifiers)
    yield "bm25s, 40 lines, identifiers split", peers.bm25(project, peers.split_identifiers, 40)
    for installed in glias:
        yield peers.glia_name(installed), peers.glia(project, installed)
    if cache:
        yield from _with_embeddings(project, space, cache)


def _with_embeddings(project: Project, space: Space, cache: Path) -> Rankings:
    from benchmarks.local import minilm

    with minilm.served() as url:
        settings = Settings(
            provider="openai", model_base_url=url, embedding_model=minilm.MODEL, data_dir=cache
        )
        embedder = build_embedder(settings)
        index = embed(space, embedder)
        probes = embedder.documents([question.text for question in project.questions])
        nearest = np.argsort(-(probes @ index.vectors.T))[:, :GLYPHS_ASKED]
        yield "MiniLM alone", [[index.glyphs[at].path for at in row] for row in nearest]
        yield "Precedent with MiniLM", _recalled(project, space, settings)


def _recalled(project: Project, space: Space, settings: Settings | None) -> list[list[str]]:
    answers = [recall([space], q.text, GLYPHS_ASKED, settings=settings) for q in project.questions]
    if notes := {answer.note for answer in answers} - {""}:
        raise RuntimeError(notes)
    return [[precedent.path or "" for precedent in answer.results] for answer in answers]


def _saving(project: Project, space: Space, asked: Question, budget: int) -> tuple[int, int, bool]:
    page = context([space], asked.text, tokens=budget)
    whole = sum(count_tokens(decode(project.files[path]).text) for path in page.paths)
    return page.tokens, whole, bool(asked.files.intersection(page.paths))
