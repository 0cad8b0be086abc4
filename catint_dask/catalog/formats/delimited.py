"""CSV and TSV. Every cell is text, so `007` and `NA` stay as they are."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from catint_dask.catalog import limits
from catint_dask.catalog.columns import distinct_names, find_header, is_level
from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import TEXT, Block, records, strings
from catint_dask.catalog.streams import cut, last_line_end, utf8_blocks
from catint_dask.errors import CatintError

_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


@dataclass(frozen=True)
class Layout:
    file: int
    delimiter: str
    names: tuple[str, ...]
    required: int  # a row with fewer fields is broken; one with more only left the last ones out
    quoted: bool = True
    spaced: bool = False  # a space follows each delimiter, also before a quote


def read(file: File, request: Request) -> Iterator[Block]:
    blocks = utf8_blocks(file, request)
    start = next(blocks, b"")
    lines = start.split(b"\n", limits.HEADER_LINES)[: limits.HEADER_LINES]
    given = request.options.delimiter
    rows = [split_header(line[:100_000].decode(errors="replace"), given) for line in lines]
    header = find_header([cells for _, cells in rows], request.options)
    delimiter, cells = rows[header]
    while cells and not cells[-1].strip():
        cells.pop()
    if not cells:
        return
    layout = Layout(
        file.number,
        delimiter,
        tuple(distinct_names(cells)),
        required=min([len(cells) // 2, *(at for at, name in enumerate(cells) if is_level(name))])
        + 1,
        quoted=request.options.quotes == "double",
        spaced=f"{delimiter} ".encode() in lines[header],
    )
    body = start[sum(len(line) + 1 for line in lines[: header + 1]) :]
    yield Block(b"", partial(parse, layout, header + 2))
    advice = f"Close it, or give {request.flag('quotes')} none if quotes are plain text."
    last_end = (
        partial(_last_record_end, layout, file.name, advice) if layout.quoted else last_line_end
    )
    unclosed = f"the file is cut off, or a quote is left open. {advice}"
    for data, line in cut(chain([body], blocks), last_end, file.name, header + 2, unclosed):
        yield Block(data, partial(parse, layout, line))


def split_header(line: str, delimiter: str | None) -> tuple[str, list[str]]:
    """A line that may be the header: its delimiter and its cells."""
    try:
        delimiter = delimiter or csv.Sniffer().sniff(line[:1000], ",;\t|").delimiter
    except csv.Error:
        delimiter = ","
    delimiter = "\t" if delimiter == "tab" else delimiter
    return delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _last_record_end(layout: Layout, name: str, advice: str, data: bytes, line: int) -> int:
    """The end of the last line that does not end inside quotes."""
    end = data.rfind(b"\n") + 1
    pattern = _closed_quotes(layout)
    while (closed := pattern.match(data, 0, end)) and closed.end() < end:
        if re.compile(_QUOTED).match(data, closed.end(), end):
            line += data.count(b"\n", 0, closed.end())
            raise CatintError(
                f"{name}, line {line}: a quote is left open and would swallow the next lines. "
                f"{advice}"
            )
        end = data.rfind(b"\n", 0, closed.end()) + 1
    return end


def _closed_quotes(layout: Layout) -> re.Pattern[bytes]:
    """Matches as far as every field that opens a quote closes it."""
    delimiter = re.escape(layout.delimiter).encode()
    inside_a_field = rb'(?<=[^%b\n])"' % delimiter
    if layout.spaced:
        inside_a_field = rb"(?<!%b )" % delimiter + inside_a_field
    field = _QUOTED + rb"(?= *[%b\n])" % delimiter
    within_a_line = rb'"[^"\n]*+(?:""[^"\n]*+)*+"'
    return re.compile(rb'[^"]*+(?:(?:%b|%b|%b)[^"]*+)*+' % (inside_a_field, field, within_a_line))


def parse(layout: Layout, line: int, data: bytes) -> pa.Table:
    """The records of a block that starts at this line."""
    if layout.spaced and layout.quoted:
        after_delimiter = rb"(?<![^%b\n]) ?" % re.escape(layout.delimiter).encode()
        data = re.sub(rb"%b(%b)" % (after_delimiter, _QUOTED), rb"\1", data)
    ragged: dict[int, str] = {}
    table = _parse_rows(layout, data, ragged)
    regular = np.ones(len(table) + len(ragged), bool)
    regular[list(ragged)] = False
    spans = np.ones(len(regular), np.int64)
    if data.count(b"\n") > len(regular):
        spans[regular] += sum(pc.count_substring(cells, "\n").to_numpy() for cells in table.columns)
        spans[~regular] += np.array([row.count("\n") for row in ragged.values()], np.int64)
    places = line + np.cumsum(spans) - spans
    mended, faults = _mend(layout, {int(places[row]): cells for row, cells in ragged.items()})
    places = places[regular]
    if mended:
        cells = [strings(column) for column in zip(*mended.values(), strict=True)]
        places = np.concatenate([places, list(mended)])
        table = pa.concat_tables([table, pa.table(cells, table.schema.names)])
        table, places = table.take(np.argsort(places)), np.sort(places)
    written = np.flatnonzero(sum(pc.binary_length(cells).to_numpy() for cells in table.columns))
    if len(written) < len(table):
        table, places = table.take(written), places[written]
    return records(table, layout.file, places, faults)


def _parse_rows(layout: Layout, data: bytes, ragged: dict[int, str]) -> pa.Table:
    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    types = dict.fromkeys(layout.names, TEXT)
    if not data:
        return pa.schema(types).empty_table()
    return arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(
            column_names=layout.names, use_threads=False, block_size=len(data) + 1
        ),
        arrow_csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=types),
    )


def _mend(layout: Layout, rows: dict[int, str]) -> tuple[dict[int, list[str]], dict[int, str]]:
    """Rows that lack their last fields or have empty ones to spare, mended; the others' faults."""
    width = len(layout.names)
    quote = '"' if layout.quoted else None
    mended, faults = {}, {}
    for place, row in rows.items():
        try:
            cells = next(csv.reader([row], delimiter=layout.delimiter, quotechar=quote), [])
        except csv.Error as error:
            faults[place] = f"the wrong number of fields ({error})"
            continue
        if any(map(str.strip, cells[width:] if len(cells) >= layout.required else cells)):
            faults[place] = f"{width} fields were expected, not {len(cells)}"
        else:
            mended[place] = cells[:width] + [""] * (width - len(cells))
    return mended, faults
