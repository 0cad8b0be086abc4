"""Small tables that come with a catalog, read whole: descriptions, corrections, right answers."""

import csv
import io
from os import PathLike, fspath

import pyarrow as pa

from catint_dask.catalog.files import File
from catint_dask.catalog.formats import choose_format
from catint_dask.catalog.formats.delimited import split_header
from catint_dask.catalog.listing import list_files
from catint_dask.catalog.options import ReadOptions, Request
from catint_dask.catalog.records import FAULT, PLACE, RESERVED, Block, as_text, stack
from catint_dask.catalog.streams import utf8_blocks
from catint_dask.errors import CatintError


def read_small_table(location: str | PathLike[str]) -> pa.Table:
    """A table in any format that a catalog may have, with every column as text.

    The last column, `PLACE`, holds each row's line number. A broken record is an error.
    """
    return read_small_files(list_files(fspath(location)))


def read_small_files(files: list[File]) -> pa.Table:
    request = Request(ReadOptions(), "file")
    chosen, files = choose_format(files, request)
    tables = []
    for file in files:
        for item in chosen.read([file], request):
            tables.append(item.parse(item.data) if isinstance(item, Block) else item)
            for broken in tables[-1].filter(tables[-1][FAULT].is_valid())[:1].to_pylist():
                raise CatintError(f"{file.name}, {chosen.unit} {broken[PLACE]}: {broken[FAULT]}.")
    if not tables:
        raise CatintError(f"{files[0].name} is empty.")
    table = stack(tables)
    cells = {name: as_text(table[name]) for name in table.column_names if name not in RESERVED}
    return pa.table({**cells, PLACE: table[PLACE]})


def read_plain_rows(location: str | PathLike[str]) -> list[list[str]]:
    """Every row of a CSV or TSV file that need not have a header. A blank line is an empty row."""
    request = Request(ReadOptions(), "file")
    content = b"".join(utf8_blocks(list_files(fspath(location))[0], request)).decode()
    lines = (line for line in io.StringIO(content) if line.strip() and not line.startswith("#"))
    delimiter, _ = split_header(next(lines, "").rstrip("\n"), None)
    try:
        return list(csv.reader(io.StringIO(content), delimiter=delimiter))
    except csv.Error as error:
        raise CatintError(f"{fspath(location)} is not a table: {error}.") from None
