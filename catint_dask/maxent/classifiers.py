"""The fitted classifiers of a run of categories, in flat arrays."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from catint_dask.arrays import Array, offsets_of
from catint_dask.catalog.tree import Tree
from catint_dask.matrices import Rows


class Classifier(NamedTuple):
    category: int
    outcomes: Array  # category numbers; its own means staying
    terms: Array  # the first is the constant
    weights: Rows  # terms x outcomes


class Classifiers(NamedTuple):
    """Classifiers by ascending category, so that parents come before their children."""

    categories: Array
    outcome_offsets: Array
    outcomes: Array
    term_offsets: Array
    terms: Array
    weight_offsets: Array  # of each term of each classifier
    slots: Array
    weights: Array

    @classmethod
    def of(cls, classifiers: Iterable[Classifier]) -> "Classifiers":
        categories, outcomes, terms, tables = zip(*classifiers, strict=True)
        offsets, slots, weights = zip(*tables, strict=True)
        term_counts = np.array([len(each) for each in terms])
        starts = offsets_of(np.array([len(each) for each in weights]))
        row_starts = np.concatenate([each[:-1] for each in offsets])
        row_starts += np.repeat(starts[:-1].astype(np.int32), term_counts)
        return cls(
            np.array(categories, np.int32),
            offsets_of(np.array([len(each) for each in outcomes])),
            np.concatenate(outcomes),
            offsets_of(term_counts),
            np.concatenate(terms),
            np.append(row_starts, np.int32(starts[-1])),
            np.concatenate(slots),
            np.concatenate(weights),
        )

    def at(self, place: int) -> Classifier:
        first, last = self.term_offsets[place : place + 2]
        offsets = self.weight_offsets[first : last + 1]
        span = slice(offsets[0], offsets[-1])
        return Classifier(
            int(self.categories[place]),
            self.outcomes[self.outcome_offsets[place] : self.outcome_offsets[place + 1]],
            self.terms[first:last],
            (offsets - offsets[0], self.slots[span], self.weights[span]),
        )


def outcomes_of(tree: Tree, stays: Array, first: int, last: int) -> tuple[Array, Array]:
    """Offsets and outcomes of `first..last`: each one itself if it `stays`, then its children."""
    within = np.arange(first, tree.end[first : last + 1].max(), dtype=np.int32)
    parents = tree.parent[within]
    children = within[(parents >= first) & (parents <= last)]
    staying = within[: last + 1 - first][stays[first : last + 1]]
    deciders = np.concatenate([staying, tree.parent[children]])
    outcomes = np.concatenate([staying, children])[np.argsort(deciders, kind="stable")]
    return offsets_of(np.bincount(deciders - first, minlength=last + 1 - first)), outcomes
