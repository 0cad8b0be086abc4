"""Adjust the built-in ranking and confidence to documents whose answers are known."""

from collections.abc import Callable

import numpy as np

from catint_dask.arrays import Array
from catint_dask.placement.features import Features
from catint_dask.placement.ranker import Adjustment, Ranker, chance, softmax, sort_scores

# Priors, as precisions. Few answers leave the built-in weights nearly as they are.
_RANKING_PRECISION = 60.0
_CONFIDENCE_PRECISION = np.array([6.0, 40.0])
_NEWTON_STEPS = 3
_THRESHOLDS = np.round(np.arange(0, 1, 0.05), 2)


def teach(
    ranker: Ranker, candidates: Array, features: Features, is_right: Array
) -> tuple[Adjustment, list[dict[str, float]]]:
    """The adjustment, and the accuracy to expect at each threshold of confidence.

    Each half of the documents is judged under a ranking that the other half taught.
    """
    terms, start = ranker.score_terms(candidates, features), ranker.unadjusted()
    scores, half = np.empty(candidates.shape, np.float32), np.arange(len(candidates)) % 2 == 0
    lessons = []
    for pupils in (half, ~half):
        lessons.append(
            _fit_ranking(terms[:, ~pupils], candidates[~pupils], is_right[~pupils], start.ranking)
        )
        scores[pupils] = np.tensordot(lessons[-1], terms[:, pupils], 1)
    order, shares = sort_scores(scores, candidates)
    was_right = is_right[np.arange(len(order)), order[:, 0]]
    home, right = ranker.log_odds(features, order, shares)
    inputs = np.stack([np.ones(len(right)), right])

    def derivatives(weights: Array) -> tuple[Array, Array]:
        likely = chance(weights @ inputs)
        return inputs @ (was_right - likely), (inputs * likely * (1 - likely)) @ inputs.T

    calibration = _newton(derivatives, start.confidence, _CONFIDENCE_PRECISION)
    confidence = chance(home) * chance(calibration @ inputs)
    expected = [
        {
            "threshold": float(bar),
            "share": float(kept.mean()),
            "accuracy": float(was_right[kept].mean()),
        }
        for bar in _THRESHOLDS
        if (kept := confidence >= bar).any()
    ]
    return Adjustment(np.mean(lessons, axis=0), calibration), expected


def _fit_ranking(terms: Array, candidates: Array, is_right: Array, start: Array) -> Array:
    """A maximum-entropy model over each document's candidates."""
    found = is_right.any(axis=1)
    if not found.any():
        return start
    terms, candidates, is_right = terms[:, found], candidates[found], is_right[found]
    terms = terms - terms[:, :, :1]
    flat = terms.reshape(len(terms), -1)

    def derivatives(weights: Array) -> tuple[Array, Array]:
        shares = softmax(np.tensordot(weights, terms, 1), candidates)
        wanted = (shares + 1e-9) * is_right
        wanted /= wanted.sum(axis=1, keepdims=True)
        weighed = flat * shares.reshape(-1)
        means = weighed.reshape(terms.shape).sum(axis=2)
        return flat @ (wanted - shares).reshape(-1), weighed @ flat.T - means @ means.T

    spread = np.square(terms[:, candidates >= 0]).mean(axis=1)
    return _newton(derivatives, start, _RANKING_PRECISION * spread + 1)


def _newton(
    derivatives: Callable[[Array], tuple[Array, Array]], prior: Array, precision: Array
) -> Array:
    """Maximise a log likelihood, given as its gradient and curvature, under a Gaussian prior."""
    weights = prior
    for _ in range(_NEWTON_STEPS):
        gradient, curvature = derivatives(weights)
        step = np.linalg.solve(
            curvature + np.diag(precision), gradient - precision * (weights - prior)
        )
        weights = (weights + step / max(1, np.abs(step).max())).astype(np.float32)
    return weights
