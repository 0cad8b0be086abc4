"""Training: all that placing needs, made from the destination alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catint_dask.arrays import Array
from catint_dask.matrices import best_slots
from catint_dask.pipeline.fitting import Fitted, Lesson, fit_classifiers
from catint_dask.pipeline.indexing import Indexed, index_documents, index_labels
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.sorting import Sorted, sort_by_category
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.vectors import TermSpace, own_vectors
from catint_dask.placement.names import LabelIndex
from catint_dask.settings import ModelSettings

_KEYWORDS = 6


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

    @property
    def index(self) -> Indexed:
        return Indexed((self.stages["index"],))

    def labels(self) -> LabelIndex:
        return LabelIndex.from_arrays(self.stages["labels"].folder.read_arrays("labels"))

    @property
    def facts(self) -> Facts:
        terms = self.terms.stage.facts
        return {
            "language": terms["language"],
            "terms": terms["terms"],
            **self.classifiers.stage.facts,
        }

    def keywords(self, categories: Sequence[int] | Array) -> list[list[str]]:
        """The heaviest words of each category's centroid; none where it has no documents."""
        wanted, words = np.asarray(categories, np.int64), self.terms.vocabulary()["word"]
        found = np.full((len(wanted), _KEYWORDS), -1, np.int32)
        for first, centroids in self.index.centroids():
            here = (wanted >= first) & (wanted < first + centroids.shape[0])
            found[here] = best_slots(centroids[wanted[here] - first], _KEYWORDS)[0]
        spelled = iter(words.take(found[found >= 0]).to_pylist())
        return [[next(spelled) for _ in range(count)] for count in (found >= 0).sum(axis=1)]


def train_model(run: Run, destination: Catalog, settings: ModelSettings) -> Model:
    vectors = own_vectors(run, destination, settings)
    rows, labels = run.together(
        lambda: sort_by_category(run, vectors, settings.task_size),
        lambda: index_labels(run, destination, vectors.terms),
    )
    stages = {"terms": vectors.terms.stage, "rows": rows.stage, "labels": labels}
    model = Model(destination, settings, stages)
    return learn(run, model, np.empty(0, np.int64))


def learn(run: Run, model: Model, hidden: Array, purpose: str = "") -> Model:
    """The model as it would be if these documents had not been in the destination."""
    lesson = Lesson(model.catalog, model.terms, model.rows, model.settings, hidden)
    classifiers, index = run.together(
        lambda: fit_classifiers(run, lesson, f"fit{purpose}"),
        lambda: index_documents(run, model.rows, hidden, f"index{purpose}"),
    )
    stages = model.stages | {"classifiers": classifiers.stage, "index": index}
    return Model(model.catalog, model.settings, stages)
