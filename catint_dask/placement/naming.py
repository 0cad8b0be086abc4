"""Map categories by their labels alone, from the top of the source's tree down."""

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.matrices import best_slots
from catint_dask.placement.mapping import NamedMap
from catint_dask.placement.names import MATCHES

_WITHIN_PARENT = 0.15
_LEAST_SCORE = 0.5


def map_by_names(source: Tree, destination: Tree, permitted: Array, matches: csr_array) -> NamedMap:
    candidates, scores = best_slots(matches, MATCHES)
    scores[(candidates < 0) | ~permitted[candidates]] = -1
    category = np.full(len(source), ROOT, np.int32)
    score = np.zeros(len(source), np.float32)
    is_same = np.zeros(len(source), bool)
    for depth in range(1, source.depth.max() + 1):
        level = np.flatnonzero(source.depth == depth)
        above = category[source.parent[level]][:, None]
        within = (candidates[level] >= above) & (candidates[level] < destination.end[above])
        total = scores[level] + _WITHIN_PARENT * within
        best = total.argmax(axis=1)
        is_same[level] = total.max(axis=1) >= _LEAST_SCORE
        category[level] = np.where(is_same[level], candidates[level, best], above[:, 0])
        score[level] = np.where(is_same[level], scores[level, best], score[source.parent[level]])
    return NamedMap(category, score, is_same, permitted[category])
