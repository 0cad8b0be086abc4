import csv
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catint_dask.output.cells import csv_file, csv_rows, exact_ids, id_from, unescaped


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("=+-@' \t\r\n\",;a7é", max_size=5) | st.none(), min_size=1))
def test_no_cell_is_a_formula_and_each_comes_back(cells):
    text = csv_file(pa.table({"=name": pa.array(cells, pa.string()), "n": range(len(cells))}))
    read = [row[0] for row in csv.reader(io.StringIO(text.decode(), newline=""))]
    assert not any(cell.lstrip(" ").startswith(tuple("=+-@\t\r\n")) for cell in read)
    assert [unescaped(cell) for cell in read] == ["=name", *(cell or "" for cell in cells)]


def test_a_negative_price_stays_a_number():
    table = pa.table({"id": ["-1", "-2"], "price": ["-1.50", "-1+1"]})
    rows = bytes(csv_rows(table, keep_numbers=("price",))).decode()
    assert list(csv.reader(io.StringIO(rows))) == [["'-1", "-1.50"], ["'-2", "'-1+1"]]


@pytest.mark.parametrize(
    ("own", "rewritten"),
    [
        ("007", "7"),
        ("1e5", "1.00E+05"),
        ("7791234567898", "7.79123E+12"),
        ("1.10", "1.1"),
        ("3-4", "04-Mar"),
        ("MARCH1", "01-Mar"),
        ("September-2020", "Sep-20"),
        ("true", "TRUE"),
        ("verdadero", "VERDADERO"),
        ("'tis", "tis"),
        ("=x", "=x"),
    ],
)
def test_an_id_survives_being_rewritten(own, rewritten):
    [exact] = exact_ids(pa.array([own])).to_pylist()
    assert id_from(rewritten, exact) == own
    assert id_from("", exact) == ""
