import numpy as np
import pyarrow as pa
import pytest

from catint_dask.pipeline.reading import documents

_SUBJECTS = {
    "Animals": "creature wild",
    "Animals > Dogs": "puppy terrier kennel leash bark",
    "Animals > Cats": "kitten tabby whisker purr litter",
    "Plants > Trees": "oak birch trunk bark acorn",
    "Plants > Flowers": "rose tulip petal vase bloom",
    "Tools": "hammer chisel wrench drill saw",
}
_FILLER = ["cheap", "fresh", "guide", "shop", "red", "large", "small", "garden"]


def _rows(random, numbers, spell):
    rows = []
    for number in numbers:
        category = list(_SUBJECTS)[number % len(_SUBJECTS)]
        stray = list(_SUBJECTS.values())[random.integers(len(_SUBJECTS))].split()
        words = [*_SUBJECTS[category].split() * 2, *stray, *_FILLER]
        text = " ".join(random.choice(words, 5))
        rows.append(
            {"id": f"d{number}", "category": spell(category), "title": f"sku{number}", "text": text}
        )
    return rows


@pytest.fixture(scope="session")
def pair():
    """A made-up source and destination. They share the 90 documents d150 to d239."""
    random = np.random.default_rng(0)
    source = _rows(random, range(150, 270), lambda path: f"Shop > {path.split()[-1]}")
    destination = _rows(random, range(240), str)
    destination += [row | {"category": "Animals > Cats"} for row in destination[1::18]]
    return pa.Table.from_pylist(source), pa.Table.from_pylist(destination)


@pytest.fixture
def small_parts(monkeypatch):
    """Catalogs of a few hundred documents come in several parts."""
    monkeypatch.setattr(documents, "_PART_ROWS", 60)


@pytest.fixture
def pair_files(pair, tmp_path):
    import pyarrow.parquet as pq

    files = tmp_path / "source.parquet", tmp_path / "destination.parquet"
    for table, file in zip(pair, files, strict=True):
        pq.write_table(table, file)
    return files
