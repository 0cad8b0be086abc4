"""The steps of reading, in order, and the facts that they leave."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import offsets_of
from catint_dask.catalog.columns import choose_columns
from catint_dask.catalog.options import ReadOptions, Request
from catint_dask.catalog.records import RESERVED, TEXT, common_schema, strings, text
from catint_dask.errors import CatintError
from catint_dask.pipeline.reading.categories import list_categories, number_categories
from catint_dask.pipeline.reading.documents import count_parts, gather_documents
from catint_dask.pipeline.reading.inputs import Input, open_input
from catint_dask.pipeline.reading.job import Job
from catint_dask.pipeline.reading.rows import Tally, clean_rows
from catint_dask.pipeline.run import Facts, Run
from catint_dask.pipeline.stored import REJECTED, Catalog
from catint_dask.storage import Folder


def read_catalog(run: Run, catalog: Any, options: ReadOptions, side: str) -> Catalog:
    """Read a path, a URL, an Arrow table, or a pandas or Dask data frame.

    `side` is "source", "destination", or another word for a catalog that is read on its own.
    Only a destination rejects a document that has no category.
    """
    request = Request(options, side)
    source = open_input(run, catalog, request)
    inputs = [source.fingerprint, options.model_dump(mode="json")]
    return Catalog(run.stage(f"read {side}", inputs, partial(_build, run, source, request)))


def _build(run: Run, source: Input, request: Request, folder: Folder) -> Facts:
    chunks = source.unpack(run, folder)
    if not chunks:
        raise CatintError(f"{source.name} is empty: it has no records.")
    schema = common_schema([chunk.schema for chunk in chunks])
    names = [name for name in schema.names if name not in RESERVED]
    job = Job(folder, request, schema, choose_columns(names, request, source.name))
    folder.write_table("columns.arrow", schema.empty_table().select(names))

    run.map(partial(list_categories, job), chunks)
    [outline] = run.map(partial(number_categories, job), [chunks])

    buckets = count_parts(sum(chunk.rows for chunk in chunks), sum(chunk.size for chunk in chunks))
    tallies = run.map(partial(clean_rows, job, buckets), enumerate(chunks))
    rows = _totals(tallies)
    rejected = _write_rejected(job, source, tallies)
    if not rows["rows"] + rows["declared"]:
        first = "".join(
            f" The first, at {r['place']}: {r['reason']}." for r in rejected[:1].to_pylist()
        )
        why = f"none of its {len(rejected):,} records can be used" if first else "it has no records"
        raise CatintError(f"{source.name} is empty: {why}.{first}")

    parts = count_parts(rows["rows"], rows["text_bytes"])
    first_rows = offsets_of(np.array([tally.rows for tally in tallies]))[:-1]
    gather = partial(gather_documents, job, first_rows, buckets, parts)
    documents = _totals(run.map(gather, range(parts)))
    tree = _write_tree(job, parts)
    _write_listed(job, tallies)
    job.scratch.remove()

    used = rows["rows"] + rows["declared"]
    hashed = rows["rows"] - rows["given_ids"] - rows["url_ids"]
    return {
        "name": source.name,
        "format": source.format,
        "files": len(source.files),
        "columns": {role: chosen for role, chosen in asdict(job.columns).items() if chosen},
        "separator": outline["separator"],
        "read": used + rows["rejected"],
        "used": used,
        "rejected": rows["rejected"],
        "outside_branch": rows["outside"],
        "rows": rows["rows"],
        "documents": documents["documents"],
        "uncategorised": documents["uncategorised"],
        **tree,
        "ids": {"given": rows["given_ids"], "url": rows["url_ids"], "content": hashed},
        "problems": outline["problems"],
        "parts": parts,
        "row_parts": [
            [chunk.name, int(first)] for chunk, first in zip(chunks, first_rows, strict=True)
        ],
    }


def _totals(counts: Sequence[Any]) -> dict[str, int]:
    return {name: sum(getattr(count, name) for count in counts) for name in asdict(counts[0])}


def _write_rejected(job: Job, source: Input, tallies: list[Tally]) -> pa.Table:
    tables = [REJECTED.empty_table()]
    files = strings(source.files)
    for number in np.flatnonzero([tally.rejected for tally in tallies]):
        table = job.scratch.read_table(f"rejected-{number}")
        places = pc.binary_join_element_wise(
            text(source.unit), table["place"].cast(TEXT), text(" ")
        )
        tables.append(
            pa.table([files.take(table["file"]), places, table["reason"]], schema=REJECTED)
        )
    rejected = pa.concat_tables(tables)
    job.folder.write_table("rejected.arrow", rejected)
    return rejected


def _write_tree(job: Job, parts: int) -> Facts:
    table = job.scratch.read_table("tree")
    counts = np.zeros(len(table), np.int32)
    for part in range(parts):
        np.add.at(counts, job.scratch.read_arrays(f"filed-{part}")["categories"], np.int32(1))
    table = table.set_column(table.column_names.index("documents"), "documents", pa.array(counts))
    job.folder.write_table("tree.arrow", table.combine_chunks())
    return {
        "categories": int((counts > 0).sum()),
        "tree_categories": len(table) - 1,
        "depth": pc.max(table["depth"]).as_py(),
    }


def _write_listed(job: Job, tallies: list[Tally]) -> None:
    listed = [np.zeros(0, np.int32)]
    for number in np.flatnonzero([tally.declared for tally in tallies]):
        listed.append(job.scratch.read_arrays(f"listed-{number}")["categories"])
    categories = np.unique(np.concatenate(listed)).astype(np.int32)
    job.folder.write_table("listed.arrow", pa.table({"category": categories}))
