"""The fitted weights, and the figures without each part, always on a project left out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.quality.evidence import Evidence, Labelled
from benchmarks.quality.fitting import Projects, Weights, fit_ranking, fit_sureness, rank
from memory_engine.detectors.weights import HISTORY, LESSON, SURE, combine, select
from memory_engine.holographic.binding import DIMENSIONS, atom, bind, role, unbind

TOP = 10


def _folds(projects: Projects) -> Iterator[tuple[Evidence, list[Evidence]]]:
    for left_out in projects:
        yield left_out, [project for project in projects if project is not left_out]


def _ranks(
    projects: Projects, cases: Callable[[Evidence], list[Labelled]], names: Sequence[str]
) -> np.ndarray:
    found = []
    for left_out, rest in _folds([project for project in projects if cases(project)]):
        weights = fit_ranking((case for project in rest for case in cases(project)), names)
        found += [rank(case, weights) for case in cases(left_out)]
    return np.array(found)


def cited(projects: Projects, names: Sequence[str]) -> str:
    ranks = _ranks(projects, lambda project: project.citations, names)
    return f"MRR {np.mean((ranks <= TOP) / ranks):.3f}"


def repeats(projects: Projects, names: Sequence[str]) -> str:
    ranks = _ranks(projects, lambda project: project.repeats, names)
    return f"{(ranks <= TOP).sum()} of {len(ranks)}, MRR {np.mean((ranks <= TOP) / ranks):.3f}"


def _fit_lesson(projects: Projects) -> Weights:
    return fit_ranking((case for project in projects for case in project.repeats), list(LESSON))


def rescore(projects: Projects, lesson: Weights) -> None:
    """Sureness builds on the rank of a lesson, so it must see the new weights."""
    for project in projects:
        checked = [c.signals for c in project.catches] + [r.checked for r in project.reviews]
        for signals in checked:
            signals["lesson"] = combine(lesson, signals)


def _unswept(project: Evidence) -> Evidence:
    def without(case: Labelled) -> Labelled:
        kept = ~case.signals["swept"]
        return Labelled(select(case.signals, kept), case.right[kept], case.placed[kept])

    return replace(project, repeats=list(map(without, project.repeats)))


def report(projects: Projects) -> None:
    print("HISTORY =", fit_ranking((c for p in projects for c in p.citations), list(HISTORY)))
    print("LESSON =", lesson := _fit_lesson(projects))
    rescore(projects, lesson)
    print("SURE =", fit_sureness(projects, list(SURE)))
    for measure, weights in ((cited, HISTORY), (repeats, LESSON)):
        print(f"\n{measure.__name__}, leaving one project out: {measure(projects, list(weights))}")
        for name in (name for name in weights if name != "one"):
            others = [other for other in weights if other != name]
            print(f"  without {name}: {measure(projects, others)}", flush=True)
    print("\nrepeats without the sweep:", repeats(list(map(_unswept, projects)), list(LESSON)))


def capacity(lost: float, known: int = 1000, trials: int = 10) -> int:
    """The most bound pairs of which one vector returns 95%, with a share of dimensions lost."""
    values = np.array([atom(str(number)) for number in range(known)])
    roles = np.array([role(str(number)) for number in range(80)])
    random = np.random.default_rng(0)

    def recalled(count: int) -> float:
        chosen = random.choice(known, count, replace=False)
        record = bind(roles[:count], values[chosen]).sum(axis=0)
        record *= random.random(DIMENSIONS) >= lost
        return np.mean((unbind(record, roles[:count]) @ values.T).argmax(axis=1) == chosen)

    counts = range(2, len(roles), 2)
    return next(n - 2 for n in counts if np.mean([recalled(n) for _ in range(trials)]) < 0.95)
