"""The report's counts. Each part of the source gives a small `Tally`, and tallies add up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from catint_dask.arrays import Array
from catint_dask.catalog.tree import ROOT, Tree

BINS = 20
EXAMPLES = 3
_EXAMPLE = np.dtype([("slot", "i4"), ("part", "i4"), ("row", "i4"), ("confidence", "f4")])


@dataclass(frozen=True)
class Plan:
    """What to count. It is chosen from the trees and the category map, and sent to each task."""

    statuses: tuple[str, ...]
    thresholds: tuple[float, ...]
    shown: Array  # the source categories that the page lists, ascending
    source_branches: Array
    destination_branches: Array


@dataclass(frozen=True)
class Tally:
    spread: Array  # statuses x BINS of confidence
    reaching: Array  # for each threshold, the guesses whose confidence reaches it
    flow: sparse.csr_array  # source branches x destination branches
    statuses: Array  # shown categories x statuses
    examples: Array  # for each shown category (`slot`), its most confident documents


def branches(tree: Tree) -> Array:
    """The root and the top level, ascending. Each stands for the categories up to the next.

    A branch with most of the catalog, such as DMOZ's `Top`, would make a picture of one band, so
    its children become branches too.
    """
    sizes = tree.subtree_sums(tree.documents if tree.documents.any() else tree.is_leaf)
    opened = sizes * 2 > sizes[ROOT]
    return np.concatenate([[ROOT], 1 + np.flatnonzero(opened[tree.parent[1:]])]).astype(np.int32)


def tally(
    plan: Plan, part: int, source: Array, destination: Array, confidence: Array, status: Array
) -> Tally:
    """Count one part. The arrays give each document's first category on either side."""
    statuses = len(plan.statuses)
    bins = np.minimum((confidence * BINS).astype(np.int64), BINS - 1)
    guessed = confidence[np.isin(status, [plan.statuses.index(s) for s in ("auto", "review")])]
    ends = (
        np.searchsorted(plan.source_branches, source, "right") - 1,
        np.searchsorted(plan.destination_branches, destination, "right") - 1,
    )
    shape = len(plan.source_branches), len(plan.destination_branches)
    rows = np.flatnonzero(np.isin(source, plan.shown))
    examples = np.empty(len(rows), _EXAMPLE)
    examples["slot"] = np.searchsorted(plan.shown, source[rows])
    examples["part"], examples["row"], examples["confidence"] = part, rows, confidence[rows]
    return Tally(
        spread=_crossed(status, bins, (statuses, BINS)),
        reaching=np.array([(guessed >= least).sum() for least in plan.thresholds], np.int64),
        flow=sparse.csr_array((np.ones(len(source), np.int64), ends), shape),
        statuses=_crossed(examples["slot"], status[rows], (len(plan.shown), statuses)),
        examples=_most_confident(examples),
    )


def total(tallies: Sequence[Tally]) -> Tally:
    first, *rest = tallies
    return Tally(
        spread=sum((one.spread for one in rest), first.spread),
        reaching=sum((one.reaching for one in rest), first.reaching),
        flow=sum((one.flow for one in rest), first.flow),
        statuses=sum((one.statuses for one in rest), first.statuses),
        examples=_most_confident(np.concatenate([one.examples for one in tallies])),
    )


def _crossed(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    cells = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def _most_confident(examples: Array) -> Array:
    ordered = examples[np.lexsort((-examples["confidence"], examples["slot"]))]
    rank = np.arange(len(ordered)) - np.searchsorted(ordered["slot"], ordered["slot"])
    return np.asarray(ordered[rank < EXAMPLES])
