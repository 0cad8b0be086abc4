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

    category: str | None
    levels: Sequence[str]
    id: str | None
    url: str | None
    title: str | None
    text: Sequence[str]
    html: str | None
    separator: str | None
    lists: Literal["auto", "levels", "categories"]
    branch: str | None
    descriptions: str | None
    crawl: Sequence[str]
    format: Literal[
        "auto", "parquet", "csv", "json", "excel", "taxonomy", "dmoz", "curlie", "pages"
    ]
    encoding: str | None
    delimiter: str | None
    quotes: Literal["double", "none"]
    sheet: str | None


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
    ranking: Literal["evidence", "classifier"]
    task_size: int


class ModelOptions(CatalogOptions, _TrainingOptions, total=False):
    """For a function that learns from one catalog."""


class JobOptions(_TrainingOptions, total=False):
    """For a function that files one catalog into another."""

    source_lambda: float
    link: Literal["auto", "id", "url", "none"]
    min_confidence: float
    runners_up: int
    leaves_only: bool
    exclude: Sequence[str]
    source_category: str | None
    source_levels: Sequence[str]
    source_id: str | None
    source_url: str | None
    source_title: str | None
    source_text: Sequence[str]
    source_html: str | None
    source_separator: str | None
    source_lists: Literal["auto", "levels", "categories"]
    source_branch: str | None
    source_descriptions: str | None
    source_crawl: Sequence[str]
    source_format: Literal[
        "auto", "parquet", "csv", "json", "excel", "taxonomy", "dmoz", "curlie", "pages"
    ]
    source_encoding: str | None
    source_delimiter: str | None
    source_quotes: Literal["double", "none"]
    source_sheet: str | None
    destination_category: str | None
    destination_levels: Sequence[str]
    destination_id: str | None
    destination_url: str | None
    destination_title: str | None
    destination_text: Sequence[str]
    destination_html: str | None
    destination_separator: str | None
    destination_lists: Literal["auto", "levels", "categories"]
    destination_branch: str | None
    destination_descriptions: str | None
    destination_crawl: Sequence[str]
    destination_format: Literal[
        "auto", "parquet", "csv", "json", "excel", "taxonomy", "dmoz", "curlie", "pages"
    ]
    destination_encoding: str | None
    destination_delimiter: str | None
    destination_quotes: Literal["double", "none"]
    destination_sheet: str | None
