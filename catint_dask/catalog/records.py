"""Records as readers hand them over: Arrow tables of a file's own columns, and a few of ours."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, whole

FILE = "catint:file"  # the file's number among the catalog's files
PLACE = "catint:place"  # the line, row or record in that file, from 1
FAULT = "catint:fault"  # why the reader could not use the record, or null
MEMBER = "catint:member"  # only for an archive: the file inside it
RESERVED = (FILE, PLACE, FAULT, MEMBER)

TEXT = pa.large_string()
CHUNK_BYTES = 8 << 20
CHUNK_ROWS = 100_000


@dataclass(frozen=True)
class Block:
    """Whole records, not yet parsed. One task cuts a stream into blocks; many parse them."""

    data: bytes
    parse: Callable[[bytes], pa.Table]


def records(
    table: pa.Table, file: int, places: Array | Sequence[int], faults: Mapping[int, str] = {}
) -> pa.Table:
    """Mark where each row is from, and add an empty row for each place that has a fault."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    columns[PLACE] = pa.array(places, pa.int64())
    columns[FAULT] = pa.nulls(len(places), TEXT)
    table = pa.table(columns)
    if faults:
        broken = {PLACE: pa.array(faults.keys(), pa.int64()), FAULT: strings(faults.values())}
        table = stack([table, pa.table(broken)]).sort_by(PLACE)
    return table.append_column(FILE, pa.array(np.full(len(table), file, np.int32)))


def strings(values: Any) -> pa.Array:
    return pa.array(values, TEXT)


def text(value: str | None) -> pa.Scalar:
    return pa.scalar(value, TEXT)


def is_true(flags: pa.Array | pa.ChunkedArray) -> Array:
    """A boolean column as a mask. Null is false."""
    return np.array(whole(flags).fill_null(False).to_numpy(zero_copy_only=False))


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Any column as text. A whole number has no `.0`, and what is nested becomes JSON."""
    column = whole(column)
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_floating(column.type):
        return strings([cell_text(value) for value in column.to_pylist()])
    try:
        return column.cast(TEXT)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return strings([cell_text(value) for value in column.to_pylist()])


def cell_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def filled(column: pa.Array) -> pa.Array:
    """Text without the space around it, and null where that leaves nothing."""
    trimmed = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(pc.binary_length(trimmed), 0), text(None), trimmed)


def join_texts(texts: Sequence[pa.Array]) -> pa.Array:
    if len(texts) == 1:
        return texts[0]
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*texts, text("\n")))


def rewrite(column: pa.Array, mask: Array, change: Callable[[str], str | None]) -> pa.Array:
    """Pass the few values under `mask` through Python."""
    if not mask.any():
        return column
    changed = strings([change(value) for value in column.filter(mask).to_pylist()])
    return pc.replace_with_mask(column, pa.array(mask), changed)


def column_key(name: str) -> str:
    """What two spellings of one header have in common."""
    return "".join(filter(str.isalnum, name.casefold()))


def common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column of these, as first spelt. One that has several types becomes text."""
    fields: dict[str, pa.Field] = {}
    for schema in schemas:
        for key, field in zip(_keys(schema), schema, strict=True):
            known = fields.setdefault(key, pa.field(field.name, field.type))
            if pa.types.is_null(known.type):
                fields[key] = known.with_type(field.type)
            elif field.type not in (known.type, pa.null()):
                fields[key] = known.with_type(TEXT)
    return pa.schema(fields.values())


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table with the columns of a `common_schema`."""
    if table.schema == schema:
        return table
    own = dict(zip(_keys(table.schema), table.columns, strict=True))
    columns = []
    for key, field in zip(_keys(schema), schema, strict=True):
        if key not in own or pa.types.is_null(own[key].type):
            columns.append(pa.nulls(len(table), field.type))
        else:
            columns.append(own[key] if own[key].type == field.type else as_text(own[key]))
    return pa.table(columns, schema=schema)


def stack(tables: Sequence[pa.Table]) -> pa.Table:
    schema = common_schema([table.schema for table in tables])
    return pa.concat_tables(conform(table, schema) for table in tables)


def _keys(schema: pa.Schema) -> list[str]:
    """Columns are matched across files by `column_key`, unless a file has two such."""
    keys = [column_key(name) for name in schema.names]
    if len(set(keys)) == len(keys):
        return keys
    return [
        key if keys.count(key) == 1 else f"={name}"
        for key, name in zip(keys, schema.names, strict=True)
    ]
