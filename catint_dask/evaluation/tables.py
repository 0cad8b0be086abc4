"""Where the placements went wrong: by category, and by pair of categories."""

import numpy as np
import pyarrow as pa

from catint_dask.arrays import owners
from catint_dask.evaluation.measures import Outcome, category_scores


def category_table(outcome: Outcome) -> pa.Table:
    """A row for each category that should hold a test document or was given one."""
    counts = [np.diff(matrix.indptr) for matrix in outcome.held]
    shown = np.flatnonzero(counts[0] + counts[1])
    true, filed, right = (count[shown] for count in counts)
    return pa.table(
        {
            "category": outcome.tree.paths[1:].take(shown),
            "documents": true,
            "filed": filed,
            "right": right,
            **category_scores(true, filed, right),
        }
    )


def confusion_table(outcome: Outcome) -> pa.Table:
    """How often each right category was missed for each first choice, commonest first."""
    rows = owners(outcome.truth.indptr)
    wrong = ~outcome.hits[rows, 0]
    missed, size = outcome.truth.indices[wrong].astype(np.int64), len(outcome.tree)
    pairs, counts = np.unique(missed * size + outcome.best[rows[wrong], 0], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    true, first = np.divmod(pairs[order], size)
    paths = outcome.tree.paths
    return pa.table(
        {"category": paths.take(true), "filed_in": paths.take(first), "documents": counts[order]}
    )
