import itertools

import numpy as np
import pyarrow as pa
import pytest

import catint_dask


@pytest.fixture
def integrate(tmp_path):
    """Run the main job on lists of rows. The result also has `.first`: rank 1 rows by id."""
    numbers = itertools.count()

    def run(source, destination, **options):
        tables = [
            pa.Table.from_pylist(c) if isinstance(c, list) else c for c in (source, destination)
        ]
        result = catint_dask.integrate(*tables, tmp_path / f"out{next(numbers)}", **options)
        return Outcome(result)

    return run


class Outcome:
    def __init__(self, result):
        self.record = result.record
        self.rows = result.placements().to_pylist()
        self.first = {row["id"]: row for row in self.rows if row["rank"] == 1}
        self.mapping = {
            row["source_category"]: row for row in result.mapping().to_pylist() if row["rank"] == 1
        }

    def category(self, id_):
        return self.first[id_]["category"]


@pytest.fixture
def documents():
    """Made-up documents. Each topic has words of its own, mixed with words that all share."""

    def make(prefix, topics, each=12, seed=0, noise=3):
        random = np.random.default_rng(seed)

        def word(topic, number):
            letters = np.random.default_rng([number, *topic.encode()]).choice(
                list("bcdfgklmnprtvz"), 7
            )
            return "".join(letters)

        def words(topic, count):
            return " ".join(word(topic, number) for number in random.integers(14, size=count))

        return [
            {
                "id": f"{prefix}{place}-{number}",
                "category": category,
                "title": words(topic, 3),
                "text": f"{words(topic, 4)} {words('', noise)}",
            }
            for place, (category, topic) in enumerate(topics.items())
            for number in range(each)
        ]

    return make
