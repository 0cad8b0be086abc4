"""The steps of reading, in order, and the facts that they leave."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, offsets_of
from catint_dask.catalog.columns import choose_columns
from catint_dask.catalog.files import File
from catint_dask.catalog.listing import list_files
from catint_dask.catalog.options import ReadOptions, Request
from catint_dask.catalog.records import FAULT, RESERVED, TEXT, common_schema, strings, text
from catint_dask.errors import CatintError
from catint_dask.pipeline.reading.categories import (
    list_categories,
    number_categories,
    sift_categories,
)
from catint_dask.pipeline.reading.crawl import Pages, join_crawl
from catint_dask.pipeline.reading.documents import count_parts, gather_documents
from catint_dask.pipeline.reading.inputs import Chunk, Input, fingerprint, open_input
from catint_dask.pipeline.reading.job import Job
from catint_dask.pipeline.reading.numbered import settle_ids
from catint_dask.pipeline.reading.problems import find_problems
from catint_dask.pipeline.reading.rows import Tally, clean_rows
from catint_dask.pipeline.run import Facts, Run
from catint_dask.pipeline.stored import REJECTED, Catalog, TreeFiles
from catint_dask.storage import Folder

_CHUNKS_PER_SIFT = 6

_REPORTED = (
    "rejected",
    "outside_branch",
    "rows",
    "documents",
    "uncategorised",
    "with_page",
    "categories",
)


def read_catalog(run: Run, catalog: Any, options: ReadOptions, side: str) -> Catalog:
    """Read a path, a URL, an Arrow table, or a pandas or Dask data frame.

    `side` is "source", "destination", or another word for a catalog that is read on its own.
    Only a destination rejects a document that has no category.
    """
    request = Request(options, side)
    source = open_input(run, catalog, request)
    if source.separator and options.separator is None:
        request = Request(options.model_copy(update={"separator": source.separator}), side)
    crawl = [file for location in options.crawl for file in _crawl_files(location)]
    descriptions = list_files(options.descriptions) if options.descriptions else []
    inputs = [
        source.fingerprint,
        fingerprint([*crawl, *descriptions]),
        options.model_dump(mode="json"),
    ]
    build = partial(_build, run, source, crawl, descriptions, request)
    return Catalog(run.stage(f"read {side}", inputs, build))


def _crawl_files(location: str) -> list[File]:
    files = list_files(location)
    return [file for file in files if file.suffix in (".warc", ".wet")] or files


def _build(
    run: Run,
    source: Input,
    crawl: list[File],
    descriptions: list[File],
    request: Request,
    folder: Folder,
) -> Facts:
    chunks = source.unpack(run, folder)
    job, guesses = settle_ids(run, _plan(source, chunks, request, folder), chunks)
    if crawl and not job.columns.url:
        raise CatintError(
            f"{source.name} has no URLs to find in the crawl. "
            f"Name their column with {request.flag('url')}."
        )
    run.map(partial(list_categories, job), enumerate(chunks))
    run.map(partial(sift_categories, job, len(chunks)), range(job.path_buckets))
    [outline] = run.map(partial(number_categories, job), [descriptions])

    collect = partial(_collect_documents, run, job, source, crawl, chunks)
    counts, first_rows, clashing = collect([])
    if clashing:  # they show only once the rows are together, and most catalogs have none
        counts, first_rows, _ = collect(clashing)
    counts["categories"] = _count_documents(job, counts["parts"], outline["tree_categories"] + 1)
    counts["skipped"] = source.skipped
    job.scratch.remove()

    counts["without_page"] = counts["documents"] - counts["with_page"] if crawl else 0
    notes = dict.fromkeys(note for chunk in chunks for note in chunk.notes)
    used = counts["rows"] + counts["declared"]
    hashed = counts["rows"] - counts["given_ids"] - counts["url_ids"]
    return {
        "name": source.name,
        "format": source.format,
        "files": len(source.files),
        "columns": {role: chosen for role, chosen in asdict(job.columns).items() if chosen},
        "separator": outline["separator"],
        "read": used + counts["rejected"],
        "used": used,
        **{name: counts[name] for name in _REPORTED},
        **{name: outline[name] for name in ("tree_categories", "depth")},
        "ids": {"given": counts["given_ids"], "url": counts["url_ids"], "content": hashed},
        "problems": [
            *notes,
            *guesses,
            *find_problems(counts, job.columns, request),
            *outline["problems"],
        ],
        "parts": counts["parts"],
        "row_parts": [[c.name, int(first)] for c, first in zip(chunks, first_rows, strict=True)],
    }


def _collect_documents(
    run: Run, job: Job, source: Input, crawl: list[File], chunks: list[Chunk], clashing: list[str]
) -> tuple[dict[str, int], Array, list[str]]:
    """Write the documents, with the `clashing` ids read as none.

    Returns counts, each chunk's first row, and the ids that were found to clash.
    """
    buckets = count_parts(sum(chunk.rows for chunk in chunks), sum(chunk.size for chunk in chunks))
    tallies = run.map(partial(clean_rows, job, buckets, strings(clashing)), enumerate(chunks))
    counts = _totals(tallies) | {"listed": _write_listed(job, tallies)}
    _refuse_if_unusable(job, source, counts, _write_rejected(job, source, tallies))

    pages = join_crawl(run, job.scratch, crawl, len(chunks), buckets) if crawl else Pages()
    parts = count_parts(counts["rows"], counts["text_bytes"] + pages.text_bytes)
    first_rows = offsets_of(np.array([tally.rows for tally in tallies]))[:-1]
    gather = partial(gather_documents, job, first_rows, pages, buckets, parts)
    gathered, clashes = zip(*run.map(gather, range(parts)), strict=True)
    counts |= _totals(gathered) | {"parts": parts}
    return counts, first_rows, [key for keys in clashes for key in keys]


def _plan(source: Input, chunks: list[Chunk], request: Request, folder: Folder) -> Job:
    schema = common_schema([chunk.schema for chunk in chunks])
    names = [name for name in schema.names if name not in RESERVED]
    if not names:
        faults = (
            folder.read_table(chunk.file)[FAULT].drop_null() for chunk in chunks if chunk.rows
        )
        why = next(
            (f"no record can be read: {f[0]}" for f in faults if len(f)), "it has no records"
        )
        raise CatintError(f"{source.name} is empty: {why}.")
    folder.write_table("columns.arrow", schema.empty_table().select(names))
    columns = choose_columns(names, request, source.name)
    return Job(folder, request, schema, columns, math.ceil(len(chunks) / _CHUNKS_PER_SIFT))


def _refuse_if_unusable(
    job: Job, source: Input, counts: dict[str, int], rejected: pa.Table
) -> None:
    if (
        len(rejected)
        and not counts["rows"]
        and (job.columns.has_documents or not counts["declared"])
    ):
        first = rejected[:1].to_pylist()[0]
        hint = f" {job.request.flag('category')} names another column."
        raise CatintError(
            f"{source.name} is empty: it has no usable document. Records rejected: "
            f"{len(rejected):,}. The first is {first['place']} of {first['file']}: "
            f"{first['reason']}.{hint if first['reason'] == 'no category' else ''}"
        )
    if not counts["rows"] + counts["declared"]:
        raise CatintError(f"{source.name} is empty: it has no records.")
    columns, options = job.columns, job.request.options
    unused = job.other_names()
    # A taxonomy lists each category once. If they repeat, the rows are documents.
    repeats = counts["declared"] > 1.5 * counts["listed"]
    if repeats and unused and not columns.has_documents and not (options.title or options.text):
        raise CatintError(
            f"{source.name} has no id, URL, title or text under a usual name. Name one of "
            f"{', '.join(map(repr, unused[:30]))} with {job.request.flag('title')} or "
            f"{job.request.flag('text')}."
        )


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
        names = files.take(table["file"])
        inside = pc.binary_join_element_wise(names, table["member"], text("/"))
        tables.append(
            pa.table([pc.coalesce(inside, names), places, table["reason"]], schema=REJECTED)
        )
    rejected = pa.concat_tables(tables)
    job.folder.write_table("rejected.arrow", rejected)
    return rejected


def _count_documents(job: Job, parts: int, categories: int) -> int:
    """Finish the tree. Returns how many categories have documents."""
    filed = job.scratch.read_pieces(f"filed-{part}" for part in range(parts))["category"]
    counts = np.bincount(filed.to_numpy(), minlength=categories).astype(np.int32)
    TreeFiles(job.folder).write(pa.table({"documents": counts}))
    return int(np.count_nonzero(counts))


def _write_listed(job: Job, tallies: list[Tally]) -> int:
    listed = [np.zeros(0, np.int32)]
    for number in np.flatnonzero([tally.declared for tally in tallies]):
        listed.append(job.scratch.read_arrays(f"listed-{number}")["categories"])
    categories = np.unique(np.concatenate(listed)).astype(np.int32)
    job.folder.write_table("listed.arrow", pa.table({"category": categories}))
    return len(categories)
