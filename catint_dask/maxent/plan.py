"""Divide the tree's classifiers into shards of about equal work."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from catint_dask.arrays import Array, offsets_of
from catint_dask.catalog.tree import ROOT, Tree

# Costs are in term values read. These say what the other kinds of work are worth in those.
_OUTCOMES_PER_VALUE = 24
_FIXED_COST = 300
_LEAST_SHARDS = 6
# In tasks. With less work in all, or in a chunk, moving weights costs more than sharing saves.
_LARGE, _CHUNK = 2.5, 2
_TASKS_PER_SECTION = 4
_TASKS_BELOW_TRUNK = 8

TRUNK = -1


class Shard(NamedTuple):
    """The classifiers of categories `first..last`, which learn from rows `start:stop`.

    With more than one chunk it is a single large category. Otherwise it is a pack of whole
    subtrees, or the top of one.

    A section is a run of shards with whole subtrees. The classifiers above them are the `TRUNK`.
    """

    first: int
    last: int
    start: int
    stop: int
    chunks: int
    cost: float
    section: int


def plan_shards(
    tree: Tree, rows: Array, entries: int, task_size: int, classifier: str
) -> list[Shard]:
    """`rows` counts each category's own rows; `entries` is the number of term values in all."""
    offsets = offsets_of(rows)
    inner = np.flatnonzero(~tree.is_leaf)
    children = np.bincount(tree.parent[1:], minlength=len(tree))[inner]
    # A softmax with one outcome, as above a lone top-level category, reads nothing.
    reads = (children + (rows[inner] > 0) > 1) | (classifier != "softmax")
    below = tree.subtree_sums(rows)[inner] * reads
    starts = np.where(reads, offsets[inner], offsets[-1])
    stops = np.where(reads, offsets[tree.end[inner]], 0)
    cost = _FIXED_COST + below * (entries / offsets[-1] + children / _OUTCOMES_PER_VALUE)
    chunks = np.where(
        (classifier != "svm") & (cost > _LARGE * task_size),
        np.minimum(np.ceil(cost / (_CHUNK * task_size)), below),
        1,
    )

    pack_cost = min(task_size, max(cost.sum() / _LEAST_SHARDS, task_size / 20))
    section = _sections(tree, inner, cost / task_size)
    alone = (chunks > 1) | (cost > pack_cost) | (section == TRUNK)
    pack = np.cumsum(np.where(alone, 0, cost)) // pack_cost
    # A pack reads every row between its categories, so it must not span a huge leaf.
    block = offsets[inner] * (entries / offsets[-1]) // task_size
    cuts = np.flatnonzero(alone[1:] | alone[:-1] | np.diff([pack, block, section]).any(axis=0)) + 1
    return [
        Shard(
            int(inner[start]),
            int(inner[stop - 1]),
            int(starts[start:stop].min()),
            int(stops[start:stop].max()),
            int(chunks[start]),
            float(cost[start:stop].sum()),
            int(section[start]),
        )
        for start, stop in pairwise([0, *cuts, len(inner)])
    ]


def _sections(tree: Tree, inner: Array, cost: Array) -> Array:
    """The section of each category with children. `cost` is in tasks."""
    costs = np.zeros(len(tree))
    costs[inner] = cost
    is_trunk = tree.subtree_sums(costs) > _TASKS_BELOW_TRUNK
    is_trunk[ROOT] = True
    own = np.where(is_trunk[inner], 0, cost)
    begun = np.where(is_trunk[tree.parent[inner]], (np.cumsum(own) - own) // _TASKS_PER_SECTION, 0)
    return np.where(is_trunk[inner], TRUNK, np.maximum.accumulate(begun))
