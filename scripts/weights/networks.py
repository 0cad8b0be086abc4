"""Fit the two built-in networks by Adam."""

from collections.abc import Callable, Sequence

import numpy as np
from scenarios import Cases
from scipy.special import expit

from catint_dask.placement.network import Network
from catint_dask.placement.ranker import Ranker, softmax, sort_scores, winner_features

_BATCH = 256
_RATE = 0.01
# All other features are evidence: more of it never lowers an output. That keeps the networks
# sensible on catalogs that are unlike any they were fitted on.
_NOT_EVIDENCE = ("tree.", ".count", ".terms", ".second", "fit.source_")

# Given a batch's rows and outputs (documents x slots x outputs), the gradient of the loss.
Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]


def fit_ranker(lessons: Sequence[tuple[Cases, float]], names: Sequence[str]) -> Ranker:
    """Each scenario comes with its weight. `names` are the features to use."""
    ranking = _fit_ranking(lessons, [name for name in names if not name.startswith("fit.")])
    return Ranker(ranking, _fit_confidence(lessons, names, Ranker(ranking, ranking)))


def _fit_ranking(lessons: Sequence[tuple[Cases, float]], names: Sequence[str]) -> Network:
    inputs, candidates, is_right, weights = [], [], [], []
    for cases, weight in lessons:
        rows = np.flatnonzero(cases.is_right.any(axis=1))[: int(2000 * weight)]
        shape = cases.candidates[rows].shape
        inputs.append(
            np.stack([np.broadcast_to(cases.features[n][rows], shape) for n in names], -1)
        )
        candidates.append(cases.candidates[rows])
        is_right.append(cases.is_right[rows])
        weights.append(np.full(len(rows), (weight / max(len(rows), 200)) ** 0.5))
    candidates, is_right, weights = map(np.concatenate, (candidates, is_right, weights))
    weights = (weights / weights.mean()).astype(np.float32)

    def loss(rows: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        shares = softmax(outputs[:, :, 0], candidates[rows])
        wanted = (shares + 1e-9) * is_right[rows]
        wanted /= wanted.sum(axis=1, keepdims=True)
        return ((shares - wanted) * weights[rows, None])[:, :, None]

    return _adam(names, np.concatenate(inputs), loss, outputs=1, units=32, decay=1e-4, epochs=10)


def _fit_confidence(
    lessons: Sequence[tuple[Cases, float]], names: Sequence[str], ranker: Ranker
) -> Network:
    names = [*names, "rank.share", "rank.odds", "rank.second"]
    inputs, targets, weights = [], [], []
    for cases, weight in lessons:
        scores = ranker.score_terms(cases.candidates, cases.features)[0]
        order, shares = sort_scores(scores, cases.candidates)
        first = winner_features(cases.features, order, shares)
        inputs.append(np.stack([first[name] for name in names], -1))
        targets.append(
            np.column_stack([cases.has_home, cases.is_right[np.arange(len(order)), order[:, 0]]])
        )
        weights.append(
            np.column_stack([np.ones(len(order)), cases.has_home]) * weight / len(order) ** 0.75
        )
    targets, weights = np.concatenate(targets), np.concatenate(weights)
    weights = (weights / weights.mean()).astype(np.float32)

    def loss(rows: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return ((expit(outputs[:, 0]) - targets[rows]) * weights[rows])[:, None]

    return _adam(names, np.concatenate(inputs), loss, outputs=2, units=24, decay=5e-3, epochs=6)


def _adam(
    names: Sequence[str],
    inputs: np.ndarray,
    loss: Loss,
    outputs: int,
    units: int,
    decay: float,
    epochs: int,
) -> Network:
    """`inputs` is documents x slots x features. The network returned takes them unscaled."""
    random, width = np.random.default_rng(0), len(names)
    sample = inputs[::5, :6].reshape(-1, width).astype(np.float64)
    mean, spread = (
        sample.mean(axis=0).astype(np.float32),
        (sample.std(axis=0) + 0.01).astype(np.float32),
    )
    inputs = ((inputs - mean) / spread).astype(np.float32, copy=False)
    signs = np.resize(np.float32([1, -1]), units)
    rising = np.array([not any(word in name for word in _NOT_EVIDENCE) for name in names])
    start = [
        random.normal(size=(width, units)) * 0.5 / width**0.5,
        np.zeros(units),
        np.outer(signs, np.full(outputs, 0.1)),
        np.zeros((width, outputs)),
        np.zeros(outputs),
    ]
    hidden, bias, out, direct, offset = values = [each.astype(np.float32) for each in start]
    means, squares = ([np.zeros_like(each) for each in values] for _ in range(2))
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(epochs)])
    batches = np.array_split(order, len(order) // _BATCH)
    for step, rows in enumerate(batches, 1):
        x = inputs[rows].reshape(-1, width)
        active = np.maximum(x @ hidden + bias, 0)
        result = (active @ out + x @ direct + offset).reshape(len(rows), -1, outputs)
        error = loss(rows, result).reshape(-1, outputs).astype(np.float32) / len(rows)
        back = np.dot(error, out.T) * (active > 0)
        gradients = [
            x.T @ back + decay * hidden,
            back.sum(axis=0),
            active.T @ error + decay * out,
            x.T @ error + decay * direct,
            error.sum(axis=0),
        ]
        rate = _RATE * (1 - step / len(batches)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for value, gradient, first, second in zip(values, gradients, means, squares, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            value -= rate * first / (np.sqrt(second) + 1e-8)
            value[np.abs(value) < 1e-12] = 0  # denormal numbers are slow
        out[:] = signs[:, None] * np.maximum(signs[:, None] * out, 0)
        hidden[rising] = signs * np.maximum(signs * hidden[rising], 0)
        direct[rising] = np.maximum(direct[rising], 0)
    hidden, direct = hidden / spread[:, None], direct / spread[:, None]
    return Network(tuple(names), hidden, bias - mean @ hidden, out, direct, offset - mean @ direct)
