"""Training: all that placing needs, made from the destination alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from catint_dask.arrays import Array
from catint_dask.pipeline.fitting import Fitted, fit_classifiers
from catint_dask.pipeline.indexing import (
    average_categories,
    index_documents,
    index_labels,
)
from catint_dask.pipeline.lesson import Lesson
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.sorting import Sorted, sort_by_category
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.vectors import TermSpace, own_vectors
from catint_dask.placement.centroids import Centroids
from catint_dask.placement.names import LabelIndex, LabelPostings
from catint_dask.settings import ModelSettings


@dataclass(frozen=True)
class Model:
    catalog: Catalog
    settings: ModelSettings
    stages: dict[str, Stage]

    @property
    def key(self) -> list[str]:
        return [self.stages[name].key for name in sorted(self.stages)]

    @property
    def terms(self) -> TermSpace:
        return TermSpace(self.stages["terms"])

    @property
    def rows(self) -> Sorted:
        return Sorted(self.stages["rows"])

    @property
    def classifiers(self) -> Fitted:
        return Fitted(self.stages["classifiers"])

    def centroids(self) -> Iterator[Centroids]:
        return map(self.centroid_shard, range(len(self.rows.shards)))

    def centroid_shard(self, number: int) -> Centroids:
        return Centroids.from_arrays(
            self.stages["centroids"].folder.read_arrays(f"centroids-{number}")
        )

    def labels(self) -> LabelIndex:
        return LabelIndex.from_arrays(self.stages["labels"].folder.read_arrays("labels"))

    def label_postings(self) -> LabelPostings:
        return LabelPostings.from_arrays(self.stages["labels"].folder.read_arrays("postings"))

    @property
    def facts(self) -> Facts:
        terms, fitted = self.terms.stage.facts, dict(self.classifiers.stage.facts)
        del fitted["trunk"], fitted["sections"]
        return {"language": terms["language"], "terms": terms["terms"], **fitted}


def train_model(run: Run, destination: Catalog, settings: ModelSettings) -> Model:
    def fit() -> Model:
        return learn(run, _sorted(run, destination, settings), np.empty(0, np.int64))

    fitted, indexed = run.together(fit, lambda: index_model(run, destination, settings))
    return Model(destination, settings, fitted.stages | indexed.stages)


def index_model(run: Run, destination: Catalog, settings: ModelSettings) -> Model:
    """A model with no classifiers or centroids, which is enough to find neighbours and labels."""
    terms = own_vectors(run, destination, settings).terms
    index, labels = run.together(
        lambda: index_documents(run, _sorted(run, destination, settings).rows),
        lambda: index_labels(run, destination, terms),
    )
    stages = _sorted(run, destination, settings).stages | {"index": index, "labels": labels}
    return Model(destination, settings, stages)


def _sorted(run: Run, destination: Catalog, settings: ModelSettings) -> Model:
    vectors = own_vectors(run, destination, settings)
    rows = sort_by_category(run, vectors, settings.task_size)
    return Model(destination, settings, {"terms": vectors.terms.stage, "rows": rows.stage})


def learn(run: Run, model: Model, hidden: Array, purpose: str = "") -> Model:
    """The model with classifiers and centroids that have not seen these documents."""
    lesson = Lesson(model.catalog, model.terms, model.rows, model.settings, hidden)
    classifiers, centroids = run.together(
        lambda: fit_classifiers(run, lesson, f"fit{purpose}"),
        lambda: average_categories(run, lesson, f"centroids{purpose}"),
    )
    stages = model.stages | {"classifiers": classifiers.stage, "centroids": centroids}
    return Model(model.catalog, model.settings, stages)
