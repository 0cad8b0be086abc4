"""What every writing task is given, and the two ways in which parts become a file."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from catint_dask.catalog.records import strings
from catint_dask.output.cells import csv_header, csv_rows
from catint_dask.output.files import checksum
from catint_dask.pipeline.run import Run
from catint_dask.pipeline.stored import STATUSES, Catalog, Placed
from catint_dask.storage import Folder

Checksums = dict[str, str]
Part = Callable[[], pa.Table]

# One task writes one Parquet file. Past either limit, a folder of files lets tasks share that.
PARTS_PER_FILE = 32
DOCUMENTS_PER_FILE = 500_000
_LEAST_FILES = 32

_REPEATING = ["category", "source_category", "category_id", "status", "origin", "rank"]


@dataclass(frozen=True)
class Job:
    source: Catalog
    destination: Catalog
    placed: Placed
    draft: Folder
    scratch: Folder

    @property
    def with_url(self) -> bool:
        return "url" in self.source.stage.facts["columns"]

    def placements(self, part: int) -> pa.Table:
        """A part's placements, with each status as its word."""
        table = self.placed.placements(part)
        words = strings(STATUSES).take(table["status"])
        return table.set_column(table.column_names.index("status"), "status", words)

    def verdicts(self, row_part: int) -> pa.Table:
        """The placement of each of a part of the source's own rows, in their order."""
        names = [f"verdicts-{part}" for part in self.source.parts]
        table = self.scratch.read_bucket(names, row_part)
        return table.take(np.argsort(table["row"].to_numpy()))


def first_rows(catalog: Catalog) -> list[int]:
    return [first for _, first in catalog.stage.facts["row_parts"]]


def write_parquet(
    run: Run, job: Job, name: str, parts: Sequence[Part], documents: int
) -> Checksums:
    count = math.ceil(max(len(parts) / PARTS_PER_FILE, documents / DOCUMENTS_PER_FILE))
    size = math.ceil(len(parts) / (count if count == 1 else max(count, _LEAST_FILES)))
    groups = [parts[at : at + size] for at in range(0, len(parts), size)]
    names = [f"{name}/part-{number:05}.parquet" for number in range(len(groups))]
    files = dict(zip(names if len(groups) > 1 else [name], groups, strict=True))
    checksums = run.map(
        partial(_write_parquet_file, job.draft), files.items(), f"write-{name.partition('.')[0]}"
    )
    return dict(zip(files, checksums, strict=True))


def _write_parquet_file(draft: Folder, task: tuple[str, Sequence[Part]]) -> str:
    name, parts = task
    tables = (part() for part in parts)
    first = next(tables)
    options = {"use_dictionary": _REPEATING, "write_statistics": _REPEATING}
    with draft.create(name) as file, pq.ParquetWriter(file, first.schema, **options) as writer:
        for table in chain([first], tables):
            if len(table):
                writer.write_table(table)
    return checksum(draft, name)


def write_csv(
    run: Run,
    job: Job,
    name: str,
    parts: Sequence[Part],
    *,
    mark: bytes = b"",
    keep_numbers: Sequence[str] = (),
) -> Checksums:
    """Encode the parts side by side, and then join them. `mark` goes before the header."""
    run.map(partial(_encode_csv, job.scratch, name, mark, keep_numbers), enumerate(parts))
    return {name: run.map(partial(_join_csv, job, name), [len(parts)])[0]}


def _encode_csv(
    scratch: Folder, name: str, mark: bytes, keep_numbers: Sequence[str], task: tuple[int, Part]
) -> None:
    number, table = task[0], task[1]()
    with scratch.create(f"{name}-{number}") as file:
        if number == 0:
            file.write(mark + csv_header(table.column_names))
        file.write(csv_rows(table, keep_numbers=keep_numbers))


def _join_csv(job: Job, name: str, parts: int) -> str:
    with job.draft.create(name) as file:
        return checksum(job.scratch, *(f"{name}-{number}" for number in range(parts)), copy_to=file)
