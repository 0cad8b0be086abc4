import errno
import json
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import dask.dataframe
import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import catint_dask
from catint_dask.pipeline.reading import documents, inputs
from catint_dask.pipeline.writing import job, reviewing

FILES = {
    *("placements.parquet", "filed.csv", "mapping.csv", "review.csv", "corrections.csv"),
    *("merged.parquet", "rejected.csv", "report.html", "run.json"),
}


def test_the_example_gives_files_that_agree(catint, examples, shop):
    done = catint("integrate", examples.source, examples.destination, "-o", shop.out)
    assert done.status == 0
    assert set(shop.files()) == FILES
    source, record = shop.read(examples.source), json.loads(shop.files()["run.json"])
    placements = pd.read_parquet(shop.out / "placements.parquet")
    first = placements[placements["rank"] == 1].set_index("id")
    assert sorted(first.index) == sorted({row["id"] for row in source})
    assert +Counter(record["statuses"]) == Counter(first["status"])
    assert f"Placed {len(first)} documents" in done.out

    for own, filed in zip(source, shop.read(shop.out / "filed.csv"), strict=True):
        own["source_category"] = own.pop("category")
        assert own.items() <= filed.items()
        assert [filed["category"], filed["status"]] == list(
            first.loc[own["id"], ["category", "status"]]
        )
        assert float(filed["confidence"]) == pytest.approx(first.confidence[own["id"]], abs=1e-3)

    review = shop.read(shop.out / "review.csv")
    assert sorted(row["id"] for row in review) == sorted(first.index[first["status"] == "review"])
    assert {row["correct_category"] for row in review} == {""}
    mapping = shop.read(shop.out / "mapping.csv")
    assert {row["source_category"] for row in mapping} >= set(first["source_category"].dropna())
    assert all(
        (row["relation"] == "no match") != bool(row["destination_category"]) for row in mapping
    )


@pytest.mark.parametrize("limit", ["PARTS_PER_FILE", "DOCUMENTS_PER_FILE"])
def test_many_parts_give_what_one_part_gives(shop, monkeypatch, limit):
    shop.source.append(shop.source[0] | {"category": "Work > Cut"})
    shop.source[4]["id"] = "d4"
    tables = [pa.Table.from_pylist(rows) for rows in (shop.source, shop.destination)]
    corrections = shop.write(shop.folder / "fix.csv", [{"id": "d4", "correct_category": "Food"}])
    options = {"link": "none", "min_confidence": 1, "corrections": corrections}
    one = catint_dask.integrate(*tables, shop.folder / "one", **options)
    monkeypatch.setattr(documents, "_PART_ROWS", 4)
    monkeypatch.setattr(inputs, "CHUNK_ROWS", 5)
    monkeypatch.setattr(job, limit, 2)
    monkeypatch.setattr(reviewing, "_ROWS_PER_PIECE", 3)
    many = catint_dask.integrate(*tables, shop.out, **options)

    assert (shop.out / "placements.parquet").is_dir()
    assert shop.verdicts(many) == shop.verdicts(one)
    assert many.merged() == one.merged()
    assert len(pd.read_parquet(shop.out / "merged.parquet")) == len(shop.destination) + 1
    for name in ("filed.csv", "review.csv"):
        ids = [
            [row["id"] for row in shop.read(out / name)] for out in (shop.out, shop.folder / "one")
        ]
        assert ids[0] == ids[1]
    again = catint_dask.integrate(tables[0], shop.out / "merged.parquet", shop.out, **options)
    assert len(again.merged()) == len(many.merged())


def test_frames_and_tables_are_placed_as_files_are(shop):
    expected = shop.run().placements()
    source = dask.dataframe.from_pandas(pd.DataFrame(shop.source), npartitions=2)
    for given in (source, source.compute(scheduler="sync")):
        result = catint_dask.integrate(given, pa.Table.from_pylist(shop.destination), shop.out)
        assert result.placements() == expected


def test_own_columns_come_back_whatever_their_names_and_types(shop):
    own = {"Status": "draft", "source_status": "x", "price": -1.5, "tags": ["a", "b"]}
    source = pa.Table.from_pylist([row | own for row in shop.source]).drop_columns("id")
    catint_dask.integrate(source, pa.Table.from_pylist(shop.destination), shop.out)
    filed = shop.read(shop.out / "filed.csv")[0]
    names = ("source_Status", "source_status", "price", "tags")
    assert [filed[name] for name in names] == ["draft", "x", "-1.5", '["a", "b"]']
    assert filed["id"] in pq.read_table(shop.out / "placements.parquet")["id"].to_pylist()


