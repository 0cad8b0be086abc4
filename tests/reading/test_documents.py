import json
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from catint_dask.arrays import hash_strings
from catint_dask.catalog.identity import normalise_urls
from catint_dask.catalog.records import strings
from catint_dask.pipeline.stored import DOCUMENTS
from catint_dask.text.html import page_text, plain_text


def test_identity_is_the_id_then_the_url_then_the_content(read, save):
    rows = [
        "1,http://a.example/,A,Saw",
        ",http://b.example/,A,Saw",
        ",,A,Saw",
        ",,B,Saw",
        ",,B,Axe",
    ]
    found = read(save("a.csv", "\n".join(["id,url,category,title", *rows])))
    [hashed] = [key for key, row in found.documents.items() if row[2] == ["A", "B"]]
    assert {"1", "http://b.example/"} < set(found.documents) and len(found.documents) == 4
    assert found.facts["ids"] == {"given": 1, "url": 1, "content": 3}
    next_week = read(save("b.jsonl", '{"name": "Saw", "category": "C", "price": 9}'))
    assert list(next_week.documents) == [hashed]


def test_only_a_destination_needs_categories(read, save):
    path = save("a.csv", "id,category,title\n1,,Saw\n2,A,Axe\n,Empty,\n")
    assert read(path, "source").documents["1"] == ("Saw", "", [])
    found = read(path)
    assert found.rejected == [("line 2", "no category")]
    assert {path: row["documents"] for path, row in found.tree.items()} == {"A": 1, "Empty": 0}
    assert read(save("b.csv", "title\nSaw\n"), "source").facts["uncategorised"] == 1


def test_guesses_yield_to_sure_rows(read, save):
    rows = "1,A,source,auto\n2,A,source,auto\n2,B,destination,\n3,B,source,corrected\n"
    found = read(save("a.csv", "id,category,origin,status\n" + rows))
    table = found.catalog.documents(0).sort_by("id")
    assert table["guess"].to_pylist() == [True, False, False]
    assert [found.documents[key][2] for key in "123"] == [["A"], ["B"], ["B"]]
    assert [row["documents"] for row in found.tree.values()] == [0, 2]


def test_options_name_the_columns(read, save):
    path = save("a.csv", "Export\nnr,id,regal,ware,marke,text\n5,x,A,Säge,Acme,\n")
    found = read(path, id="nr", category="Regal", title="ware", text=("marke", "id"))
    assert found.documents == {"5": ("Säge", "Acme\nx", ["A"])}
    assert read(path, id="none", category="regal", title="ware").facts["ids"]["content"] == 1


def test_parts_follow_from_the_records_alone(read, tmp_path, monkeypatch):
    monkeypatch.setattr("catint_dask.pipeline.reading.documents._PART_BYTES", 9000)
    monkeypatch.setattr("catint_dask.pipeline.reading.documents._ONE_PART_BYTES", 100)
    monkeypatch.setattr("catint_dask.pipeline.reading.inputs._FILES_PER_TASK", 2)
    chance = random.Random(0)
    records = [
        {
            "id": f"d{chance.randrange(600)}",
            "category": chance.choice("ABC"),
            "text": f"word {n} " * 5,
            "sku": f"s{n}",
        }
        for n in range(1000)
    ]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    (tmp_path / "parts").mkdir()
    for part in range(10):
        (tmp_path / f"parts/{part}.json").write_text(json.dumps(records[part * 100 :][:100]))

    one, many = (read(tmp_path / name).catalog for name in ("a.parquet", "parts"))

    assert len(one.parts) == len(many.parts) == 6 and len(many.row_parts) == 5
    assert all(one.documents(part) == many.documents(part) for part in one.parts)
    documents = pa.concat_tables(many.documents(part) for part in many.parts)
    assert documents.schema == DOCUMENTS
    hashes = hash_strings(documents["id"])
    assert (hashes[1:] > hashes[:-1]).all()
    for document in documents.to_pylist():
        own = [n for n, record in enumerate(records) if record["id"] == document["id"]]
        assert document["rows"] == own
        assert document["text"] == records[own[0]]["text"].strip()
        assert document["categories"] == sorted({" ABC".index(records[n]["category"]) for n in own})
    rows = [many.rows(part) for part in many.row_parts]
    assert pa.concat_tables(part.table for part in rows).to_pylist() == records
    assert np.concatenate([part.numbers for part in rows]).tolist() == list(range(1000))
    assert not many.stage.folder.exists("scratch")


def test_a_changed_input_is_read_again(read, save):
    first = read(save("a.csv", "id,category\n1,A\n"))
    assert read(first.facts["name"]).catalog.stage.key == first.catalog.stage.key
    assert list(read(save("a.csv", "id,category\n2,AB\n")).documents) == ["2"]
    for key in "12":
        assert list(read(pa.table({"id": [key], "category": ["A"]})).documents) == [key]


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "http://www.Example.com:80/",
            "HTTPS://example.com",
            " example.com/#top",
            "//example.com?",
        ],
        ["http://a.example/caf%c3%a9/~x y", "http://a.example/café/%7Ex%20y/"],
        ["http://bücher.example/", "http://xn--bcher-kva.example"],
    ],
)
def test_spellings_of_one_url_share_a_key(spellings):
    [key] = set(normalise_urls(pa.array(spellings)).to_pylist())
    assert key


def test_different_urls_keep_different_keys():
    ends = ["/a", "/A", "/a?p=1", "/a?p=2", ":8080/a", "/a/b", "/a%2Fb", "/#/x", "/#/y"]
    keys = normalise_urls(pa.array([f"http://a.example{end}" for end in ends] + ["", None]))
    assert len(set(keys[:-2].to_pylist())) == len(ends)
    assert keys[-2:].to_pylist() == [None, None]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("a < b and c > d", None),
        ("std::vector<int> or the <div> element", None),
        ("R&D, AT&T and ?a=1&copy=2", None),
        ("Salt &amp; pepper&nbsp;mill", "Salt & pepper mill"),
        ("<p>One</p><ul><li>Two</li><li>H<sub>2</sub>O</li></ul>", "One Two H2O"),
        ("First<BR>second", "First second"),
    ],
)
def test_markup_goes_and_plain_text_stays(given, expected):
    column = strings(["<b>sliced off</b>", "plain", given])[1:]
    assert plain_text(column).to_pylist() == ["plain", expected or given]


def test_a_page_gives_what_a_reader_sees():
    page = (
        "<title> The\ntitle </title><meta name=Description content='In short.'><style>p{}</style>"
        "<h1>Head</h1><script>var x</script><!-- note --><p>One<p>two &amp; three"
    )
    assert page_text(page) == ("The title", "In short. Head One two & three")
