"""The label thesaurus of a category: its own label and its ancestors', by halves."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from catint_dask.arrays import Array, whole
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.matrices import from_pairs, reciprocal, row_norms, scale_rows, unit_rows


def thesaurus_texts(tree: Tree) -> pa.Array:
    """Each category's description, or its name where it has none."""
    return whole(pc.coalesce(tree.columns["description"], tree.table["name"]))


def ancestry(parent: Array, categories: Array, decay: float = 0.5) -> csr_array:
    """`categories` x all categories: 1 at the category, `decay` at its parent, and so on up."""
    rows, columns, weights = [np.empty(0, int)], [np.empty(0, int)], [np.empty(0)]
    shape = (len(categories), len(parent))
    row, weight = np.arange(len(categories)), 1.0
    while (below_root := categories > ROOT).any():
        row, categories = row[below_root], categories[below_root]
        rows.append(row)
        columns.append(categories)
        weights.append(np.full(len(row), weight))
        categories, weight = parent[categories], weight * decay
    return from_pairs(np.concatenate(rows), np.concatenate(columns), np.concatenate(weights), shape)


def path_labels(parent: Array, labels: csr_array, categories: Array, norm: int) -> csr_array:
    """`L` for each of `categories`, from the weighted terms of every category's own label."""
    return unit_rows(ancestry(parent, categories) @ labels, norm)


def known_path_labels(parent: Array, labels: csr_array, categories: Array) -> csr_array:
    """`L` for cosines: shorter than 1 by the terms that the space lacks."""
    weights = ancestry(parent, categories)
    known = weights @ labels
    unknown = weights.power(2) @ np.maximum(0, 1 - np.square(row_norms(labels, 2)))
    return scale_rows(known, reciprocal(np.sqrt(np.square(row_norms(known, 2)) + unknown)))
