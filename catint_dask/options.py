"""The keywords that catint's functions take, for type checkers and editors.

Written by scripts/generate.py from the settings' own definitions.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypedDict


class ClusterOptions(TypedDict, total=False):
    """Where a job runs, and whether it shows its progress."""

    workers: int | None
    scheduler: str | None
    tls_ca: str | Path | None
    tls_cert: str | Path | None
    tls_key: str | Path | None
    progress: bool


class CatalogOptions(ClusterOptions, total=False):
    """For a function that reads one catalog."""



class _TrainingOptions(ClusterOptions, total=False):
    preset: str | None
    config: str | Path | None
    language: str
    stemmer: Literal["snowball", "porter"]
    weighting: Literal["tfidf", "frequency"]
    destination_lambda: float
    alpha: float
    keywords: int
    hypernyms: str
    classifier: Literal["softmax", "binary", "svm"]
    solver: Literal["accelerated", "plain"]
    prior_variance: float
    max_passes: int
    tolerance: float


class ModelOptions(CatalogOptions, _TrainingOptions, total=False):
    """For a function that learns from one catalog."""


class JobOptions(_TrainingOptions, total=False):
    """For a function that files one catalog into another."""

    source_lambda: float
    ranking: Literal["evidence", "classifier"]
    link: Literal["auto", "id", "url", "none"]
    min_confidence: float
    runners_up: int
    leaves_only: bool
    exclude: Sequence[str]
