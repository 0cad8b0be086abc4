"""Parquet, streamed a batch at a time, and tables that are already in memory."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from catint_dask.catalog.columns import distinct_names
from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import CHUNK_BYTES, CHUNK_ROWS, as_text, records

_SECTION_BYTES = 4 * CHUNK_BYTES
_SEPARATOR = b"catint.separator"


def with_separator(schema: pa.Schema, separator: str) -> pa.Schema:
    """A schema that says how its paths are split, so that the next reading need not guess."""
    return schema.with_metadata({_SEPARATOR: separator})


def separator_in(schema: pa.Schema) -> str | None:
    return (schema.metadata or {}).get(_SEPARATOR, b"").decode(errors="replace") or None


def schema_of(file: File) -> pa.Schema:
    with _open(file) as parquet:
        return parquet.schema_arrow


def sections(file: File) -> list[range]:
    """Runs of row groups that are worth a task each."""
    with _open(file) as parquet:
        groups = parquet.metadata.num_row_groups
        sizes = [parquet.metadata.row_group(group).total_byte_size for group in range(groups)]
    before = np.cumsum([0, *sizes[:-1]]) // _SECTION_BYTES
    starts = np.unique(before, return_index=True)[1].tolist()
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], groups], strict=True)]


def read(file: File, request: Request, groups: range | None = None) -> Iterator[pa.Table]:
    with _open(file) as parquet:
        metadata = parquet.metadata
        groups = range(metadata.num_row_groups) if groups is None else groups
        place = 1 + sum(metadata.row_group(group).num_rows for group in range(groups.start))
        size = sum(metadata.row_group(group).total_byte_size for group in groups)
        rows = sum(metadata.row_group(group).num_rows for group in groups)
        # Sizes are of encoded values, and a dictionary can hide a much larger column.
        batch_rows = int(np.clip(rows * CHUNK_BYTES // (4 * size + 1), 1, 8192))
        if not rows:
            yield from from_table(parquet.schema_arrow.empty_table(), file.number)
            return
        for batch in parquet.iter_batches(batch_rows, list(groups), use_threads=False):
            batch.validate(full=True)  # nothing else checks that its text is UTF-8
            table = _with_partitions(pa.Table.from_batches([batch]), file)
            yield from from_table(table, file.number, place)
            place += len(batch)


def from_table(table: pa.Table, file: int, place: int = 1) -> Iterator[pa.Table]:
    """A table as records, in slices of a handy size."""
    named = [name for name in table.column_names if not name.startswith("__index_level_")]
    if len(named) < table.num_columns:
        table = table.select(named)
    table = pa.table([_plain(column) for column in table.columns], distinct_names(named))
    step = int(np.clip(len(table) * CHUNK_BYTES // (table.nbytes + 1), 1, CHUNK_ROWS))
    for start in range(0, len(table) or 1, step):
        piece = table.slice(start, step)
        yield records(piece, file, place + start + np.arange(len(piece)))


def _plain(column: pa.ChunkedArray) -> Any:
    """Without the encodings that an Arrow file or `take` cannot carry from batch to batch."""
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    return as_text(column) if pa.types.is_string_view(column.type) else column


def _with_partitions(table: pa.Table, file: File) -> pa.Table:
    """Add the columns that Spark and others keep in folder names, as `category=Books/`."""
    for folder in file.relative.split("/")[:-1]:
        name, equals, value = map(unquote, folder.partition("="))
        if equals and name not in table.column_names:
            cell = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
            table = table.append_column(name, pa.repeat(cell, len(table)))
    return table


@contextmanager
def _open(file: File) -> Iterator[pq.ParquetFile]:
    with file.open() as stream:
        source = stream if stream.seekable() else io.BytesIO(file.whole())
        yield pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
