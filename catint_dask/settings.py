"""Every setting, with its default, its range and its meaning; and the presets."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from catint_dask.catalog.options import ReadOptions


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelSettings(_Section):
    """What training depends on. A saved model carries these with it."""

    language: str = Field(
        "auto", description="Language of stems and stop words: a name, an ISO code, auto or none."
    )
    stemmer: Literal["snowball", "porter"] = Field(
        "snowball", description="Snowball for the language, or Porter's original for English."
    )
    weighting: Literal["tfidf", "frequency"] = Field(
        "tfidf", description="Sublinear TF-IDF of unit length, or eq. 3.10's term frequencies."
    )
    destination_lambda: float = Field(
        0.04, ge=0, le=1, description="Share of a destination vector that its labels get."
    )
    alpha: float = Field(
        0.0, ge=0, le=1, description="Share of a vector's text part that hypernyms get."
    )
    keywords: int = Field(5, ge=1, le=100, description="Keywords picked for each category.")
    hypernyms: str = Field(
        "builtin",
        description="builtin, nltk, a WordNet folder, or a file of term and broader term.",
    )
    classifier: Literal["softmax", "binary", "svm"] = Field(
        "softmax",
        description="Maximum entropy over each category's children (softmax), or a yes/no "
        "classifier for each category: maximum entropy (binary) or a linear SVM (svm).",
    )
    solver: Literal["accelerated", "plain"] = Field(
        "accelerated", description="IIS with quasi-Newton steps, or plain IIS."
    )
    prior_variance: float = Field(12.0, gt=0, description="Variance of the Gaussian prior.")
    max_passes: int = Field(20, ge=1, le=100_000, description="Most IIS passes for a category.")
    tolerance: float = Field(
        0.04, ge=0, lt=1, description="A fit ends when a pass gains less than this share."
    )
    ranking: Literal["evidence", "classifier"] = Field(
        "evidence", description="Rank categories on all the evidence, or by the classifier alone."
    )
    task_size: int = Field(
        4_000_000, ge=100, le=20_000_000, description="Term values that one training task reads."
    )


class Settings(ModelSettings):
    """All that a job depends on, apart from its inputs and where it runs."""

    source_lambda: float = Field(
        0.15, ge=0, le=1, description="Share of a source vector that its labels get."
    )
    link: Literal["auto", "id", "url", "none"] = Field(
        "auto", description="What shows that a document is in both catalogs."
    )
    min_confidence: float = Field(
        0.8, ge=0, le=1, description="Documents below this confidence go to review."
    )
    runners_up: int = Field(2, ge=0, le=9, description="Categories listed after the first.")
    leaves_only: bool = Field(False, description="File only at categories with no children.")
    exclude: tuple[str, ...] = Field((), description="Destination branches to file nothing in.")
    source: ReadOptions = ReadOptions()
    destination: ReadOptions = ReadOptions()

    def for_model(self) -> ModelSettings:
        return ModelSettings(**self.model_dump(include=set(ModelSettings.model_fields)))


_PAPER: dict[str, Any] = {
    "language": "english",
    "stemmer": "porter",
    "weighting": "frequency",
    "source_lambda": 0.5,
    "destination_lambda": 0.05,
    "classifier": "binary",
    "prior_variance": 1000.0,
    "max_passes": 60,
    "tolerance": 0.001,
    "ranking": "classifier",
}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "kse-me": {**_PAPER, "alpha": 0.1},
    "eci-me": {**_PAPER, "alpha": 0.0},
    "eci-svm": {**_PAPER, "alpha": 0.0, "classifier": "svm"},
}
