"""Map categories by their labels alone, from the top of the source's tree down."""

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.matrices import best_slots
from catint_dask.placement.kinds import KINDS
from catint_dask.placement.mapping import NamedMap
from catint_dask.placement.names import MATCHES

# What a match loses, on the labels' scale of 0 to 1:
_TAKEN = 0.7  # times the lead of the source category that matches it best
_STRAYING = 0.15  # if it lies outside the parent's match, and again for each of that one's levels
_MOST_LEVELS = 3
_SKIPPING = 0.05  # for each level that it skips below the parent's match
_LEAST_SCORE = 0.2
_LEAST_UNAIDED = 0.36  # where no parent has a match
_LEAST_COVERED = 0.7
_LEAST_SAME = 0.6


def map_by_names(
    source: Tree, destination: Tree, permitted: Array, matches: csr_array, kinds: csr_array
) -> NamedMap:
    """With no match of its own, a category goes to what it is a kind of, or with its parent."""
    broader, covered = best_slots(kinds, KINDS)
    covered[(broader < 0) | ~permitted[broader]] = 0
    candidates, likeness = best_slots(matches, MATCHES)
    best_claim = np.zeros(len(destination), np.float32)
    np.maximum.at(best_claim, matches.indices, matches.data)
    scores = likeness - _TAKEN * (best_claim[candidates] - likeness)
    scores[(candidates < 0) | ~permitted[candidates]] = -1

    category = np.full(len(source), ROOT, np.int32)
    score, is_own = np.zeros(len(source), np.float32), np.zeros(len(source), bool)
    for depth in range(1, source.depth.max() + 1):
        level = np.flatnonzero(source.depth == depth)
        above, trust = category[source.parent[level], None], score[source.parent[level], None]
        found, levels = candidates[level], destination.depth[above]
        total = scores[level] - np.where(
            (found >= above) & (found < destination.end[above]),
            _SKIPPING * np.maximum(destination.depth[found] - levels - 1, 0) * (above != ROOT),
            _STRAYING * trust * (1 + np.minimum(levels, _MOST_LEVELS)),
        )
        best = total.argmax(axis=1)
        is_own[level] = total.max(axis=1) >= np.where(
            above[:, 0] == ROOT, _LEAST_UNAIDED, _LEAST_SCORE
        )
        cover = covered[level] * (
            (broader[level] > above) & (broader[level] < destination.end[above])
        )
        fallback = np.where(
            cover.max(axis=1) >= _LEAST_COVERED, broader[level, cover.argmax(axis=1)], above[:, 0]
        )
        category[level] = np.where(is_own[level], candidates[level, best], fallback)
        score[level] = np.where(is_own[level], likeness[level, best], trust[:, 0])
    return NamedMap(category, score, is_own & (score >= _LEAST_SAME), permitted[category])
