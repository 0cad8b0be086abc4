"""What `integrate` returns."""

import io
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from catint_dask.output.cells import unescaped_table
from catint_dask.storage import Folder

_MAPPING_NUMBERS = {"rank": pa.int32(), "share": pa.float64(), "documents": pa.int32()}


@dataclass(frozen=True)
class Result:
    """A finished run. The methods read its files, whole, into this process."""

    out: str = field(repr=False)  # it may hold credentials
    record: dict[str, Any] = field(repr=False)  # all of run.json
    documents: int
    statuses: dict[str, int]  # documents: linked, corrected, pinned, auto, review
    relations: dict[str, int]  # source categories: same, narrower, split, no match
    rejected: int
    unmatched: list[str]  # decisions that apply to nothing, in words
    retitled: list[str]  # earlier corrections whose id now has quite another title, in words
    kept: list[str]  # copies of files that had been edited, named from `out`

    def placements(self) -> pa.Table:
        return self._parquet("placements.parquet")

    def merged(self) -> pa.Table:
        return self._parquet("merged.parquet")

    def mapping(self) -> pa.Table:
        system, path = Folder.at(self.out).locate("mapping.csv")
        contents = system.cat_file(path)
        names = contents.partition(b"\n")[0].decode().split(",")
        types = {name: _MAPPING_NUMBERS.get(name, pa.large_string()) for name in names}
        table = pyarrow.csv.read_csv(
            io.BytesIO(contents),
            parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types=types, null_values=[""], strings_can_be_null=True
            ),
        )
        return unescaped_table(table)

    def _parquet(self, name: str) -> pa.Table:
        system, path = Folder.at(self.out).locate(name)
        return pq.read_table(path, filesystem=system)
