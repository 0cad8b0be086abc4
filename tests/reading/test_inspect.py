import gzip
import json

import fsspec
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from catint_dask.catalog.files import redact

CSV = "sku,category,name,price\n1,A > B,Saw\x1b[31m,5\n1,A > C,Saw\x1b[31m,5\n"
CSV += "2,A > B,Axe,7\n3,,Lost,1\n"


def test_json(catint, save):
    found = json.loads(catint("inspect", save("a.csv", CSV), "--json").out)
    counts = [found[key] for key in ("documents", "categories", "tree_categories", "rejected")]
    assert counts == [3, 2, 3, 0]
    assert found["columns"] == {"category": ["category"], "id": "sku", "title": "name"}
    assert found["other_columns"] == ["price"]
    assert [(b["name"], b["documents"]) for b in found["top"][0]["children"]] == [
        ("B", 2),
        ("C", 1),
    ]


def test_text_is_plain_and_names_problems(catint, save):
    shown = catint("inspect", save("a.csv", CSV + "4,A,x,1,extra\n")).out
    assert "5 read, 4 used, 1 rejected" in shown
    assert "Documents with no category: 1" in shown
    assert "line 6" in shown
    assert "\x1b" not in shown


def test_a_mistake_names_the_plain_flag(catint, save):
    result = catint("inspect", save("a.csv", CSV), "--id", "nr")
    assert (result.status, result.out) == (2, "")
    assert "(--id)" in result.err


def test_workers_read_from_s3_and_no_secret_is_written(catint, s3, examples):
    system = fsspec.filesystem("s3")
    header, *lines = examples.source.read_bytes().splitlines(keepends=True)
    system.pipe(f"{s3}/feed/1.csv.gz", gzip.compress(b"".join([header, *lines[:40]])))
    system.pipe(f"{s3}/feed/2.csv", b"".join([header, *lines[40:]]))
    with system.open(f"{s3}/shop.parquet", "wb") as file:
        pq.write_table(pyarrow.csv.read_csv(examples.destination), file)

    result = catint(
        "integrate", f"{s3}/feed/*", f"{s3}/shop.parquet", "-o", f"{s3}/out", "--workers", 2
    )

    assert result.status == 0, result.err
    placements = pq.read_table(f"{s3}/out/placements.parquet"[5:], filesystem=system)
    assert placements["rank"].to_pylist().count(1) == len(lines)
    written = system.cat(system.find(f"{s3}/out")).values()
    assert not any(
        b"dummy-secret" in content for content in [*written, (result.out + result.err).encode()]
    )


def test_a_password_in_a_url_stays_out_of_the_message(catint, s3):
    result = catint("inspect", s3.replace("://", "://someone:hunter2@") + "/a.csv")
    assert result.status == 2
    assert "hunter2" not in result.err


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("s3://key:se/cret@bucket/a.csv", "s3://bucket/a.csv"),
        ("see https://token@host/a.csv?sig=1&x=2 now", "see https://host/a.csv now"),
        ("s3://bucket/a@2x/part-?.csv", "s3://bucket/a@2x/part-?.csv"),
    ],
)
def test_redact(given, shown):
    assert redact(given) == shown
