"""What every task of the reading stage knows."""

from dataclasses import dataclass

import pyarrow as pa

from catint_dask.catalog.columns import Columns
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import RESERVED, TEXT, as_text, conform
from catint_dask.pipeline.reading.inputs import Chunk
from catint_dask.storage import Folder


@dataclass(frozen=True)
class Job:
    folder: Folder
    request: Request
    schema: pa.Schema
    columns: Columns
    path_buckets: int  # tasks that share the sifting of repeated categories

    @property
    def scratch(self) -> Folder:
        """For files that are removed when the stage ends."""
        return self.folder / "scratch"

    @property
    def is_merged(self) -> bool:
        """Whether catint wrote this catalog, so that its ids are identities already."""
        return bool(self.columns.status) and "source_id" in self.schema.names

    def other_names(self) -> list[str]:
        """The file's columns that are not about the category."""
        columns = self.columns
        taken = (*columns.category, columns.category_id, columns.category_description, *RESERVED)
        return [name for name in self.schema.names if name not in taken]

    def records(self, chunk: Chunk) -> pa.Table:
        return conform(self.folder.read_table(chunk.file), self.schema)


def text_column(table: pa.Table, name: str | None) -> pa.Array:
    """A column as text, or nulls if no column has that role."""
    return as_text(table[name]) if name else pa.nulls(len(table), TEXT)
