"""One small reader for each format, and the choice between them.

A reader is a module with `read(file, request)`, which yields tables of records or `Block`s.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module

import pyarrow as pa

from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import Block


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    unit: str  # what a record's place counts
    suffixes: str

    def read(self, file: File, request: Request) -> Iterator[pa.Table | Block]:
        yield from import_module(f"{__name__}.{self.module}").read(file, request)


FORMATS = {
    entry.name: entry
    for entry in [
        Format("parquet", "parquet", "row", ".parquet .pq .parq"),
        Format("csv", "delimited", "line", ".csv .tsv .tab"),
    ]
}


def choose_format(files: list[File], request: Request) -> tuple[Format, list[File]]:
    return next(f for f in FORMATS.values() if files[0].suffix in f.suffixes.split()), files
