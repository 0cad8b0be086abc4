"""A catalog's categories, numbered in depth-first order so that a subtree is a range."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa

from catint_dask.arrays import Array, whole

ROOT = 0


class Columns(Protocol):
    """A table, or what stands for one and opens a column only when it is asked for."""

    def __getitem__(self, name: str, /) -> pa.ChunkedArray: ...


@dataclass(frozen=True)
class Tree:
    """Category `c` and those below it are `c .. end[c] - 1`. Siblings are sorted by name.

    Category 0 is a nameless root above the top level. It holds no documents.
    """

    columns: Columns

    SCHEMA = pa.schema(
        {
            "parent": pa.int32(),  # -1 for the root
            "end": pa.int32(),
            "depth": pa.int32(),  # 0 for the root
            "name": pa.large_string(),  # the last part of the path
            "path": pa.large_string(),  # as the catalog spells it
            "description": pa.large_string(),  # null where there is none
            "category_id": pa.large_string(),  # the publisher's own id, or null
            "documents": pa.int32(),  # filed directly here, guesses left out
        }
    )

    def __len__(self) -> int:
        return len(self.columns["parent"])

    @property
    def table(self) -> pa.Table:
        return pa.table([self.columns[name] for name in self.SCHEMA.names], schema=self.SCHEMA)

    @cached_property
    def parent(self) -> Array:
        return np.array(self.columns["parent"].to_numpy())

    @cached_property
    def end(self) -> Array:
        return np.array(self.columns["end"].to_numpy())

    @cached_property
    def depth(self) -> Array:
        return np.array(self.columns["depth"].to_numpy())

    @cached_property
    def documents(self) -> Array:
        return np.array(self.columns["documents"].to_numpy())

    @cached_property
    def top(self) -> Array:
        """The top-level category that each one is, or lies under."""
        numbers = np.arange(len(self), dtype=np.int32)
        return np.maximum.accumulate(np.where(self.depth == 1, numbers, np.int32(ROOT)))

    @property
    def names(self) -> pa.Array:
        return whole(self.columns["name"])

    @property
    def paths(self) -> pa.Array:
        return whole(self.columns["path"])

    @property
    def is_leaf(self) -> Array:
        return np.asarray(self.end == np.arange(1, len(self) + 1))

    def subtree_sums(self, values: Array) -> Array:
        """For each category, the sum of `values` over it and everything below it."""
        running = np.concatenate([[0], np.cumsum(values)])
        return np.asarray(running[self.end] - running[:-1])
