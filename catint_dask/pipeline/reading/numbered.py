"""Whether a table of only ids and paths numbers its categories or its documents."""

from dataclasses import replace
from functools import partial

import pyarrow.compute as pc

from catint_dask.catalog.paths import paths_of
from catint_dask.catalog.records import column_key, filled
from catint_dask.pipeline.reading.inputs import Chunk
from catint_dask.pipeline.reading.job import Job, text_column
from catint_dask.pipeline.run import Run


def settle_ids(run: Run, job: Job, chunks: list[Chunk]) -> tuple[Job, list[str]]:
    """The job with the right role for the ids, and a note where that was a guess."""
    columns, request = job.columns, job.request
    if (
        not columns.id
        or column_key(columns.id) != "id"
        or job.other_names() != [columns.id]
        or columns.category_id
        or request.options.id
        or not run.map(partial(_lists_each_once, job), [chunks])[0]
    ):
        return job, []
    start = "Each id has a category of its own and no text, so the ids were read as those of"
    # As documents, a source's rows are all filed and keep their ids, whichever they are.
    if request.side != "destination":
        return job, [f"{start} documents. For a taxonomy, name their column category_id."]
    note = f"{start} categories. For documents, give {request.flag('id')} {columns.id}."
    return replace(job, columns=replace(columns, id=None, category_id=columns.id)), [note]


def _lists_each_once(job: Job, chunks: list[Chunk]) -> bool:
    ids: set[str] = set()
    paths: set[str] = set()
    rows = 0
    for chunk in chunks:
        table = job.records(chunk)
        cells = filled(text_column(table, job.columns.id))
        ids.update(pc.unique(cells).drop_null().to_pylist())
        own = paths_of(table, job.columns.category).filter(cells.is_valid())
        paths.update(pc.unique(filled(own)).drop_null().to_pylist())
        rows += len(own)
        if min(len(ids), len(paths)) < rows:
            return False
    return rows > 1
