"""What every placing task is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from catint_dask.arrays import Array, ragged
from catint_dask.errors import CatintError
from catint_dask.matrices import membership, stack
from catint_dask.pipeline.indexing import Indexed
from catint_dask.pipeline.linking import read_links
from catint_dask.pipeline.run import Stage
from catint_dask.pipeline.sorting import rows_per_category
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.training import Model
from catint_dask.pipeline.vectors import Vectors
from catint_dask.placement.decisions import UNPINNED, Decisions
from catint_dask.placement.evidence import Batch
from catint_dask.placement.limits import permitted
from catint_dask.settings import Settings
from catint_dask.text.grams import grams_of


@dataclass(frozen=True)
class Known:
    """The documents of one part whose place is known, by ascending row."""

    rows: Array
    answers: csr_array  # these rows x destination categories; a row sums to 1
    is_corrected: Array


@dataclass(frozen=True)
class Job:
    vectors: Vectors
    model: Model
    settings: Settings
    links: Stage
    decisions: Decisions | None
    corrected: Stage | None = None  # the corrected documents, as one more shard of the index
    hidden: Array | None = None  # destination documents that may not be neighbours

    @property
    def index(self) -> Indexed:
        return Indexed((self.model.stages["index"], *filter(None, [self.corrected])))

    @property
    def source(self) -> Catalog:
        return self.vectors.counted.catalog

    @property
    def source_key(self) -> list[Any]:
        """What the batches and the known places depend on."""
        return [self.vectors.expanded.key, self.links.key, self.decisions and self.decisions.key]

    @property
    def key(self) -> list[Any]:
        limits = self.settings.model_dump(include={"source_lambda", "leaves_only", "exclude"})
        return [*self.source_key, self.model.key, limits]

    def permitted(self) -> Array:
        return permitted(
            self.model.catalog.tree(), self.settings.leaves_only, self.settings.exclude
        )

    def allowed(self) -> Array:
        """Where a document may come to rest. A softmax knows only categories that have rows."""
        allowed = self.permitted()
        if self.model.settings.classifier == "softmax":
            allowed &= rows_per_category(self.model.catalog.tree()) > 0
        if not allowed.any():
            raise CatintError("--exclude and --leaves-only leave no category to file documents in.")
        return allowed

    def pins(self) -> Array:
        return self.decisions.pins if self.decisions else np.full(len(self.source.tree()), UNPINNED)

    def batch(self, part: int, rows: Array | None = None) -> Batch:
        """Some rows of a part: by default, those that the model has to place."""
        rows = self.unknown(part) if rows is None else rows
        titles = self.source.documents(part, ["title"])["title"].take(rows)
        text, member = self.vectors.text(part)[rows], self.vectors.membership(part)[rows]
        return Batch(text, grams_of(titles), member)

    def known(self, part: int) -> Known:
        """Links and corrections. A correction overrules a link."""
        width, links = len(self.model.catalog.tree()), read_links(self.links, part)
        rows, answers = links["row"].to_numpy(), membership(*ragged(links["categories"]), width)
        linked = len(rows)
        if self.decisions:
            ids = self.source.documents(part, ["id"])["id"]
            decision = pc.index_in(ids, self.decisions.ids).fill_null(-1).to_numpy()
            corrected = np.flatnonzero(decision >= 0)
            categories = self.decisions.categories[decision[corrected]]
            kept = np.flatnonzero(decision[rows] < 0)
            answers = stack(
                [answers[kept], membership(np.arange(len(corrected) + 1), categories, width)]
            )
            rows, linked = np.concatenate([rows[kept], corrected]), len(kept)
        order = np.argsort(rows)
        return Known(rows[order], answers[order], order >= linked)

    def unknown(self, part: int) -> Array:
        """The rows of a part that the model has to place."""
        is_unknown = np.ones(len(self.source.documents(part, ["id"])), bool)
        is_unknown[self.known(part).rows] = False
        return np.flatnonzero(is_unknown)
