"""Rank each document's candidates, and say how likely the first is to be right."""

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from catint_dask.arrays import Array
from catint_dask.matrices import Packed
from catint_dask.placement.features import Features
from catint_dask.placement.network import Network

_NO_CHANCE = -1e4


@dataclass(frozen=True)
class Adjustment(Packed):
    """What known links have taught about this pair of catalogs."""

    ranking: Array  # weights of the built-in score, then of the features
    confidence: Array  # offset and slope of the built-in log odds


@dataclass(frozen=True)
class Ranking:
    """Documents x slots, likeliest first."""

    categories: Array  # -1 in an empty slot
    confidences: Array
    has_home: Array  # for each document, the chance that the destination covers its subject


@dataclass(frozen=True)
class Ranker:
    ranking: Network
    # Two log odds: that the document has a home, and that if it has, the first candidate is it.
    confidence: Network

    def unadjusted(self) -> Adjustment:
        weights = np.zeros(1 + len(self.ranking.features), np.float32)
        weights[0] = 1
        return Adjustment(weights, np.array([0, 1], np.float32))

    def score_terms(self, candidates: Array, features: Features) -> Array:
        """What an adjustment weighs, as terms x documents x slots."""
        terms = np.empty((1 + len(self.ranking.features), *candidates.shape), np.float32)
        for term, name in zip(terms[1:], self.ranking.features, strict=True):
            term[:] = features[name]
        terms[0] = self.ranking(terms[1:])[0]
        return terms

    def log_odds(self, features: Features, order: Array, shares: Array) -> Array:
        first = winner_features(features, order, shares)
        inputs = np.stack([first[name] for name in self.confidence.features])
        return np.asarray(self.confidence(inputs)[:, :, 0])

    def rank(self, candidates: Array, features: Features, adjustment: Adjustment) -> Ranking:
        scores = np.tensordot(adjustment.ranking, self.score_terms(candidates, features), 1)
        order, shares = sort_scores(scores, candidates)
        home, right = self.log_odds(features, order, shares)
        offset, slope = adjustment.confidence
        first = (chance(home) * chance(offset + slope * right))[:, None]
        # The others share what is left, and none passes the first.
        rest = np.maximum(shares[:, 1:].sum(axis=1, keepdims=True), 1e-12)
        left = chance(home)[:, None] - first
        others = shares[:, 1:] * np.minimum(first / shares[:, :1], left / rest)
        confidences = np.hstack([first, others]).astype(np.float32)
        return Ranking(np.take_along_axis(candidates, order, 1), confidences, chance(home))


@cache
def built_in() -> Ranker:
    saved = json.loads((resources.files(__package__) / "weights.json").read_text())
    return Ranker(Network.from_json(saved["ranking"]), Network.from_json(saved["confidence"]))


def chance(log_odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def softmax(scores: Array, candidates: Array) -> Array:
    scores = np.where(candidates >= 0, scores, np.float32(_NO_CHANCE))
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def sort_scores(scores: Array, candidates: Array) -> tuple[Array, Array]:
    """The slots from best to worst, and their softmax shares in that order."""
    shares = softmax(scores, candidates)
    order = np.argsort(-shares, axis=1, kind="stable")
    return order, np.take_along_axis(shares, order, 1)


def winner_features(features: Features, order: Array, shares: Array) -> Features:
    """Each document's first candidate, as one column for each feature."""
    rows = np.arange(len(order))
    first = {
        name: values[rows, order[:, 0] if values.shape[1] > 1 else 0][:, None]
        for name, values in features.items()
    }
    share = shares[:, :1]
    return first | {
        "rank.share": share,
        "rank.odds": np.log((share + 0.002) / (1.002 - share)),
        "rank.second": shares[:, 1:2],
    }
