"""A folder of tables, arrays and JSON on any fsspec file system.

Files appear whole or not at all, so a task may die or run twice. Files are read by memory
map, remote ones through a local copy: only the pages that a task touches take memory.
"""

import json
import mmap
import struct
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import fsspec
import numpy as np
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from catint_dask import downloads
from catint_dask.arrays import Array, offsets_of, whole
from catint_dask.traffic import Traffic, count

_ALIGNMENT = 64


@dataclass(frozen=True)
class Folder:
    """An absolute path or an fsspec URL. It is cheap to send to a worker."""

    url: str
    seal: str = field(default="", compare=False)  # set once the files can no longer change

    @classmethod
    def at(cls, location: str | Path) -> "Folder":
        system, path = fsspec.url_to_fs(str(location))
        return cls(path if isinstance(system, LocalFileSystem) else str(location).rstrip("/"))

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self.url}/{name}", self.seal)

    def sealed(self, seal: str) -> "Folder":
        """This folder, with a promise that no file in it changes while `seal` is in use."""
        return Folder(self.url, seal)

    def locate(self, name: str = "") -> tuple[fsspec.AbstractFileSystem, str]:
        """The file system, and the path on it of a file in this folder."""
        system, path = fsspec.url_to_fs(self.url, use_listings_cache=False)
        return system, f"{path}/{name}" if name else path

    def exists(self, name: str = "") -> bool:
        system, path = self.locate(name)
        return bool(system.exists(path))

    def remove(self, name: str = "") -> None:
        system, path = self.locate(name)
        if system.exists(path):
            system.rm(path, recursive=True)

    @contextmanager
    def create(self, name: str) -> Iterator[IO[bytes]]:
        """Write a file that takes its name only once it is complete."""
        system, path = self.locate(name)
        if not isinstance(system, LocalFileSystem):
            with tempfile.NamedTemporaryFile(prefix="catint-") as spool:
                with Path(spool.name).open("wb") as file:
                    yield file
                system.put_file(spool.name, path)  # an object store shows it only when whole
                count(Traffic(written=Path(spool.name).stat().st_size, requests=1))
            return
        draft = Path(f"{path}.{uuid.uuid4().hex}.draft")
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            count(Traffic(written=draft.stat().st_size, requests=1))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def write_json(self, name: str, value: Any, indent: int | None = 2) -> None:
        with self.create(name) as file:
            file.write(json.dumps(value, indent=indent).encode())

    def read_json(self, name: str) -> Any:
        system, path = self.locate(name)
        return json.loads(system.cat_file(path))

    def write_table(self, name: str, table: pa.Table) -> None:
        with self.create(name) as file, pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table)

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        table = pa.ipc.open_file(pa.py_buffer(self._contents(name))).read_all()
        return table if columns is None else table.select(columns)

    def write_buckets(self, name: str, table: pa.Table, bucket: Array, buckets: int) -> None:
        """The sending half of a shuffle: write the rows grouped by `bucket`, in stable order.

        The file holds where each bucket starts, then each bucket as an Arrow stream of its own.
        """
        bucket = bucket.astype(np.min_scalar_type(buckets))  # small integers get a radix sort
        grouped = table.take(np.argsort(bucket, kind="stable")) if buckets > 1 else table
        batch = pa.record_batch([whole(column) for column in grouped.columns], schema=table.schema)
        edges = offsets_of(np.bincount(bucket, minlength=buckets))
        starts = np.zeros(len(edges), "<i8")
        with self.create(name) as file:
            starts[0] = file.seek(starts.nbytes)
            for number, (start, stop) in enumerate(pairwise(edges), 1):
                with pa.ipc.new_stream(file, table.schema) as writer:
                    writer.write_batch(batch.slice(start, stop - start))
                starts[number] = file.tell()
            file.seek(0)
            file.write(starts.tobytes())

    def read_bucket(self, names: Iterable[str], bucket: int) -> pa.Table:
        """The receiving half of a shuffle: one bucket's rows from each file, in order."""
        system, root = self.locate()
        paths = [f"{root}/{name}" for name in names]
        edges = _read_ranges(system, paths, [(8 * bucket, 8 * bucket + 16)] * len(paths))
        streams = _read_ranges(system, paths, [struct.unpack("<2q", pair) for pair in edges])
        return pa.Table.from_batches([next(pa.ipc.open_stream(stream)) for stream in streams])

    def write_piece(self, name: str, table: pa.Table) -> None:
        """A part of a table that one task will gather."""
        self.write_buckets(name, table, np.zeros(len(table), np.uint8), 1)

    def read_pieces(self, names: Iterable[str]) -> pa.Table:
        """Unlike a loop over `read_table`, this asks an object store for them all at once."""
        return self.read_bucket(names, 0)

    def write_arrays(self, name: str, arrays: Mapping[str, Array]) -> None:
        """One file: a line of JSON with each array's type and shape, then their aligned bytes."""
        header = {key: [array.dtype.str, array.shape] for key, array in arrays.items()}
        blocks = [
            np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in arrays.values()
        ]
        line = memoryview(json.dumps(header).encode() + b"\n")
        with self.create(name) as file:
            for block in [line, *(block.data for block in blocks)]:
                file.write(block)
                file.write(bytes(-len(block) % _ALIGNMENT))

    def read_arrays(self, name: str) -> dict[str, Array]:
        contents = self._contents(name)
        at = contents.find(b"\n") + 1
        arrays = {}
        for key, (dtype, shape) in json.loads(contents[:at]).items():
            at += -at % _ALIGNMENT
            arrays[key] = np.ndarray(shape, np.dtype(dtype), contents, at)
            at += arrays[key].nbytes
        return arrays

    def _contents(self, name: str) -> mmap.mmap:
        system, path = self.locate(name)
        if isinstance(system, LocalFileSystem):
            with Path(path).open("rb") as file:
                contents = downloads.map_file(file)
        else:
            contents = downloads.mapped(system, path, self.seal or system.ukey(path))
        count(Traffic(read=len(contents), files={path: len(contents)}))
        return contents


def _read_ranges(
    system: fsspec.AbstractFileSystem, paths: list[str], ranges: list[tuple[int, int]]
) -> list[pa.Buffer]:
    """A range of bytes from each file. An object store is asked for all of them at once."""
    size = sum(stop - start for start, stop in ranges)
    local = isinstance(system, LocalFileSystem)
    count(Traffic(read=size, pieces=size, downloaded=0 if local else size, requests=1))
    if not local:
        starts, stops = [start for start, _ in ranges], [stop for _, stop in ranges]
        return list(map(pa.py_buffer, system.cat_ranges(paths, starts, stops, on_error="raise")))
    pieces = []
    for path, (start, stop) in zip(paths, ranges, strict=True):
        with pa.memory_map(path) as file:  # unlike Python's maps, Arrow's keep no descriptor
            pieces.append(file.read_buffer()[start:stop])
    return pieces
