"""Each document's candidate categories, and the figures that they are ranked on."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.catalog.tree import Tree
from catint_dask.matrices import (
    Packed,
    best_slots,
    keep_entries,
    reciprocal,
    row_norms,
    scale_rows,
    values_at,
    with_values,
)
from catint_dask.placement.centroids import Centroids, compare
from catint_dask.placement.evidence import FIT, Batch, TextEvidence
from catint_dask.placement.names import LabelIndex, Labels
from catint_dask.placement.pooling import Pool, Pools, members
from catint_dask.placement.search import cosines

CANDIDATES = 16

Features = dict[str, Array]


@dataclass(frozen=True)
class SourceEvidence(Packed):
    """What is known of the source's categories."""

    labels: Labels
    matches: csr_array  # by labels alone
    pools: Pools


@dataclass(frozen=True)
class Destination:
    tree: Tree
    allowed: Array
    labels: LabelIndex
    centroids: Iterable[Centroids]


def describe(
    batch: Batch, text: TextEvidence, source: SourceEvidence, destination: Destination
) -> tuple[Array, Features]:
    """Candidates as documents x slots (-1 where empty), and features of that shape or one column.

    A feature's name starts with the kind of evidence that it is.
    """
    member = members(batch.membership)
    opinion, matches = text.opinion(), member @ source.matches
    votes, links = _Pooled(source.pools.votes, member), _Pooled(source.pools.links, member)
    support = opinion + (votes.support() * 0.25 + links.support() * 0.5 + matches.power(3) * 0.3)
    support = keep_entries(support, destination.allowed[support.indices])
    candidates = best_slots(support, CANDIDATES)[0]

    features = _from_text(batch, text, candidates, destination)
    features |= _from_labels(batch, member, source.labels, candidates, destination)
    features["fit.labels"] = best_slots(matches, 1)[1]
    features |= votes.features("votes", candidates, destination.tree)
    features |= links.features("links", candidates, destination.tree)
    features |= _from_tree(candidates, destination.tree)
    for name, near, overall in zip(
        FIT, (member @ source.pools.fit).T, source.pools.overall_fit, strict=True
    ):
        features[f"fit.category_{name}"] = near[:, None]
        features[f"fit.source_{name}"] = np.full((len(near), 1), overall)
    return candidates, features


def _log(share: Array, floor: float) -> Array:
    return np.asarray(np.log(share * np.float32(1 / floor) + np.float32(1)))


def _from_text(
    batch: Batch, text: TextEvidence, candidates: Array, destination: Destination
) -> Features:
    probability = values_at(text.classifier, candidates)
    centroid, typical = compare(batch.text, destination.centroids, candidates)
    features = {
        "classifier.probability": probability,
        "classifier.log": _log(probability, 0.003),
        "centroid.cosine": centroid,
        "centroid.typical": typical,
        "fit.terms": np.log1p(np.diff(batch.text.indptr), dtype=np.float32)[:, None],
        "fit.known": row_norms(batch.text, 2)[:, None],
    }
    for kind, votes, best in (
        ("words", text.word_votes, text.word_best),
        ("grams", text.gram_votes, text.gram_best),
    ):
        share = values_at(votes, candidates)
        features |= {f"{kind}.votes": share, f"{kind}.log": _log(share, 0.02)}
        features[f"{kind}.cosine"] = values_at(best, candidates)
    return features


def _from_labels(
    batch: Batch, member: csr_array, labels: Labels, candidates: Array, destination: Destination
) -> Features:
    index = destination.labels
    present = with_values(batch.text, np.ones(batch.text.nnz, np.float32))
    own = Labels(member @ labels.name, member @ labels.path, member @ labels.grams)
    name, path, grams = index.likeness(own, candidates)
    tree = destination.tree
    parents, tops = tree.parent[candidates], tree.top[candidates]
    return {
        "mentions.parent": cosines(batch.text, index.path.rows, parents),
        "labels.parent": cosines(own.path, index.path.rows, parents),
        "labels.top": cosines(own.path, index.name, tops),
        "mentions.name": cosines(batch.text, index.name, candidates),
        "mentions.path": cosines(batch.text, index.path.rows, candidates),
        "mentions.whole_name": cosines(present, index.name.power(2), candidates),
        "mentions.title": cosines(index.grams.weigh(batch.grams), index.grams.rows, candidates),
        "labels.name": name,
        "labels.path": path,
        "labels.grams": grams,
    }


def _from_tree(candidates: Array, tree: Tree) -> Features:
    documents = tree.documents[candidates]
    typical = tree.documents.sum() / max(1, np.count_nonzero(tree.documents))
    return {
        "tree.size": np.log((documents + 1) / (typical + 1), dtype=np.float32),
        "tree.small": reciprocal(documents + 1),
        "tree.leaf": tree.is_leaf[candidates].astype(np.float32),
        "tree.empty": (documents == 0).astype(np.float32),
    }


class _Pooled:
    """A pool as some documents see it, each through its own source categories."""

    def __init__(self, pool: Pool, member: csr_array) -> None:
        self._pool = pool
        self._count = member @ pool.own_total
        self._own = member @ scale_rows(pool.own, reciprocal(pool.own_total + 1))
        self._sums = member @ pool.own
        self._family = member @ pool.family

    def support(self) -> csr_array:
        return self._own + self._family * 0.15

    def features(self, kind: str, candidates: Array, tree: Tree) -> Features:
        own, family = values_at(self._own, candidates), values_at(self._family, candidates)
        overall = self._pool.overall
        total = float(overall.sum())
        expected = total * (tree.documents[candidates] + 1) / (tree.documents.sum() + len(tree))
        features = {
            "share": own,
            "log": _log(own, 0.01),
            "unanimity": -np.log(np.float32(1.02) - own),
            "family": _log(family, 0.01),
            "supply": values_at(self._sums, candidates) / (overall[candidates] + 1),
            "excess": ((overall[candidates] + 1) / (overall[candidates] + expected + 2)).astype(
                np.float32
            ),
            "count": np.log1p(self._count)[:, None],
        }
        return {f"{kind}.{name}": values for name, values in features.items()}
