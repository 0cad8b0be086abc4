"""What each peer shares: `python PEER.py SOURCE DESTINATION OUT` gives OUT/placements.parquet."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

CORES = len(os.sched_getaffinity(0))


@dataclass
class Job:
    categories: list[str]
    train: list[str]  # a text for each destination document
    labels: list[list[int]]  # its places in `categories`
    ids: list[str]
    test: list[str]  # a text for each source document
    out: Path

    def single_labels(self) -> tuple[list[int], list[int]]:
        """A (row, label) pair for each label, for peers that take one label to a row."""
        rows = [row for row, labels in enumerate(self.labels) for _ in labels]
        return rows, [label for labels in self.labels for label in labels]

    def tfidf(self):
        import numpy as np
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32)
        return vectorizer.fit_transform(self.train), vectorizer.transform(self.test)

    def write(self, best: list[tuple[int, float]]) -> None:
        """Take each source document's label and confidence."""
        table = {
            "id": self.ids,
            "rank": [1] * len(best),
            "category": [self.categories[label] for label, _ in best],
            "confidence": [min(float(confidence), 1.0) for _, confidence in best],
        }
        pq.write_table(pa.table(table), self.out / "placements.parquet")


def read_job(columns=("title", "text"), clean=list) -> Job:
    """The source's category path joins its text: that makes the peers more accurate."""
    source_file, destination_file, out = sys.argv[1:]
    Path(out).mkdir(parents=True, exist_ok=True)
    train, filed = _documents(destination_file, columns)
    test, paths = _documents(source_file, columns)
    texts = clean(
        [*train.values(), *(f"{text} {' '.join(paths[key])}" for key, text in test.items())]
    )
    numbers: dict[str, int] = {}
    labels = [[numbers.setdefault(path, len(numbers)) for path in own] for own in filed.values()]
    size = len(train)
    return Job(list(numbers), texts[:size], labels, list(test), texts[size:], Path(out))


def _documents(file: str, columns) -> tuple[dict[str, str], dict[str, list[str]]]:
    names = ["id", "category", *columns]
    table = pq.ParquetFile(file).read(names).select(names)
    texts, categories = {}, {}
    for key, category, *parts in zip(*table.to_pydict().values(), strict=True):
        texts.setdefault(key, " ".join(filter(None, parts)))
        categories.setdefault(key, []).append(category)
    return texts, categories
