from types import SimpleNamespace

import pytest

from catint_dask.catalog.options import ReadOptions
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.reading import read_catalog
from catint_dask.storage import Folder


def contents(catalog):
    """A catalog as plain values: `documents` maps each id to its title, text and paths."""
    tree = catalog.tree().table.to_pylist()
    documents = {
        row["id"]: (row["title"], row["text"], [tree[at]["path"] for at in row["categories"]])
        for part in catalog.parts
        for row in catalog.documents(part).to_pylist()
    }
    facts = catalog.stage.facts
    assert facts["read"] == facts["used"] + len(catalog.rejected())
    assert facts["documents"] == len(documents)
    return SimpleNamespace(
        catalog=catalog,
        documents=documents,
        tree={row["path"]: row for row in tree[1:]},
        facts=facts,
        problems=" ".join(facts["problems"]),
        rejected=[(row["place"], row["reason"]) for row in catalog.rejected().to_pylist()],
    )


@pytest.fixture
def read(tmp_path_factory):
    with open_run(Folder.at(tmp_path_factory.mktemp("work")), Where()) as run:
        yield lambda catalog, side="destination", **options: contents(
            read_catalog(run, catalog, ReadOptions(**options), side)
        )


@pytest.fixture
def save(tmp_path):
    """Write text or bytes under a name, and return the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut streams every few bytes, so that each cut falls somewhere awkward."""

    def cut_every(size):
        monkeypatch.setattr("catint_dask.catalog.files.CHUNK_BYTES", size)

    return cut_every
