"""Step 1: whatever the catalog came as, it becomes chunks of records in the work folder."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike, fspath
from typing import Any

import pyarrow as pa
from dask.delayed import delayed

from catint_dask.catalog.files import File, redact
from catint_dask.catalog.formats import Format, choose_format, parquet
from catint_dask.catalog.formats.frames import as_table, describe_frame
from catint_dask.catalog.listing import list_files
from catint_dask.catalog.nested import unnest_categories
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import CHUNK_BYTES, CHUNK_ROWS, Block, stack
from catint_dask.pipeline.run import Run
from catint_dask.storage import Folder

_FILES_PER_TASK = 250
_SMALL_BLOCK = 1 << 20  # not worth a task of its own

_Reader = Callable[[Request], Iterable[pa.Table | Block]]


@dataclass(frozen=True)
class Chunk:
    name: str
    size: int
    rows: int = 0
    schema: pa.Schema | None = None
    notes: tuple[str, ...] = ()
    parse: Callable[[bytes], pa.Table] | None = None  # set while it is still a block of bytes

    @property
    def file(self) -> str:
        return f"records-{self.name}.arrow"


@dataclass(frozen=True)
class Input:
    name: str
    format: str
    unit: str
    files: list[str]
    fingerprint: str
    unpack: Callable[[Run, Folder], list[Chunk]]
    skipped: int = 0
    separator: str | None = None


def open_input(run: Run, catalog: Any, request: Request) -> Input:
    if isinstance(catalog, str | PathLike):
        return _from_files(fspath(catalog), request)
    name = f"the {request.side} table"
    if hasattr(catalog, "to_delayed"):
        frames = catalog.to_delayed()
        digests = run.compute(*(delayed(describe_frame)(frame) for frame in frames))
        unpack = partial(_unpack_frames, frames, [rows for _, rows in digests], request)
        return Input(name, "table", "row", [name], _digest(str(digests).encode()), unpack)
    table = as_table(catalog)
    return Input(
        name,
        "table",
        "row",
        [name],
        describe_frame(table)[0],
        lambda run, folder: _store_frame(folder, request, 0, 1, table),
        separator=parquet.separator_in(table.schema),
    )


def fingerprint(files: Iterable[File]) -> str:
    return _digest(ascii([(f.path, f.name, f.size, f.version) for f in files]).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _from_files(location: str, request: Request) -> Input:
    listed = list_files(location)
    listed += _structure_beside(listed, location)
    chosen, files = choose_format(listed, request)
    separator = chosen.separator
    if chosen.name == "parquet":
        separator = parquet.separator_in(parquet.schema_of(files[0]))
    return Input(
        redact(location),
        chosen.name,
        chosen.unit,
        [file.name for file in files],
        fingerprint(files),
        partial(_unpack_files, chosen, files, request),
        len(listed) - len(files),
        separator,
    )


def _structure_beside(files: list[File], location: str) -> list[File]:
    """DMOZ keeps its categories' descriptions in a second file."""
    folder, found, rest = location.rpartition("content.rdf.u8")
    if len(files) > 1 or not found or "/" in rest:
        return []
    sibling = files[0].path.rpartition(found)[0] + f"structure.rdf.u8{rest}"
    return list_files(f"{folder}structure.rdf.u8{rest}") if files[0].system.exists(sibling) else []


def _unpack_files(
    chosen: Format, files: list[File], request: Request, run: Run, folder: Folder
) -> list[Chunk]:
    readers: list[_Reader] = []
    for group in group_files(files):
        if chosen.name == "parquet" and len(group) == 1:
            readers += [
                partial(parquet.read, group[0], groups=g) for g in parquet.sections(group[0])
            ]
        else:
            readers.append(partial(chosen.read, group))
    stored = run.map(partial(_unpack, folder, request), enumerate(readers))
    chunks = [chunk for some in stored for chunk in some]
    parsed = iter(
        run.map(partial(_parse, folder, request), [chunk for chunk in chunks if chunk.parse])
    )
    return [next(parsed) if chunk.parse else chunk for chunk in chunks]


def group_files(files: list[File]) -> list[list[File]]:
    """Neighbouring files that are worth a task together."""
    groups: list[list[File]] = []
    size = 0
    for file in files:
        if not groups or len(groups[-1]) == _FILES_PER_TASK or size + file.size > CHUNK_BYTES // 2:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += file.size
    return groups


def _unpack(folder: Folder, request: Request, task: tuple[int, _Reader]) -> list[Chunk]:
    number, read = task
    request = replace(request, notes=[])
    chunks = []
    for index, item in enumerate(_coalesce(read(request))):
        name = f"{number}-{index}"
        if isinstance(item, Block):
            with folder.create(f"scratch/block-{name}") as file:
                file.write(item.data)
            chunks.append(Chunk(name, len(item.data), notes=tuple(request.notes), parse=item.parse))
        else:
            chunks.append(_store(folder, request, name, item))
    return chunks


def _coalesce(items: Iterable[pa.Table | Block]) -> Iterator[pa.Table | Block]:
    """Join small neighbours, so that many small files make few chunks."""
    held: list[pa.Table] = []
    size = rows = 0
    for item in items:
        if isinstance(item, Block) and len(item.data) < _SMALL_BLOCK:
            item = item.parse(item.data)
        if not isinstance(item, Block):
            held.append(item)
            size, rows = size + item.nbytes, rows + len(item)
        if held and (isinstance(item, Block) or size > 0.9 * CHUNK_BYTES or rows >= CHUNK_ROWS):
            yield stack(held)
            held, size, rows = [], 0, 0
        if isinstance(item, Block):
            yield item
    if held:
        yield stack(held)


def _parse(folder: Folder, request: Request, chunk: Chunk) -> Chunk:
    assert chunk.parse
    system, path = folder.locate(f"scratch/block-{chunk.name}")
    table = chunk.parse(system.cat_file(path))
    return _store(folder, replace(request, notes=list(chunk.notes)), chunk.name, table)


def _store(folder: Folder, request: Request, name: str, table: pa.Table) -> Chunk:
    table = unnest_categories(table, request)
    chunk = Chunk(name, table.nbytes, len(table), table.schema, tuple(dict.fromkeys(request.notes)))
    folder.write_table(chunk.file, table.combine_chunks())
    return chunk


def _store_frame(
    folder: Folder, request: Request, number: int, place: int, frame: Any
) -> list[Chunk]:
    return _unpack(
        folder, request, (number, lambda _: parquet.from_table(as_table(frame), 0, place))
    )


def _unpack_frames(
    frames: list[Any], rows: list[int], request: Request, run: Run, folder: Folder
) -> list[Chunk]:
    store = [
        delayed(partial(_store_frame, folder, request, number, 1 + sum(rows[:number])))(frame)
        for number, frame in enumerate(frames)
    ]
    return [chunk for stored in run.compute(*store) for chunk in stored]
