"""Catalogs in memory: Arrow tables, pandas frames and whatever else offers an Arrow stream."""

import hashlib
from contextlib import suppress
from typing import Any

import pyarrow as pa

from catint_dask.catalog.formats import parquet
from catint_dask.catalog.records import cell_text, strings
from catint_dask.errors import CatintError


def as_table(frame: Any) -> pa.Table:
    if hasattr(frame, "iloc") and frame.ndim == 2:
        if any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        columns = [_from_series(frame.iloc[:, at]) for at in range(frame.shape[1])]
        return pa.table(columns, [str(name) for name in frame.columns])
    if hasattr(frame, "__arrow_c_stream__"):
        with suppress(pa.ArrowInvalid):  # a single column
            return pa.table(frame)
    raise CatintError(
        f"A catalog is a path, an Arrow table or a data frame, not a {type(frame).__name__}."
    )


def _from_series(series: Any) -> pa.Array:
    """As text where the values are of mixed types, or of one that Arrow or Parquet lacks."""
    with suppress(pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError):
        array = pa.array(series, from_pandas=True)
        if "struct<>" not in str(array.type):
            return array
    cells = zip(series, series.isna(), strict=True)
    return strings([None if missing else cell_text(cell) for cell, missing in cells])


def describe_frame(frame: Any) -> tuple[str, int]:
    """A hash of the content, and the number of rows."""
    table = as_table(frame)
    digest = hashlib.sha256(table.schema.serialize())
    for piece in parquet.from_table(table, 0):
        for batch in piece.to_batches():
            digest.update(batch.serialize())
    return digest.hexdigest(), len(table)
