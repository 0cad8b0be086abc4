"""How good placements are, against known answers, with 95% confidence intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from catint_dask.arrays import Array, owners
from catint_dask.catalog.holders import holders
from catint_dask.catalog.tree import Tree

HANDS_FREE_ACCURACY = 0.9
TOP = 3
_BINS = 10
_RESAMPLES = 200
_Z = 1.959964


@dataclass(frozen=True)
class Outcome:
    """The test documents, a row each. Matrices are documents x categories of `tree`."""

    tree: Tree
    truth: sparse.csr_array  # true in each right category; every row has one
    filed: sparse.csr_array  # true in each category that it was filed in
    best: Array  # documents x TOP: the likeliest categories, then the root where there are fewer
    confidence: Array  # in the first of them
    auto: Array  # whether it was filed without review

    def __len__(self) -> int:
        return len(self.best)

    @cached_property
    def hits(self) -> Array:
        """Whether each of `best` is right."""
        rows = owners(self.truth.indptr)
        matches = self.best[rows] == self.truth.indices[:, None]
        return np.asarray(np.logical_or.reduceat(matches, self.truth.indptr[:-1]))

    @cached_property
    def held(self) -> tuple[sparse.csr_array, ...]:
        """What each category but the root should hold, does hold, and rightly holds."""
        truth, filed = (holders(marks, self.tree).T.tocsr() for marks in (self.truth, self.filed))
        return tuple(held[1:].astype(float) for held in (truth, filed, truth.multiply(filed)))

    @cached_property
    def path_f1(self) -> Array:
        """F1 of the first category's path against the nearest right one's, as sets of steps."""
        rows, depth = owners(self.truth.indptr), self.tree.depth
        true, first = self.truth.indices, self.best[rows, 0]
        common = first.copy()
        while (apart := (true < common) | (true >= self.tree.end[common])).any():
            common[apart] = self.tree.parent[common[apart]]
        scores = 2 * depth[common] / (depth[true] + depth[first])
        return np.asarray(np.maximum.reduceat(scores, self.truth.indptr[:-1]))

    @cached_property
    def levels(self) -> Array:
        """Each document's place among the distinct confidences, highest first."""
        return np.unique(-self.confidence, return_inverse=True)[1]


def ratio(above: Array, below: Array) -> Array:
    """0 where there is nothing to divide by."""
    return np.asarray(np.divide(above, below, out=np.zeros(np.shape(above)), where=below > 0))


def category_scores(true: Array, filed: Array, right: Array) -> dict[str, Array]:
    """Precision, recall and F1 from counts of documents."""
    return {
        "precision": ratio(right, filed),
        "recall": ratio(right, true),
        "f1": ratio(2 * right, true + filed),
    }


def measure(outcome: Outcome, weights: Array | None = None) -> dict[str, float]:
    """Every measure, as a fraction. `weights` counts each document that many times."""
    weights = np.ones(len(outcome)) if weights is None else weights
    counts = [matrix @ weights for matrix in outcome.held]
    micro = category_scores(*(count.sum() for count in counts))
    macro = category_scores(*(count[counts[0] > 0] for count in counts))
    right, total = outcome.hits[:, 0], weights.sum()
    bins = np.minimum(outcome.confidence * _BINS, _BINS - 1).astype(int)
    gaps = np.bincount(bins, weights * (right - outcome.confidence))
    measures = {
        **{f"micro_{name}": score for name, score in micro.items()},
        **{f"macro_{name}": scores.mean() for name, scores in macro.items()},
        **{
            name: ratio(weights[hits].sum(), weights[among].sum())
            for name, (hits, among) in _proportions(outcome).items()
        },
        "hierarchical_f1": (weights * outcome.path_f1).sum() / total,
        "hands_free": _hands_free(outcome.levels, right, weights) / total,
        "calibration_error": np.abs(gaps).sum() / total,
    }
    return {name: float(value) for name, value in measures.items()}


def intervals(outcome: Outcome) -> dict[str, tuple[float, float]]:
    """Wilson's interval for each plain proportion, and a bootstrap over documents for the rest.

    The bootstrap gives only the width. Its percentiles would be biased for macro averages,
    where rare categories drop out of a resample, and for the calibration error.
    """
    random, size = np.random.default_rng(0), len(outcome)
    resamples = [
        measure(outcome, np.bincount(random.integers(size, size=size), minlength=size) * 1.0)
        for _ in range(_RESAMPLES)
    ]
    bounds = {}
    for name, value in measure(outcome).items():
        margin = _Z * float(np.std([resample[name] for resample in resamples], ddof=1))
        bounds[name] = (max(value - margin, 0.0), min(value + margin, 1.0))
    for name, (hits, among) in _proportions(outcome).items():
        bounds[name] = _wilson(int(hits.sum()), int(among.sum()))
    return bounds


def _proportions(outcome: Outcome) -> dict[str, tuple[Array, Array]]:
    """The measures that are a share of some documents: those that count, and among which."""
    right, everyone = outcome.hits[:, 0], np.ones(len(outcome), bool)
    return {
        "accuracy": (right, everyone),
        "top3_accuracy": (np.asarray(outcome.hits.any(axis=1)), everyone),
        "auto_share": (outcome.auto, everyone),
        "auto_accuracy": (right & outcome.auto, outcome.auto),
    }


def _hands_free(levels: Array, right: Array, weights: Array) -> float:
    """The most documents that a confidence threshold accepts while enough of them are right."""
    accepted = np.cumsum(np.bincount(levels, weights))
    accuracy = ratio(np.cumsum(np.bincount(levels, weights * right)), accepted)
    return float(accepted[accuracy >= HANDS_FREE_ACCURACY].max(initial=0))


def _wilson(hits: int, trials: int) -> tuple[float, float]:
    if not trials:
        return 0.0, 1.0
    centre = (hits + _Z**2 / 2) / (trials + _Z**2)
    margin = _Z * (hits * (trials - hits) / trials + _Z**2 / 4) ** 0.5 / (trials + _Z**2)
    return (centre - margin if hits else 0.0), (centre + margin if hits < trials else 1.0)
