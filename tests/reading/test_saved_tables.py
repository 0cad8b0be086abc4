"""A table as it is really saved reads as the clean one does."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import unicodedata
import zipfile

import dask.dataframe
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from catint_dask.errors import CatintError

HEADER = ["id", "category", "title", "text"]
ROWS = [
    ["007", "Küche > Möbel", "Café table, round", 'A 30" top;\nit folds'],
    ["1e5", "NA", "Crème brûlée torch", "Fills with butane"],
    ["7", "null > CD/DVD", "Rack", ""],
    ["7.0", "Küche > Möbel", "Stool", "Für die Küche"],
]
EXPECTED = {row[0]: (row[2], row[3], [row[1]]) for row in ROWS}
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_parquet(table, **options):
    pq.write_table(table, content := io.BytesIO(), **options)
    return content.getvalue()


def as_zip(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


CSV = as_csv()
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
TABLE = pa.Table.from_pylist(RECORDS)
SAVED = {
    "clean.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.txt": as_csv(delimiter="\t").encode("utf-16"),
    "utf16-no-bom.csv": CSV.encode("utf-16-le"),
    "windows.csv": CSV.encode("cp1252"),
    "semicolons.csv": as_csv(delimiter=";"),
    "pipes.csv": as_csv(delimiter="|"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "no-last-line-end.csv": CSV.rstrip(),
    "quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "spaced.csv": as_csv(delimiter="\1")
    .replace("\1Café table, round", '\1"Café table, round"')
    .replace("\1", ", "),
    "title.csv": "Products; by category\n\n" + CSV,
    "sep-line.csv": "sep=;\n" + as_csv(delimiter=";"),
    "blank-rows.csv": as_csv([HEADER, [], *ROWS[:2], [" "], [""] * 4, *ROWS[2:], []]),
    "headers.csv": as_csv([[" Product ID", "CATEGORY ", "Name", "description"], *ROWS]),
    "trailing-delimiter.csv": as_csv([HEADER, *([*row, ""] for row in ROWS)]),
    "short-row.csv": CSV.replace("Rack,", "Rack"),
    "tight-paths.csv": CSV.replace("Küche > Möbel", "Küche>Möbel", 1),
    "trailing-separator.csv": CSV.replace("NA", "NA > ").replace("Möbel", "Möbel >", 1),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "no-break-spaces.csv": CSV.replace("Café table", "Café\xa0table").replace(" > C", "\xa0>\xa0C"),
    "UPPER.CSV.GZ": gzip.compress(CSV.encode()),
    "members.csv.gz": gzip.compress(CSV.encode()[:50]) + gzip.compress(CSV.encode()[50:]),
    "a.csv.bz2": bz2.compress(CSV.encode(), 1),
    "a.csv.xz": lzma.compress(CSV.encode()),
    "a.csv.zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "a.zip": as_zip({"feed.csv": CSV, "__MACOSX/._feed.csv": "\0"}),
    "feed [1]": CSV,
    "a.jsonl": LINES,
    "lines.json": LINES,
    "bom.jsonl": ("\n" + LINES).replace("\n", "\r\n").encode("utf-8-sig"),
    "key-case.jsonl": LINES.replace('"title"', '"Title"', 1),
    "indented.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "array.json": json.dumps(RECORDS, indent=2),
    "array.json.gz": gzip.compress(json.dumps(RECORDS).encode("utf-16")),
    "wrapped.json": json.dumps({"count": 4, "data": {"products": RECORDS}}),
    "columns.json": pd.DataFrame(RECORDS).to_json(),
    "keyed.json": pd.DataFrame(RECORDS).set_index("id").to_json(orient="index"),
    "a.xlsx": as_workbook([HEADER, *ROWS]),
    "notes-first.xlsx": as_workbook([["Notes"]], [["Stock list"], [], HEADER, [], *ROWS]),
    "a.parquet": as_parquet(TABLE, row_group_size=1),
    "a.parquet.gz": gzip.compress(as_parquet(TABLE)),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_reads_the_same(name, read, save):
    found = read(save(name, SAVED[name]))
    assert found.documents == EXPECTED
    assert list(found.tree) == ["Küche", "Küche > Möbel", "NA", "null", "null > CD/DVD"]
    assert (found.facts["read"], found.rejected) == (4, [])


@pytest.mark.parametrize(
    "frame",
    [
        TABLE,
        TABLE.set_column(1, "category", TABLE["category"].dictionary_encode()),
        TABLE.cast(pa.schema(dict.fromkeys(HEADER, pa.string_view()))),
        pd.DataFrame(RECORDS).set_index("id"),
        dask.dataframe.from_pandas(pd.DataFrame(RECORDS), npartitions=3),
    ],
)
def test_tables_in_memory(frame, read):
    assert read(frame).documents == EXPECTED


def test_a_folder_of_parts_and_a_glob(read, save, tmp_path):
    save("parts/part-10.csv", as_csv([["Title", "ID", "Category"], ["Rack", "7", ROWS[2][1]]]))
    save("parts/part-2.csv.gz", gzip.compress(as_csv([HEADER, *ROWS[:2], ROWS[3]]).encode()))
    save("parts/_SUCCESS", "")
    save("parts/README.md", "Exported weekly.")
    for location in (tmp_path / "parts", tmp_path / "parts" / "part-*"):
        found = read(location)
        assert found.documents == EXPECTED
        assert found.catalog.rows(0).ids.to_pylist() == ["007", "1e5", "7.0", "7"]
    assert "left out: 1" in read(tmp_path / "parts").problems
    save("parts/part-3.jsonl", LINES)
    with pytest.raises(CatintError, match=r"several formats.*--destination-format"):
        read(tmp_path / "parts")


def test_parquet_partitioned_by_category(read, tmp_path):
    pq.write_to_dataset(TABLE, tmp_path / "set", partition_cols=["category"])
    assert read(tmp_path / "set").documents == EXPECTED


def test_numbers_as_ids_have_no_point(read, save):
    rows = [["id", "category"], [12, "A"], [4006381333931, "B"]]
    floats = pd.DataFrame({"id": [12.0, 4006381333931.0], "category": ["A", "B"]})
    for catalog in (save("a.xlsx", as_workbook(rows)), floats, save("a.json", floats.to_json())):
        assert set(read(catalog, "source").documents) == {"12", "4006381333931"}


def test_ids_written_with_a_point_are_reported(read, save):
    found = read(save("a.csv", "id,category\n12.0,A\n13.0,B\n"), "source")
    assert set(found.documents) == {"12.0", "13.0"}
    assert "do not match 12" in found.problems


def test_rows_that_are_not_records_are_rejected_with_their_line(read, save):
    rows = [
        [*HEADER, "price"],
        ["", "", "", "", "EUR"],
        [*ROWS[0], "5"],
        ["8", "A", "One", "too", "many", "fields"],
        ["```"],
        [*HEADER, "price"],
        ["Total", "", "", "", "5"],
    ]
    found = read(save("a.csv", as_csv(rows)), "source")
    assert list(found.documents) == ["007"]
    assert found.rejected == [
        ("line 2", "no id, URL, title or text"),
        ("line 5", "5 fields were expected, not 6"),
        ("line 6", "5 fields were expected, not 1"),
        ("line 7", "a repeat of the header"),
        ("line 8", "a row of totals"),
    ]


def test_a_bad_json_line_costs_only_itself(read, save):
    odd = '{"id": 1, "category": "A", "title": "\\ud83d"}'
    found = read(save("a.jsonl", f'{{"id": \n[1]\n{"[" * 50_000}\n{odd}\n{LINES}'))
    assert found.documents == {"1": ("?", "", ["A"]), **EXPECTED}
    assert [place for place, _ in found.rejected] == ["record 1", "record 2", "record 3"]


@pytest.mark.parametrize(
    ("category", "options", "paths"),
    [
        (["Audio", "CD/DVD"], {}, ["Audio > CD/DVD"]),
        (["A > B", "C"], {}, ["A > B", "C"]),
        ([["A", "B"], ["C"]], {}, ["A > B", "C"]),
        (["A", "B"], {"lists": "categories"}, ["A", "B"]),
        ({"id": 3, "name": "Tools"}, {}, ["Tools"]),
    ],
)
def test_nested_categories(category, options, paths, read, save):
    records = [{"id": "1", "category": category}]
    for catalog in (save("a.json", json.dumps(records)), pa.Table.from_pylist(records)):
        assert read(catalog, **options).documents["1"][2] == paths


def test_merged_cells_hold_for_each_row(read, save):
    book = openpyxl.Workbook()
    for row in [["category", "title"], ["Tools", "Saw"], [None, "Axe"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    assert read(save("a.xlsx", saved(book))).tree["Tools"]["documents"] == 2


def test_an_opendocument_sheet(read, save):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = ["".join(map(cell.format, row)) for row in (HEADER, ROWS[1])]
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<table:table table:name="Stock">{rows}</table:table>',
    }
    assert read(save("a.ods", as_zip(parts))).documents == {"1e5": EXPECTED["1e5"]}


def test_sheets_that_compete_need_a_choice(read, save):
    path = save("a.xlsx", as_workbook([HEADER, ROWS[0]], [HEADER, ROWS[1]]))
    with pytest.raises(CatintError, match=r"'Sheet', 'Sheet1'.*--destination-sheet"):
        read(path)
    assert list(read(path, sheet="Sheet1").documents) == ["1e5"]


def test_an_open_quote_is_an_error_that_names_the_way_out(read, save):
    for last in ('3\tA\t15" rim', "3\tA\tHub"):
        path = save("a.tsv", f'id\tcategory\ttitle\n1\tA\t"12 inch\n2\tA\tTyre\n{last}\n')
        with pytest.raises(CatintError, match=r"line 2: .*--destination-quotes none"):
            read(path)
        assert read(path, quotes="none").documents["1"][0] == '"12 inch'


def test_an_accent_far_into_a_file_settles_its_encoding(read, save, small_blocks):
    small_blocks(100)
    text = "id,category\n" + "1,A\n" * 100 + "2,Möbel für die Küche\n"
    found = read(save("a.csv", text.encode("cp1252")))
    assert "Möbel für die Küche" in found.tree
    assert "--destination-encoding" in found.problems


def test_mixed_encodings_are_not_guessed_at(read, save):
    with pytest.raises(CatintError, match="--destination-encoding"):
        read(save("a.csv", CSV.encode() + b"9,A,Caf\xe9,\n"))


@pytest.mark.parametrize("seed", range(6))
def test_random_cells_survive_any_cut(seed, read, save, small_blocks):
    chance = random.Random(seed)

    def cell():
        return "x" + "".join(chance.choices('ab é,;"\n\t[]{}\\', k=chance.randrange(12))) + "x"

    rows = [[str(number), "A", cell(), cell()] for number in range(60)]
    records = [dict(zip(HEADER, row, strict=True)) for row in rows]
    small_blocks(chance.randrange(60, 200))
    for name, content in {
        "a.csv": as_csv([HEADER, *rows], delimiter=chance.choice(",;\t"), lineterminator="\r\n"),
        "a.json": json.dumps(records, ensure_ascii=False),
        "a.jsonl": "\n".join(json.dumps(record, ensure_ascii=False) for record in records),
    }.items():
        path = save(name, content.encode(chance.choice(["utf-8", "utf-16"])))
        assert read(path).documents == {row[0]: (row[2], row[3], ["A"]) for row in rows}
