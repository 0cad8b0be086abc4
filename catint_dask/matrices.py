"""Sparse matrices as the kernels want them: CSR with int32 places and float32 values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, kernel, offsets_of

Rows = tuple[Array, Array, Array]


def matrix(offsets: Array, columns: Array, values: Array, width: int) -> csr_array:
    parts = (
        values.astype(np.float32, copy=False),
        columns.astype(np.int32, copy=False),
        offsets.astype(np.int32, copy=False),
    )
    return csr_array(parts, shape=(len(offsets) - 1, width))


def from_pairs(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> csr_array:
    """Values at the same place are summed."""
    places = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
    return csr_array((values.astype(np.float32, copy=False), places), shape=shape)


def from_slots(columns: Array, values: Array, width: int) -> csr_array:
    """From two arrays of rows x slots, where a negative column marks an empty slot."""
    filled = columns >= 0
    return matrix(offsets_of(filled.sum(axis=1)), columns[filled], values[filled], width)


def membership(offsets: Array, columns: Array, width: int) -> csr_array:
    """Each row spreads a weight of 1 evenly over its columns."""
    lengths = np.diff(offsets)
    return matrix(offsets, columns, np.repeat(reciprocal(lengths), lengths), width)


def empty(height: int, width: int) -> csr_array:
    return csr_array((height, width), dtype=np.float32)


def rows_of(table: csr_array) -> Rows:
    """Offsets, columns and values, in the one set of types that kernels are compiled for."""
    return (
        table.indptr.astype(np.int32, copy=False),
        table.indices.astype(np.int32, copy=False),
        table.data.astype(np.float32, copy=False),
    )


def with_values(table: csr_array, values: Array) -> csr_array:
    return matrix(table.indptr, table.indices, values, table.shape[1])


def keep_entries(table: csr_array, kept: Array) -> csr_array:
    offsets = offsets_of(kept)[table.indptr]
    return matrix(offsets, table.indices[kept], table.data[kept], table.shape[1])


def stack(tables: Sequence[csr_array]) -> csr_array:
    if len(tables) == 1:
        return tables[0]
    return matrix(
        offsets_of(np.concatenate([np.diff(table.indptr) for table in tables])),
        np.concatenate([table.indices for table in tables]),
        np.concatenate([table.data for table in tables]),
        tables[0].shape[1],
    )


def row_sums(table: csr_array, values: Array | None = None) -> Array:
    """The sum of each row, or of `values` laid out like the table's own."""
    sums = np.zeros(table.shape[0], np.float32)
    filled = np.flatnonzero(np.diff(table.indptr))
    sums[filled] = np.add.reduceat(table.data if values is None else values, table.indptr[filled])
    return sums


def scale_rows(table: csr_array, factors: Array) -> csr_array:
    spread = np.repeat(factors.astype(np.float32, copy=False), np.diff(table.indptr))
    spread *= table.data
    return with_values(table, spread)


def row_norms(table: csr_array, order: int) -> Array:
    return row_sums(table) if order == 1 else np.sqrt(row_sums(table, np.square(table.data)))


def reciprocal(values: Array) -> Array:
    """1 / values, and 0 for 0."""
    return np.asarray(
        np.divide(1, values, out=np.zeros(values.shape, np.float32), where=values > 0)
    )


def unit_rows(table: csr_array, order: int) -> csr_array:
    """Rows that sum to 1 (order 1) or have length 1 (order 2). Empty rows stay empty."""
    return scale_rows(table, reciprocal(row_norms(table, order)))


def pack(name: str, table: csr_array) -> dict[str, Array]:
    parts = (*rows_of(table), np.array([table.shape[1]], np.int64))
    keys = ("offsets", "columns", "values", "width")
    return {f"{name}.{key}": part for key, part in zip(keys, parts, strict=True)}


def unpack(name: str, arrays: Mapping[str, Array]) -> csr_array:
    offsets, columns, values = (arrays[f"{name}.{key}"] for key in ("offsets", "columns", "values"))
    return matrix(offsets, columns, values, int(arrays[f"{name}.width"][0]))


@dataclass(frozen=True)
class Packed:
    """A record of arrays, sparse matrices and other such records, which can be kept as arrays."""

    def __sizeof__(self) -> int:
        """Dask goes by this in choosing which results to move, and which to spill."""
        return sum(array.nbytes for array in self.arrays().values())

    def arrays(self, prefix: str = "") -> dict[str, Array]:
        arrays: dict[str, Array] = {}
        for field in fields(self):
            name, value = prefix + field.name, getattr(self, field.name)
            if isinstance(value, Packed):
                arrays |= value.arrays(f"{name}.")
            else:
                arrays |= pack(name, value) if isinstance(value, csr_array) else {name: value}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str = "") -> Self:
        values: list[object] = []
        for field in fields(cls):
            name = prefix + field.name
            if isinstance(field.type, type) and issubclass(field.type, Packed):
                values.append(field.type.from_arrays(arrays, f"{name}."))
            else:
                values.append(arrays[name] if name in arrays else unpack(name, arrays))
        return cls(*values)

    def take(self, rows: Array | slice) -> Self:
        """For a record whose fields all have a row for each item: some of those rows."""
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def stack(cls, records: Sequence[Self]) -> Self:
        """For such records: all their rows."""
        values: list[object] = []
        for field in fields(cls):
            pieces = [getattr(record, field.name) for record in records]
            if isinstance(pieces[0], Packed):
                values.append(pieces[0].stack(pieces))
            else:
                values.append(
                    stack(pieces) if isinstance(pieces[0], csr_array) else np.concatenate(pieces)
                )
        return cls(*values)


def best_slots(table: csr_array, count: int) -> tuple[Array, Array]:
    """Each row's `count` largest positive entries, largest first, as rows x slots."""
    columns = np.full((table.shape[0], count), -1, np.int32)
    values = np.zeros((table.shape[0], count), np.float32)
    _keep_best(rows_of(table), columns, values)
    return columns, values


def prune(table: csr_array, count: int) -> csr_array:
    return from_slots(*best_slots(table, count), table.shape[1])


def values_at(table: csr_array, columns: Array) -> Array:
    """`table[i, columns[i, j]]`, and 0 at empty slots. Repeats in a row are summed."""
    values = np.zeros(columns.shape, np.float32)
    _look_up(rows_of(table), columns, np.zeros(table.shape[1] + 1, np.float32), values)
    return values


@kernel
def offer(columns: Array, values: Array, row: int, column: np.int32, value: np.float32) -> None:
    """Put an entry among a row's slots, largest first. The last one drops out."""
    slot = columns.shape[1] - 1
    while slot > 0 and values[row, slot - 1] < value:
        columns[row, slot], values[row, slot] = columns[row, slot - 1], values[row, slot - 1]
        slot -= 1
    columns[row, slot], values[row, slot] = column, value


@kernel
def _keep_best(rows: Rows, best_columns: Array, best_values: Array) -> None:
    offsets, columns, values = rows
    last = best_values.shape[1] - 1
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            if values[at] > best_values[row, last]:
                offer(best_columns, best_values, row, columns[at], values[at])


@kernel
def _look_up(rows: Rows, wanted: Array, dense: Array, found: Array) -> None:
    offsets, columns, values = rows
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            dense[columns[at]] += values[at]
        for slot in range(wanted.shape[1]):
            found[row, slot] = dense[wanted[row, slot]]  # an empty slot reads the spare last place
        for at in range(offsets[row], offsets[row + 1]):
            dense[columns[at]] = 0
