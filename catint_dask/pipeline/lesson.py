"""What the classifiers and the centroids learn from."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from catint_dask.arrays import Array
from catint_dask.matrices import rows_of
from catint_dask.maxent.classifiers import outcomes_of
from catint_dask.maxent.iis import Rule
from catint_dask.maxent.plan import Shard
from catint_dask.maxent.problem import Examples, Gatherer
from catint_dask.pipeline.sorting import NO_DOCUMENT, Sorted, rows_per_category
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.vectors import TermSpace
from catint_dask.settings import ModelSettings

# A large destination keeps one document in so many from its classifiers and centroids. Known links
# among those can then be placed as new documents, with no second training.
RESERVE_FROM = 100_000
RESERVE_EVERY = 50


@dataclass(frozen=True)
class Lesson:
    """The sorted rows, but for the reserve and some `hidden` documents."""

    catalog: Catalog
    terms: TermSpace
    rows: Sorted
    settings: ModelSettings
    hidden: Array

    @property
    def key(self) -> list[Any]:
        hidden = hashlib.sha256(self.hidden.tobytes()).hexdigest()
        return [self.rows.stage.key, self.settings.model_dump(), hidden]

    @property
    def exclusive(self) -> bool:
        return self.settings.classifier == "softmax"

    @property
    def rule(self) -> Rule:
        settings = self.settings
        accelerated = settings.solver == "accelerated"
        return Rule(settings.prior_variance, accelerated, settings.max_passes, settings.tolerance)

    def shows(self, documents: Array) -> Array:
        withheld = np.isin(documents, self.hidden)
        if has_reserve(self.catalog, self.settings):
            withheld |= in_reserve(documents)
        return ~withheld

    def gatherer(self, start: int, stop: int) -> Gatherer:
        block, settings = self.rows.rows(start, stop), self.settings
        vectors = self.terms.expansion().expand(
            block.text, block.filed, settings.destination_lambda, settings.alpha
        )
        offsets, categories, _ = rows_of(block.filed)
        examples = Examples(
            vectors, block.category, offsets, categories, self.shows(block.document)
        )
        return Gatherer(examples, self.exclusive)

    def deciders(self, shard: Shard) -> Iterator[tuple[int, int, Array]]:
        """Each category of the shard that has children: its number, its end, and its outcomes."""
        tree = self.catalog.tree()
        is_inner = ~tree.is_leaf
        stays = is_inner & (rows_per_category(tree) > 0) & self.exclusive
        offsets, outcomes = outcomes_of(tree, stays, shard.first, shard.last)
        for place in np.flatnonzero(is_inner[shard.first : shard.last + 1]).tolist():
            category = shard.first + place
            yield category, int(tree.end[category]), outcomes[offsets[place] : offsets[place + 1]]


def has_reserve(catalog: Catalog, settings: ModelSettings) -> bool:
    return settings.ranking == "evidence" and catalog.size >= RESERVE_FROM


def in_reserve(documents: Array) -> Array:
    """By a hash, as files may deal out their categories in turn. Labels' rows are never in it."""
    mixed = documents.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return np.asarray((documents != NO_DOCUMENT) & (mixed % RESERVE_EVERY == 0))
