"""Where each source category's documents go, pooled and smoothed down the source's tree."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.matrices import (
    Packed,
    from_pairs,
    prune,
    reciprocal,
    row_sums,
    scale_rows,
    stack,
)
from catint_dask.placement.evidence import Batch, TextEvidence

KEPT = 24
_VOTES_PER_DOCUMENT = 4
# A category's shares lean on its parent's as if on this many documents.
_LEANING = 3


@dataclass(frozen=True)
class Pool(Packed):
    """Weight that documents put on destination categories, at most 1 from each document."""

    own: csr_array  # source x destination categories, from the documents filed directly there
    own_total: Array
    family: csr_array  # smoothed shares of the whole subtree of each source category's parent
    overall: Array  # for each destination category


def members(membership: csr_array) -> csr_array:
    """Documents x source categories, where a document with no category is at the root."""
    unfiled = np.flatnonzero(np.diff(membership.indptr) == 0)
    at_root = np.full(len(unfiled), ROOT)
    return membership + from_pairs(unfiled, at_root, np.ones(len(unfiled)), membership.shape)


@dataclass(frozen=True)
class Tally(Packed):
    """Sums over documents, with a row for each source category."""

    votes: csr_array  # the opinions on documents whose place is unknown
    links: csr_array  # the places that are known
    fit: Array  # how many documents voted, then the sums of `TextEvidence.fit`

    @classmethod
    def of(cls, batch: Batch, text: TextEvidence, known: csr_array, answers: csr_array) -> "Tally":
        """`known` and `answers` give the source and destination categories of known documents."""
        voters = members(batch.membership).T.tocsr()
        fit = np.column_stack([np.ones(voters.shape[1], np.float32), text.fit(batch)])
        votes = voters @ prune(text.opinion(), _VOTES_PER_DOCUMENT)
        return cls(votes, members(known).T.tocsr() @ answers, voters @ fit)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.votes + other.votes, self.links + other.links, self.fit + other.fit)


@dataclass(frozen=True)
class Pools(Packed):
    votes: Pool
    links: Pool
    # Means of `TextEvidence.fit` in and below each source category, and over the whole source.
    fit: Array
    overall_fit: Array

    @classmethod
    def of(cls, tree: Tree, tally: Tally) -> "Pools":
        below = np.column_stack(
            [tree.subtree_sums(sums.astype(np.float64)) for sums in tally.fit.T]
        )
        family = below[np.maximum(tree.parent, ROOT)]
        leaning = _LEANING * family[:, 1:] / np.maximum(family[:, :1], 1)
        fit = (tally.fit[:, 1:] + leaning) / (tally.fit[:, :1] + _LEANING)
        overall = below[ROOT, 1:] / max(below[ROOT, 0], 1)
        pools = _pool(tree, tally.votes), _pool(tree, tally.links)
        return cls(*pools, fit.astype(np.float32), overall.astype(np.float32))


def _pool(tree: Tree, tallied: csr_array) -> Pool:
    totals, own = row_sums(tallied), prune(tallied, KEPT)
    below = tree.subtree_sums(totals.astype(np.float64)).astype(np.float32)
    overall = np.bincount(tallied.indices, tallied.data, tallied.shape[1]).astype(np.float32)

    by_depth = np.argsort(tree.depth, kind="stable")
    levels = np.split(by_depth, np.cumsum(np.bincount(tree.depth))[:-1])
    place = np.empty(len(tree), np.int32)
    for level in levels:
        place[level] = np.arange(len(level))
    sums = [own[level] for level in levels]
    for depth in range(len(levels) - 1, 0, -1):
        level, shape = levels[depth], (len(levels[depth - 1]), len(levels[depth]))
        children = from_pairs(place[tree.parent[level]], place[level], np.ones(len(level)), shape)
        sums[depth - 1] = prune(sums[depth - 1] + children @ sums[depth], KEPT)
    shares = scale_rows(sums[0], reciprocal(below[:1]))
    families = [shares]
    for level, level_sums in zip(levels[1:], sums[1:], strict=True):
        families.append(shares[place[tree.parent[level]]])
        smoothed = prune(level_sums + families[-1] * _LEANING, KEPT)
        shares = scale_rows(smoothed, reciprocal(below[level] + _LEANING))
    family = stack(families)[np.argsort(by_depth)]
    return Pool(own, totals, family, overall)
