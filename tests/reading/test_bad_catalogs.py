"""Each mistake gets one message that names it."""

import gzip
import io
import lzma
import threading

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from catint_dask.catalog import limits
from catint_dask.catalog.listing import list_files
from catint_dask.errors import CatintError

CSV = ("id,category\n" + "".join(f"{n},A\n" for n in range(30_000))).encode()


def parquet_bytes():
    pq.write_table(pa.table({"category": ["Cafe"]}), content := io.BytesIO(), compression="none")
    return content.getvalue()


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "category", "x"
    book.save(content := io.BytesIO())
    return content.getvalue()


BAD = {
    "empty.csv": (b"", "is empty"),
    "header.csv": ("id,category\n", "is empty"),
    "empty.json": ("[]", "is empty"),
    "arrays.json": ("[[1, 2]]", "not a JSON object"),
    "uncategorised.csv": ("id,category\n1,\n", "line 2 .*: no category"),
    "no-category.csv": ("id,shelf\n1,A\n", "'id', 'shelf'.*--destination-category"),
    "no-text.csv": ("category,ware\nA,Saw\nA,Axe\n", "'ware' with --destination-title"),
    "cut.csv.gz": (gzip.compress(CSV)[:-4000], "cut off"),
    "no-checksum.csv.gz": (gzip.compress(CSV)[:-4], "cut off"),
    "cut.csv.xz": (lzma.compress(CSV)[:-20], "cut off"),
    "cut.csv.zst": (pa.compress(CSV, "zstd", asbytes=True)[:-20], "cut off"),
    "cut.parquet": (parquet_bytes()[:-20], "cut off"),
    "latin.parquet": (parquet_bytes().replace(b"Cafe", b"Caf\xe9"), "damaged.*UTF8"),
    "cut.xlsx": (far_cell()[:-200], "not a workbook"),
    "cut.zip": (far_cell()[:-200], "Cannot read"),
    "cut.json": ('[{"category": "A"}, {"categ', "cut off .* record 2"),
    "unclosed.json": ('[{"category": "A"}', "cut off"),
    "commented.json": ('// export\n[{"category": "A"}]', "at '// export"),
    "two-lists.json": ('{"a": [{"id": 1}], "b": [{"id": 2}]}', "several lists"),
    "binary.csv": (bytes(range(256)) * 4, "no format.*--destination-format"),
    "feed.xml": ("<feed><item/></feed>", "no format"),
    "pages.warc": ("WARC/1.0\r\n", "--destination-crawl"),
    "deep.csv": ("category\n" + "a>" * 65, "64 levels"),
    "long.csv": ("category\n" + "a" * 5000, "4,096 bytes"),
    "wide.csv": ("category," + ",".join(f"c{n}x" for n in range(5000)) + "\nA", "4,096 columns"),
    "far.xlsx": (far_cell(), "cells in a sheet"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files(name, read, save):
    content, message = BAD[name]
    with pytest.raises(CatintError, match=message):
        read(save(name, content))


def test_what_is_not_there(read, save, tmp_path):
    for location, message in [
        ("no.csv", "does not exist"),
        ("*.csv", "does not exist"),
        ("", "no files"),
    ]:
        with pytest.raises(CatintError, match=message):
            read(tmp_path / location)
    with pytest.raises(CatintError, match=r"no column 'nr' \(--source-id\)"):
        read(save("a.csv", "id,category\n1,A\n"), "source", id="nr")
    with pytest.raises(CatintError, match="not a list"):
        read([1])


def test_the_limit_on_unpacked_size(read, save, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    assert read(save("a.csv.gz", gzip.compress(CSV))).facts["documents"] == 30_000
    with pytest.raises(CatintError, match="500 times"):
        read(save("b.csv.gz", gzip.compress(b"category\n" + b"\n" * 2_000_000)))


@pytest.mark.parametrize("start", ["category\n", 'category\n"', '{"category": "', '[{"id": "'])
def test_the_limit_on_a_record(start, read, save, monkeypatch, small_blocks):
    small_blocks(1000)
    monkeypatch.setattr(limits, "RECORD_BYTES", 5000)
    with pytest.raises(CatintError, match="past the limit"):
        read(save("a.jsonl" if start[0] in "[{" else "a.csv", start + "x" * 100_000))


def test_an_abandoned_reader_waits_for_no_thread(save, monkeypatch, small_blocks):
    """The garbage collector may close it at any moment, even where joining one deadlocks."""
    small_blocks(1000)
    [file] = list_files(str(save("a.csv", "x" * 100_000)))
    blocks, joined = file.blocks(), []
    assert next(blocks) == b"x" * 1000
    monkeypatch.setattr(threading.Thread, "join", lambda thread: joined.append(thread))
    blocks.close()
    assert not joined


def test_long_and_sloppy_pages_are_within_the_limits(read):
    pages = ["<p>Word <a name=x><font>" * 3000 + "<tr><td><b>cell</b>" * 5000, "<div>" * 5000]
    found = read(pa.table({"id": ["long", "deep"], "category": ["A", "A"], "html": pages}))
    assert list(found.documents) == ["long"]
    assert found.rejected == [("row 2", "HTML past the limit on size, tags or nesting")]


@pytest.mark.parametrize("attribute", [" a{}", " a{}=1", ' a{}=">"', "/a{}"])
def test_a_tag_with_too_many_attributes_costs_its_page(read, attribute):
    many = "".join(map(attribute.format, range(100_000)))
    pages = {
        "crowded": f"<p>one</p><div{many}>two</div>",
        "roomy": f"<div{''.join(map(attribute.format, range(5000)))}>two</div>",
        "script": f"<script>say('</p>'); if (a<b{many}) go()</script><p>two</p>",
    }
    found = read(pa.table({"id": list(pages), "category": ["A"] * 3, "html": list(pages.values())}))
    assert found.documents == dict.fromkeys(["roomy", "script"], ("", "two", ["A"]))
    assert [place for place, _ in found.rejected] == ["row 1"]
