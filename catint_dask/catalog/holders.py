"""A category holds its own documents and those below it."""

import numpy as np
from scipy import sparse

from catint_dask.arrays import Array, owners
from catint_dask.catalog.tree import ROOT, Tree


def filings(offsets: Array, categories: Array, tree: Tree) -> sparse.csr_array:
    """Each document's categories, as a documents x categories matrix of booleans."""
    values = np.ones(len(categories), bool)
    shape = (len(offsets) - 1, len(tree))
    return sparse.csr_array((values, (owners(offsets), categories)), shape)


def holders(filed: sparse.csr_array, tree: Tree) -> sparse.csr_array:
    """`filed` with every category above those that it marks, up to and with the root."""
    rows, categories = [owners(filed.indptr)], [filed.indices]
    while (below := categories[-1] != ROOT).any():
        rows.append(rows[-1][below])
        categories.append(tree.parent[categories[-1][below]])
    marks = np.concatenate(rows), np.concatenate(categories)
    return sparse.csr_array((np.ones(len(marks[0]), bool), marks), filed.shape)