def test_no_cell_of_any_csv_is_a_formula(shop):
    shop.source[0] |= {"id": "=1+1", "title": "@SUM(1)", "category": "+Eat", "=note": "-x"}
    shop.source[1] |= {"id": "-2", "text": "=cmd|x"}
    shop.destination[0]["category"] = "=Food"
    result = shop.run(fixes={"=1+1": "=Food", "@gone": "=Food"}, min_confidence=1)
    for path in shop.out.glob("*.csv"):
        cells = [cell for row in shop.read(path) for pair in row.items() for cell in pair]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))], path.name
    assert "+Eat" in result.mapping()["source_category"].to_pylist()
    assert shop.verdicts(shop.run())["=1+1"] == ("=Food", "corrected")


def test_unusable_records_of_both_sides_are_listed(shop):
    shop.source.append({"price": "3"})
    shop.destination.append({"id": "lost", "title": "no category"})
    result = shop.run()
    rejected = shop.read(shop.out / "rejected.csv")
    assert [row["file"].rpartition("/")[2] for row in rejected] == ["source.csv", "destination.csv"]
    assert [row["place"].split()[1] for row in rejected] == ["14", "26"]
    assert result.rejected == 2


def test_two_taxonomies_give_a_map_with_their_ids(shop, catint):
    source = shop.write(shop.folder / "a.csv", [{"category": "Fruit"}, {"category": "Saws"}])
    rows = [
        {"category": path, "category_id": f"00{len(path)}{path[-1]}"}
        for path in ("Food > Fruit", "Tools > Saws")
    ]
    done = catint("integrate", source, shop.write(shop.folder / "b.csv", rows), "-o", shop.out)
    assert "no documents" in done.out
    mapping = [row for row in shop.read(shop.out / "mapping.csv") if row["rank"] == "1"]
    assert [row["destination_category_id"] for row in mapping] == ["0012t", "0012s"]
    assert len(pq.read_table(shop.out / "placements.parquet")) == 0


@pytest.mark.parametrize(
    "mistake",
    [{"exclude": ["Nowhere"]}, {"fixes": {"s1": "Nowhere"}}, {"source_title": "none such"}],
)
def test_a_mistake_leaves_no_litter_and_harms_no_result(shop, mistake):
    with pytest.raises(catint_dask.CatintError):
        shop.run(out=shop.out / "deeper", **mistake)
    assert not shop.out.exists()
    shop.run()
    before = shop.files(), set((shop.out / ".catint/stages").iterdir())
    with pytest.raises(catint_dask.CatintError):
        shop.run(**mistake)
    assert (shop.files(), set((shop.out / ".catint/stages").iterdir())) == before


def test_a_full_disk_leaves_the_earlier_result_and_the_run_resumes(shop, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    shop.run()
    before = shop.files()
    shop.source.pop()
    tables = [pa.Table.from_pylist(rows) for rows in (shop.source, shop.destination)]
    with monkeypatch.context() as patch:
        patch.setattr(job, "csv_rows", full)
        with pytest.raises(catint_dask.CatintError, match="disk is full"):
            catint_dask.integrate(*tables, shop.out)
    assert shop.files() == before
    stages = [
        each for each in catint_dask.integrate(*tables, shop.out).record["stages"] if "key" in each
    ]
    assert all(stage["resumed"] for stage in stages)
    left = {path.name for path in (shop.out / ".catint/stages").iterdir()}
    assert left == {stage["key"] for stage in stages}


def test_an_output_inside_its_input_is_refused(shop):
    with pytest.raises(catint_dask.CatintError, match="inside the input"):
        shop.run(destination=shop.folder)


def test_the_output_and_the_model_may_be_on_s3(shop, s3, repository):
    model = repository / "tests/fixtures/model"
    expected = shop.run(model, fixes={"s0": "Tools"}).placements()
    system = fsspec.filesystem("s3")
    system.put(str(model), f"{s3}/model", recursive=True)
    system.put(str(shop.out / "corrections.csv"), f"{s3}/out/corrections.csv")
    assert shop.run(f"{s3}/model", f"{s3}/out").placements() == expected


def test_credentials_in_a_url_are_written_nowhere(shop, catint):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    shop.source.append({"price": "3"})
    shop.run()
    shop.write(shop.folder / "about.csv", [{"category": "Food", "description": "to eat"}])
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=shop.folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://ann:hunter2@127.0.0.1:{server.server_port}/{{}}.csv?token=hunter2".format
        about = ["--destination-descriptions", url("about")]
        done = catint("integrate", url("source"), url("destination"), "-o", shop.out, *about)
        server.shutdown()
    assert done.status == 0, done.err
    assert b"127.0.0.1" in shop.files()["run.json"]
    assert "hunter2" not in done.out + done.err
    assert not [
        path for path in shop.out.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()
    ]
