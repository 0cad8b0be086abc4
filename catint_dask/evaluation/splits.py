"""Which documents to hide, and what is left of a tree without them."""

import numpy as np
import pyarrow as pa

from catint_dask.arrays import Array, hash_strings
from catint_dask.catalog.tree import ROOT, Tree


def held_out(ids: pa.Array | pa.ChunkedArray, share: float) -> Array:
    """About `share` of the ids, each by its own hash: a larger share only adds to a smaller."""
    # Parts are ranges of the same hash, so its low bits spread the choice over all of them.
    return np.asarray((hash_strings(ids) & np.uint64(0xFFFFFFFF)) < share * 2**32)


def prune(tree: Tree, wanted: Array, documents: Array) -> tuple[Tree, Array]:
    """The tree of the `wanted` categories and those above them, and each one's old number.

    `documents` replaces the old tree's counts.
    """
    keep = tree.subtree_sums(wanted) > 0
    keep[ROOT] = True
    kept, before = np.flatnonzero(keep), np.concatenate([[0], np.cumsum(keep)])
    table = tree.table.take(kept)
    changed = {
        "parent": np.where(kept == ROOT, -1, before[tree.parent[kept]]),
        "end": before[tree.end[kept]],
        "documents": documents[kept],
    }
    columns = [changed.get(name, table[name]) for name in table.column_names]
    return Tree(pa.table(columns, schema=table.schema)), kept.astype(np.int32)
