"""Fit the weights, and see what they and each signal are worth on a project left out."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.quality.evidence import Evidence, Labelled
from memory_engine.detectors.repeats import thresholds
from memory_engine.detectors.weights import SURE, Signals, combine, select
from memory_engine.index.arrays import Array

Weights = dict[str, float]
Projects = Sequence[Evidence]

_SHRINKAGE = 2.0


class Bags:
    """Groups of candidates as one matrix, in which every signal has the same spread."""

    def __init__(self, bags: Sequence[Signals], names: Sequence[str]) -> None:
        self.names = names
        matrix = np.concatenate([np.stack([bag[n] for n in names], 1) for bag in bags], dtype=float)
        self.mean, self.spread = matrix.mean(axis=0), matrix.std(axis=0) + 1e-6
        self.matrix = (matrix - self.mean) / self.spread
        sizes = [len(bag[names[0]]) for bag in bags]
        self.starts, self.owner = np.cumsum([0, *sizes[:-1]]), np.repeat(range(len(bags)), sizes)

    def soft_maximum(self, scores: Array) -> tuple[Array, Array]:
        """Each bag's log-sum-exp, and each candidate's share in it."""
        top = np.maximum.reduceat(scores, self.starts)
        shares = np.exp(scores - top[self.owner])
        totals = np.add.reduceat(shares, self.starts)
        return top + np.log(totals), shares / totals[self.owner]

    def weights(self, fitted: Array) -> Weights:
        return dict(zip(self.names, (fitted / self.spread).round(2).tolist(), strict=True))


def _minimum(loss: Callable[[Array], tuple[float, Array]], size: int) -> Array:
    return minimize(loss, np.zeros(size), jac=True, method="L-BFGS-B", tol=1e-5).x


def fit_ranking(cases: Iterable[Labelled], names: Sequence[str]) -> Weights:
    """Make a right candidate as likely as possible under a softmax of its case."""
    usable = [case for case in cases if case.placed.any()]
    bags = Bags([case.signals for case in usable], names)
    wrong = np.where(np.concatenate([case.placed for case in usable]), 0, -1e3)

    def loss(weights: Array) -> tuple[float, Array]:
        scores = bags.matrix @ weights
        (every, shares), (right, wanted) = map(bags.soft_maximum, (scores, scores + wrong))
        slope = (shares - wanted) @ bags.matrix + _SHRINKAGE * weights
        return (every - right).sum() + _SHRINKAGE / 2 * weights @ weights, slope

    return bags.weights(_minimum(loss, len(names)))


def rank(case: Labelled, weights: Weights) -> float:
    """The place of the first right change, where each counts by its best candidate."""
    if not case.right.any():
        return np.inf
    scores = combine(weights, case.signals)
    changes = case.signals.get("change", np.arange(len(scores)))
    return len(set(changes[scores > scores[case.right].max()].tolist())) + 1


def fit_sureness(projects: Projects, names: Sequence[str]) -> Weights:
    """Tell a real repeat from the likeliest pair of a change that is taken to have none."""
    names = [name for name in names if name != "one"]
    real = [
        select(case.signals, case.placed & thresholds.admissible(case.signals))
        for project in projects
        for case in project.catches
    ]
    reviews = [review for project in projects for review in project.reviews if not review.undoes]
    others = [select(review.checked, thresholds.admissible(review.checked)) for review in reviews]
    real, others = ([bag for bag in side if len(bag["one"])] for side in (real, others))
    bags, wanted = Bags(real + others, names), np.arange(len(real + others)) < len(real)
    worth = np.where(wanted, len(others) / len(real) / 4, 1)

    def loss(weights: Array) -> tuple[float, Array]:
        odds, shares = bags.soft_maximum(2 * bags.matrix @ weights[:-1])
        odds = odds / 2 + weights[-1]
        error, shrunk = worth * (expit(odds) - wanted), _SHRINKAGE * weights[:-1]
        slope = np.append((error[bags.owner] * shares) @ bags.matrix + shrunk, error.sum())
        misfit = worth @ np.logaddexp(0, np.where(wanted, -odds, odds))
        return misfit + shrunk @ weights[:-1] / 2, slope

    return bags.weights(_minimum(loss, len(names) + 1)[:-1]) | {"one": SURE["one"]}
