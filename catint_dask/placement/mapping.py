"""The category map: where each source category belongs in the destination."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from catint_dask.arrays import Array, owners
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.expansion.labels import ancestry
from catint_dask.matrices import (
    Packed,
    best_slots,
    keep_entries,
    matrix,
    reciprocal,
    row_sums,
    scale_rows,
)

RELATIONS = np.array(["same", "narrower", "split", "no match"])
_SAME, _NARROWER, _SPLIT, _NO_MATCH = range(4)

_MOST = 0.65  # the share of a category's documents that makes one destination its own
_LEAST_LISTED = 0.1
_MOST_LISTED = 5
_LEAST_AT_HOME = 0.7
# Under this mean confidence, a category's documents say less than a good match of names.
_LEAST_SURE = 0.45
_HOPELESS = 0.2


@dataclass(frozen=True)
class Flow(Packed):
    """Documents by source category, directly filed."""

    counts: csr_array  # source x destination categories, by each document's first choice
    at_home: Array  # how many the destination is expected to have a place for
    right: Array  # how many first choices are expected to be right

    def __add__(self, other: "Flow") -> "Flow":
        return Flow(
            self.counts + other.counts, self.at_home + other.at_home, self.right + other.right
        )


@dataclass(frozen=True)
class NamedMap:
    """For each source category, what its labels alone suggest."""

    category: Array  # with no match, the suggested parent
    score: Array
    is_same: Array
    has_match: Array


def category_map(
    source: Tree, destination: Tree, permitted: Array, flow: Flow, named: NamedMap, pins: Array
) -> pa.Table:
    """A category is judged by its own documents, else by those below it, else by its labels."""
    # Links and corrections may lie in a barred branch, but the map may not.
    open_counts = keep_entries(flow.counts, permitted[flow.counts.indices])
    has_own = row_sums(open_counts) > 0
    above = ancestry(source.parent, np.arange(len(source)), decay=1)
    # Rows: each category. Columns: the categories whose documents speak for it.
    speakers = keep_entries(
        above, ~has_own[above.indices] | (above.indices == owners(above.indptr))
    ).T.tocsr()
    counts, everyone = speakers @ open_counts, speakers @ row_sums(flow.counts)
    totals = row_sums(counts)
    at_home, sureness = (
        (speakers @ each) * reciprocal(everyone) for each in (flow.at_home, flow.right)
    )

    used, columns = np.unique(counts.indices, return_inverse=True)
    rolled = matrix(counts.indptr, columns, counts.data, len(used)) @ ancestry(
        destination.parent, used, decay=1
    )
    row = owners(rolled.indptr)
    common = np.full(len(source), ROOT)  # the deepest category that has most of them below it
    holds_most = rolled.data >= _MOST * totals[row]
    np.maximum.at(common, row[holds_most], rolled.indices[holds_most])

    # A heading above other categories maps to such a branch, where there is one.
    is_heading = ~has_own & permitted[common]
    branches = keep_entries(rolled, is_heading[row] & (rolled.indices == common[row]))
    categories, documents = best_slots(branches + scale_rows(counts, ~is_heading), _MOST_LISTED)
    shares = documents * reciprocal(totals)[:, None]
    arriving = np.bincount(flow.counts.indices, flow.counts.data, len(destination))
    arriving = np.where(
        is_heading, destination.subtree_sums(arriving)[common], arriving[categories[:, 0]]
    )
    relation = np.where(
        (2 * documents[:, 0] > arriving) & (sureness >= _LEAST_SURE), _SAME, _NARROWER
    )
    relation[named.is_same & (named.category == categories[:, 0])] = _SAME
    relation[shares[:, 0] < _MOST] = _SPLIT

    def settle(rows: Array, category: Array, share: Array | float, kind: Array | int) -> None:
        categories[rows], shares[rows], documents[rows] = -1, 0, 0
        for column, values in (
            (categories[:, 0], category),
            (shares[:, 0], share),
            (relation, kind),
        ):
            column[rows] = np.broadcast_to(values, len(source))[rows]

    parent = np.where(destination.is_leaf[common], destination.parent[common], common)
    is_lost = (at_home < _LEAST_AT_HOME) | (sureness < _HOPELESS)
    settle(is_lost, parent, 0, _NO_MATCH)
    # A heading's few documents may all lie in one corner of the branch that has its name.
    is_namesake = ~has_own & (named.category < common) & (common < destination.end[named.category])
    goes_by_name = (totals == 0) | (
        named.is_same & (is_lost | is_namesake | (sureness < _LEAST_SURE))
    )
    by_name = np.where(named.has_match, np.where(named.is_same, _SAME, _NARROWER), _NO_MATCH)
    settle(goes_by_name, named.category, named.score * named.has_match, by_name)
    settle((pins >= 0) & ((totals == 0) | (relation == _NO_MATCH)), pins, 1, _NARROWER)

    listed = shares >= _LEAST_LISTED
    listed[:, 0] = True
    listed[ROOT] = False
    row, slot = np.nonzero(listed)
    return pa.table(
        {
            "source_category": row.astype(np.int32),
            "destination_category": categories[listed],
            "rank": (slot + 1).astype(np.int32),
            "share": np.minimum(shares[listed], 1),
            "documents": np.round(documents[listed]).astype(np.int32),
            "relation": pa.array(RELATIONS.tolist()).take(relation[row]),
        }
    )
