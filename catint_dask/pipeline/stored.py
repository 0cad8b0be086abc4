"""What the stages leave in the work folder, as later stages and the outputs read it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from catint_dask.arrays import Array, whole
from catint_dask.catalog.records import conform
from catint_dask.catalog.tree import Tree
from catint_dask.pipeline.run import Stage
from catint_dask.storage import Folder

DOCUMENTS = pa.schema(
    {
        "id": pa.large_string(),
        "url": pa.large_string(),  # null where there is none
        "title": pa.large_string(),  # plain text, never null
        "text": pa.large_string(),  # plain text with the page's text after it, never null
        "categories": pa.large_list(pa.int32()),  # ascending and distinct; may be empty
        "rows": pa.large_list(pa.int64()),  # its rows' numbers among the catalog's rows, ascending
        "guess": pa.bool_(),  # filed by an earlier run and never confirmed
    }
)

REJECTED = pa.schema(dict.fromkeys(["file", "place", "reason"], pa.large_string()))

STATUSES = ("review", "auto", "linked", "corrected", "pinned")

PLACEMENTS = pa.schema(
    {
        "categories": pa.large_list(pa.int32()),  # of the destination, likeliest first, never empty
        "confidences": pa.large_list(pa.float32()),
        "accepted": pa.int32(),  # how many of them it is filed in; the rest are runners-up
        "status": pa.int8(),  # a place in STATUSES
        "link": pa.int64(),  # the first row of the same document in the destination, or -1
    }
)

MAPPING = pa.schema(
    {
        "source_category": pa.int32(),
        "destination_category": pa.int32(),  # with no match, the suggested parent (0: top level)
        "rank": pa.int32(),
        "share": pa.float32(),
        "documents": pa.int32(),
        "relation": pa.string(),  # same, narrower, split or no match
    }
)


@dataclass(frozen=True)
class Rows:
    """A run of a catalog's own rows: the records that put a document in a category."""

    table: pa.Table  # the file's own columns, the same in every part
    numbers: Array  # consecutive, from 0 in the first part
    ids: pa.Array  # each row's document
    categories: Array  # -1 where there is none


@dataclass(frozen=True)
class TreeFiles:
    """A tree's columns, a file for each. Most tasks need only the numbers, a tenth of its size."""

    folder: Folder
    _opened: dict[str, pa.ChunkedArray] = field(default_factory=dict)

    def __getitem__(self, name: str) -> pa.ChunkedArray:
        if name not in self._opened:
            self._opened[name] = self.folder.read_table(f"tree-{name}.arrow")[name]
        return self._opened[name]

    def write(self, columns: pa.Table) -> None:
        for name in columns.column_names:
            self.folder.write_table(f"tree-{name}.arrow", columns.select([name]).combine_chunks())


@dataclass(frozen=True)
class Catalog:
    """A catalog that has been read.

    Documents are in at least one part. A part is a range of id hashes, sorted by hash, and the
    number of parts follows from the documents alone, never from how the files were laid out.
    """

    stage: Stage

    @property
    def parts(self) -> range:
        return range(self.stage.facts["parts"])

    @property
    def size(self) -> int:
        return int(self.stage.facts["documents"])

    def tree(self) -> Tree:
        return Tree(TreeFiles(self.stage.folder))

    def documents(self, part: int, columns: Sequence[str] | None = None) -> pa.Table:
        return self.stage.folder.read_table(f"documents-{part}.arrow", columns)

    @property
    def row_parts(self) -> range:
        """The parts of the rows, in file order. There is at least one, and some may be empty."""
        return range(len(self.stage.facts["row_parts"]))

    def rows(self, part: int) -> Rows:
        folder = self.stage.folder
        name, first = self.stage.facts["row_parts"][part]
        keys = folder.read_table(f"keys-{name}.arrow")
        table = conform(folder.read_table(f"records-{name}.arrow"), self.row_schema())
        if len(keys) < len(table):
            table = table.take(keys["record"])
        numbers = first + np.arange(len(keys))
        return Rows(table, numbers, whole(keys["id"]), np.array(keys["category"].to_numpy()))

    def row_schema(self) -> pa.Schema:
        return self.stage.folder.read_table("columns.arrow").schema

    def listed(self) -> Array:
        """The categories that a record names on their own, with no document."""
        return np.array(self.stage.folder.read_table("listed.arrow")["category"].to_numpy())

    def rejected(self) -> pa.Table:
        return self.stage.folder.read_table("rejected.arrow")


@dataclass(frozen=True)
class Placed:
    """Where the source's documents go: part for part and row for row with its `Catalog`."""

    stage: Stage

    def placements(self, part: int) -> pa.Table:
        return self.stage.folder.read_table(f"placements-{part}.arrow")

    def mapping(self) -> pa.Table:
        return self.stage.folder.read_table("mapping.arrow")
