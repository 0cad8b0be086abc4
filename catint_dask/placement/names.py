"""How alike two catalogs' categories are, going by their labels alone."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.catalog.tree import Tree
from catint_dask.expansion.labels import known_path_labels
from catint_dask.matrices import Packed, best_slots, from_slots
from catint_dask.placement.search import Index, Postings, cosines, nearest
from catint_dask.text.grams import grams_of

_LOOKED_UP = 8
_BUDGET = 2000
MATCHES = 12


@dataclass(frozen=True)
class Labels(Packed):
    """Three views of each category's label, as rows of length 1 at most."""

    name: csr_array  # terms of its name and description
    path: csr_array  # the same with its ancestors', by halves
    grams: csr_array  # character 4-grams of its name


@dataclass(frozen=True)
class LabelPostings(Packed):
    path: Postings
    grams: Postings


@dataclass(frozen=True)
class LabelIndex(Packed):
    name: csr_array
    path: Index
    grams: Index

    @classmethod
    def of(cls, tree: Tree, labels: csr_array) -> "LabelIndex":
        path = Index.of_vectors(known_path_labels(tree.parent, labels, np.arange(len(tree))))
        return cls(labels, path, Index.of_counts(grams_of(tree.names)))

    def postings(self) -> LabelPostings:
        return LabelPostings(self.path.postings(), self.grams.postings())

    def labels_of(self, tree: Tree, labels: csr_array, categories: Array) -> Labels:
        """Some of another catalog's labels, made comparable with these."""
        grams = self.grams.weigh(grams_of(tree.names.take(categories)))
        return Labels(labels[categories], known_path_labels(tree.parent, labels, categories), grams)

    def likeness(self, labels: Labels, categories: Array) -> tuple[Array, Array, Array]:
        """Cosines by name, path and grams between each row of `labels` and its `categories`."""
        return (
            cosines(labels.name, self.name, categories),
            cosines(labels.path, self.path.rows, categories),
            cosines(labels.grams, self.grams.rows, categories),
        )

    def look_up(self, labels: Labels, postings: LabelPostings) -> csr_array:
        """The categories whose labels are most like each of these, with a score of 0 to 1."""
        size = self.name.shape[0]
        found = nearest(labels.path, self.path, postings.path, _LOOKED_UP, _BUDGET)
        found += nearest(labels.grams, self.grams, postings.grams, _LOOKED_UP, _BUDGET)
        categories = best_slots(found, MATCHES)[0]
        name, path, spelling = self.likeness(labels, categories)
        return from_slots(categories, 0.2 * name + 0.5 * path + 0.3 * spelling, size)
