"""The report of a full web directory, from made-up stages."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import as_lists
from catint_dask.pipeline import reporting
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.reporting import write_report
from catint_dask.pipeline.run import Stage
from catint_dask.pipeline.stored import Catalog, Placed, TreeFiles
from catint_dask.settings import Settings
from catint_dask.storage import Folder

CATEGORIES, BRANCH, PARTS, ROWS = 800_000, 1_000, 40, 50_000


def numbered(text, count):
    return pc.binary_join_element_wise(text, pa.array(np.arange(count)).cast(pa.string()), " ")


def write_stages(folder):
    random = np.random.default_rng(0)
    number = np.arange(CATEGORIES + 1)
    top = (number - 1) // BRANCH * BRANCH + 1
    is_top = number == top
    tree = {
        "parent": np.where(number == 0, -1, np.where(is_top, 0, top)),
        "end": np.where(number == 0, len(number), number + np.where(is_top, BRANCH, 1)),
        "depth": np.where(number == 0, 0, 2 - is_top),
        "name": numbered("Town", len(number)),
        "path": numbered("Regional/Continent/Country/Region/County/Localities/Town", len(number)),
        "documents": random.integers(0, 6, len(number)),
    }
    documents = {
        "id": numbered("site", ROWS),
        "url": numbered("https://sites.example/", ROWS),
        "title": numbered("A title of the usual length", ROWS),
        "text": numbered("Some words about the site. " * 20, ROWS),
        "categories": as_lists(np.arange(ROWS + 1), random.choice(number[is_top], ROWS)),
    }
    threes = np.arange(ROWS + 1) * 3
    placements = {
        "categories": as_lists(threes, random.choice(number[1:], ROWS * 3)),
        "confidences": as_lists(threes, random.random(ROWS * 3, np.float32)),
        "status": random.integers(0, 3, ROWS, np.int8),
    }
    mapping = {
        "source_category": number[1:].repeat(3),
        "destination_category": random.choice(number[1:], CATEGORIES * 3),
        "rank": np.tile([1, 2, 3], CATEGORIES),
        "share": random.random(CATEGORIES * 3, np.float32),
        "relation": pa.repeat("split", CATEGORIES * 3),
    }
    TreeFiles(folder).write(pa.table(tree))
    tables = {
        "documents-0": documents,
        "placements-0": placements,
        "mapping": mapping,
    }
    for name, columns in tables.items():
        folder.write_table(f"{name}.arrow", pa.table(columns))


def test_two_million_documents_give_a_small_page_that_works(
    open_report, save, tmp_path, monkeypatch
):
    folder = Folder.at(tmp_path)
    write_stages(folder)
    for part in range(1, PARTS):
        for name in ("documents", "placements"):
            (tmp_path / f"{name}-{part}.arrow").hardlink_to(tmp_path / f"{name}-0.arrow")
    facts = {"parts": PARTS, "documents": PARTS * ROWS, "separator": "/", "expected_accuracy": []}
    stage = Stage(folder, "key", facts)
    source = Catalog(stage)
    model = SimpleNamespace(catalog=source, settings=Settings())
    monkeypatch.setattr(reporting, "_keywords", lambda _, __, some: [["keyword"] * 6] * len(some))
    review = pa.table({"part": np.arange(5_000) % PARTS, "row": np.arange(5_000)})
    with open_run(folder / "work", Where()) as run:
        write_report(
            run, source, model, Placed(stage), Settings(), folder, names=("a", "b"), review=review
        )
    for file in tmp_path.glob("*.arrow"):
        file.unlink()

    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    page = open_report(tmp_path)
    assert "of 2,000,000 documents" in page.inner_text("#headline")
    assert "of 800,000; mapping.csv has them all" in page.inner_text("#map-about")
    page.focus("#document")
    page.keyboard.type("1j1")
    assert [row["id"] for row in save(page)[1]] == ["site 0", "site 2"]
