"""Where documents may be filed."""

import numpy as np
import pyarrow as pa

from catint_dask.arrays import Array
from catint_dask.catalog.paths import find_categories
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.errors import CatintError


def permitted(tree: Tree, leaves_only: bool, exclude: tuple[str, ...]) -> Array:
    """For each category, whether the user's limits let a document go there."""
    is_open = tree.is_leaf if leaves_only else np.ones(len(tree), bool)
    is_open[ROOT] = False
    branches = find_categories(tree, pa.array(exclude, pa.large_string())) if exclude else ()
    for path, branch in zip(exclude, branches, strict=True):
        if branch < 0:
            raise CatintError(f"--exclude: the destination has no category {path!r}.")
        is_open[branch : tree.end[branch]] = False
    return is_open
