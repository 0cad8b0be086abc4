"""The order in which to review documents, so that the first answers teach the most."""

import numpy as np

from catint_dask.arrays import Array

# Below this confidence a document may well have no home, and then it has no answer to teach.
_HOPELESS = 0.1


def teaching_order(source_category: Array, category: Array, confidence: Array) -> Array:
    """Indices of these documents, the most useful first. `category` is each one's suggestion.

    An answer teaches where the rest of its source category belongs. So a category is asked about
    in proportion to the mistakes that it is expected to hold, and each further question about
    it is worth less. Its questions are spread in the same way over its suggestions.
    """
    doubt = (1.0 - confidence.astype(np.float64)) * np.minimum(1.0, confidence / _HOPELESS)
    suggestion = source_category.astype(np.int64) << 32 | category.astype(np.int64)
    within_category = _worth(suggestion, doubt, doubt)
    return np.argsort(-_worth(source_category, doubt, within_category), kind="stable")


def _worth(group: Array, doubt: Array, priority: Array) -> Array:
    """The summed doubt of each document's group, divided by its turn in that group."""
    order = np.lexsort((-priority, group))
    _, starts, groups = np.unique(group[order], return_index=True, return_inverse=True)
    turn = np.arange(len(order)) - starts[groups] + 1
    worth = np.empty(len(order))
    worth[order] = np.bincount(groups, doubt[order])[groups] / turn
    return worth
