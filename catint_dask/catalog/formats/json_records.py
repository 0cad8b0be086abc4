"""JSON Lines, JSON arrays, and an object that holds the array."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from catint_dask.catalog import limits
from catint_dask.catalog.columns import distinct_names, header_score
from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import Block, cell_text, records, strings
from catint_dask.catalog.streams import cut, last_line_end, utf8_blocks
from catint_dask.errors import CatintError

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,]*")
_ONE_TO_A_LINE = re.compile(rb"(?m)^ ?\{.*\}[ \t,]*\n\s*\{")


def read(file: File, request: Request) -> Iterator[pa.Table | Block]:
    blocks = utf8_blocks(file, request)
    start = next(blocks, b"")
    blocks = chain([start], blocks)
    opening = start.lstrip()
    if not opening.startswith(b"[") and (
        _ONE_TO_A_LINE.match(opening)
        or (file.suffix != ".json" and not re.match(rb"\{\s*\n", opening))
    ):
        for data, line in cut(blocks, last_line_end, file.name):
            yield Block(data, partial(_parse_lines, file.number, line))
        return
    values = _unwrapped(
        _values((block.decode() for block in blocks if block), file.name), file, request
    )
    while batch := dict(islice(values, 2000)):
        yield _table(batch, file.number, {})


def _parse_lines(file: int, first_line: int, data: bytes) -> pa.Table:
    values, faults = {}, {}
    for place, line in enumerate(data.decode().split("\n"), first_line):
        if line and not line.isspace():
            try:
                values[place] = _DECODER.decode(line.rstrip(", \t"))
            except (ValueError, RecursionError) as error:
                faults[place] = f"not JSON: {getattr(error, 'msg', 'too deep or too long')}"
    return _table(values, file, faults)


def _values(blocks: Iterator[str], name: str) -> Iterator[tuple[int, Any]]:
    """The items of an array, or a run of values, numbered from 1."""
    data = next(blocks, "").lstrip()
    in_array = data.startswith("[")
    at, number = int(in_array), 1
    while True:
        at = _skip(data, at)
        if in_array and data.startswith("]", at):
            if any(rest.strip() for rest in chain([data[at + 1 :]], blocks)):
                raise CatintError(f"{name} goes on after the end of its JSON array.")
            return
        try:
            value, at = _DECODER.raw_decode(data, at)
        except (ValueError, RecursionError) as error:
            # Doubling what is held keeps the retries on one long value linear.
            more = "".join(islice(blocks, 1 + (len(data) - at) // limits.RECORD_BYTES * 4))
            if not more and at == len(data) and not in_array:
                return
            if not more:
                cause = getattr(error, "msg", "too deep or too long")
                near = data[getattr(error, "pos", at) :][:30]
                raise CatintError(
                    f"{name} is cut off or is not JSON, at record {number}: {cause}, at {near!r}."
                ) from None
            limit = limits.RECORD_BYTES if in_array else limits.WHOLE_FILE_BYTES
            if len(data) - at > limit:
                raise CatintError(
                    f"{name}: record {number} is not JSON, or is past the limit of "
                    f"{limit // limits.MEGABYTE:,} MB."
                ) from None
            data, at = data[at:] + more, 0
        else:
            yield number, value
            number += 1


def _skip(data: str, at: int) -> int:
    gap = _BETWEEN.match(data, at)
    return gap.end() if gap else at


def _unwrapped(
    values: Iterator[tuple[int, Any]], file: File, request: Request
) -> Iterator[tuple[int, Any]]:
    """The records of a file such as `{"count": 2, "products": [...]}`, or the values as given."""
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0][1], dict):
        lists = dict(_record_lists(first[0][1], request))
        if len(lists) > 1:
            raise CatintError(
                f"{file.name} holds several lists of records: {', '.join(map(repr, lists))}. "
                "Save the one to read as a JSON array."
            )
        for items in lists.values():
            return enumerate(items, 1)
        if rows := _keyed_rows(first[0][1], request):
            return enumerate(rows, 1)
    return chain(first, values)


def _keyed_rows(holder: dict[str, Any], request: Request) -> list[dict[str, Any]]:
    """The records of an object of columns, or of one with a record under each id."""
    if not all(isinstance(value, dict | list) for value in holder.values()):
        return []
    if not header_score(list(holder), request.options):
        return [{"id": key, **row} for key, row in holder.items() if isinstance(row, dict)]
    rows: dict[Any, dict[str, Any]] = {}
    for name, cells in holder.items():
        for index, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            rows.setdefault(index, {})[name] = cell
    return list(rows.values())


def _record_lists(holder: dict[str, Any], request: Request) -> Iterable[tuple[str, list[Any]]]:
    if "category" in map(str.lower, holder):
        return
    for key, value in holder.items():
        if isinstance(value, dict):
            yield from _record_lists(value, request)
        elif isinstance(value, list) and value:
            keys = list(value[0]) if isinstance(value[0], dict) else []
            if header_score(keys, request.options):
                yield key, value


def _table(values: dict[int, Any], file: int, faults: dict[int, str]) -> pa.Table:
    rows = {place: value for place, value in values.items() if isinstance(value, dict)}
    faults |= dict.fromkeys(values.keys() - rows.keys(), "not a JSON object")
    keys = list(dict.fromkeys(chain.from_iterable(rows.values())))
    if len(keys) > limits.COLUMNS:
        raise CatintError(f"The JSON records have more than {limits.COLUMNS:,} different keys.")
    # `Title` in one record and `title` in the next are one column.
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(key.strip().casefold(), []).append(key)
    columns = []
    for key, *others in spellings.values():
        cells = [row.get(key) for row in rows.values()]
        for other in others:
            pairs = zip(cells, rows.values(), strict=True)
            cells = [row.get(other) if cell is None else cell for cell, row in pairs]
        columns.append(_column(cells))
    names = distinct_names([_encodable(key) or "" for key, *_ in spellings.values()])
    return records(pa.table(columns, names), file, list(rows), faults)


def _column(cells: list[Any]) -> pa.Array:
    try:
        return strings(cells)
    except (pa.ArrowTypeError, UnicodeError):
        return strings([_encodable(cell_text(cell)) for cell in cells])


def _encodable(value: str | None) -> str | None:
    """JSON can spell half of a surrogate pair, and UTF-8 cannot."""
    return value and value.encode(errors="replace").decode()
