"""CSV that is safe to open in a spreadsheet, and that gives its text back afterwards."""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from catint_dask.arrays import whole

# A cell that starts with apostrophes is escaped again, so that `unescaped` is an exact inverse.
_FORMULA = r"[' ]*[=+\-@\t\r\n]"
_NEGATIVE_NUMBER = r"^-\d+([.,]\d+)?$"

# Spreadsheets rewrite what they take for a number, a date or a truth value: 007, 1e5, MAR1, a
# 13-digit EAN. Which cells those are depends on the locale, so only clear cases count as stable.
_STABLE_ID = r"^([1-9]\d{0,10}$|https?://)"
_EXACT_PREFIX = "id:"


def escaped(cells: pa.Array | pa.ChunkedArray, *, keep_numbers: bool = False) -> pa.Array:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula."""
    cells = whole(cells).cast(pa.large_string())
    risky = pc.match_substring_regex(cells, f"^{_FORMULA}")
    if keep_numbers and risky.true_count:
        risky = pc.and_not(risky, pc.match_substring_regex(cells, _NEGATIVE_NUMBER))
    if not risky.true_count:
        return cells
    return pc.replace_with_mask(cells, risky, _prefixed("'", cells.filter(risky)))


def unescaped(cell: str) -> str:
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def unescaped_table(table: pa.Table) -> pa.Table:
    columns = [
        pc.replace_substring_regex(column, f"^'({_FORMULA})", r"\1")
        if _is_text(column.type)
        else column
        for column in table.columns
    ]
    return pa.table(columns, names=table.column_names)


def exact_ids(ids: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A second spelling, which stays text, of each id that a spreadsheet might rewrite."""
    ids = whole(ids).cast(pa.large_string())
    return pc.if_else(
        pc.match_substring_regex(ids, _STABLE_ID), None, _prefixed(_EXACT_PREFIX, ids)
    )


def id_from(id_cell: str, exact_cell: str) -> str:
    """The id that a row means. An id that a person has cleared stays cleared."""
    if id_cell and exact_cell.startswith(_EXACT_PREFIX):
        return exact_cell.removeprefix(_EXACT_PREFIX).strip()
    return unescaped(id_cell).strip()


def csv_header(names: list[str]) -> bytes:
    cells = escaped(pa.array(names, pa.large_string())).to_pylist()
    quoted = [
        '"{}"'.format(cell.replace('"', '""')) if re.search(r'[",;\t\r\n]', cell) else cell
        for cell in cells
    ]
    return (",".join(quoted) + "\n").encode()


def csv_rows(table: pa.Table, *, keep_numbers: Collection[str] = ()) -> pa.Buffer:
    """A table's rows in UTF-8. Negative numbers stay as they are in the columns `keep_numbers`."""
    columns = [
        escaped(column, keep_numbers=name in keep_numbers) if _is_text(column.type) else column
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), sink, options)
    return sink.getvalue()


def csv_file(table: pa.Table) -> bytes:
    return csv_header(table.column_names) + bytes(csv_rows(table))


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _prefixed(prefix: str, cells: pa.Array) -> pa.Array:
    return pc.utf8_replace_slice(cells, 0, 0, prefix)
