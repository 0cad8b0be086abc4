"""Each category's mean document, and how closely its own documents keep to it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.matrices import Packed, from_pairs, keep_entries, reciprocal, row_norms, scale_rows
from catint_dask.placement.search import cosines

# Smaller values are cut from a centroid, which bounds its length.
_LEAST_VALUE = 0.025
# A category's cohesion leans on that of the others as if on this many pairs of documents.
_LEANING = 6
_COHESION_OF_LABELS = 0.2  # where no category has two documents


@dataclass(frozen=True)
class Centroids(Packed):
    """For a run of categories."""

    start: Array  # holds the first category's number
    rows: csr_array
    # Turns a cosine with the centroid into the mean cosine with the category's documents, as a
    # multiple of their mean cosine with each other.
    scale: Array

    @property
    def first(self) -> int:
        return int(self.start[0])

    @classmethod
    def of(cls, text: csr_array, category: Array, shown: Array) -> "Centroids":
        """From rows sorted by category, of which only those `shown` count."""
        first, last = (category[0], category[-1]) if len(category) else (0, 0)
        members = from_pairs(
            category - first, np.arange(len(shown)), shown, (last - first + 1, len(shown))
        )
        sums = members @ text
        lengths, sizes = row_norms(sums, 2), members @ (np.diff(text.indptr) > 0)
        products, pairs = np.maximum(np.square(lengths) - sizes, 0), sizes * (sizes - 1)
        usual = (
            np.mean(products[pairs > 0] / pairs[pairs > 0]) if pairs.any() else _COHESION_OF_LABELS
        )
        cohesion = (products + _LEANING * usual) / (pairs + _LEANING) + 0.002
        rows = scale_rows(sums, reciprocal(lengths))
        scale = (lengths * reciprocal(sizes) / cohesion).astype(np.float32)
        return cls(np.array([first]), keep_entries(rows, rows.data >= _LEAST_VALUE), scale)


def compare(text: csr_array, shards: Iterable[Centroids], categories: Array) -> tuple[Array, Array]:
    """Each document's cosine with its `categories`, and how typical of them it is (0 to 1)."""
    cosine, typical = np.zeros((2, *categories.shape), np.float32)
    for shard in shards:
        found = cosines(text, shard.rows, categories, shard.first)
        np.maximum(cosine, found, out=cosine)
        np.maximum(
            typical, found * shard.scale.take(categories - shard.first, mode="clip"), out=typical
        )
    return cosine, typical / (1 + typical)
