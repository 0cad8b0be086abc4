"""review.csv: one task orders a few numbers for each document, and a shuffle sorts the rows."""

import codecs
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import offsets_of, owners
from catint_dask.catalog.records import is_true
from catint_dask.output.tables import first_of, review_rows
from catint_dask.pipeline.run import Run
from catint_dask.pipeline.writing.job import Checksums, Job, write_csv
from catint_dask.placement.review import teaching_order

_HEAD = 5000
_ROWS_PER_PIECE = 25_000


def list_doubts(job: Job, part: int, documents: pa.Table, placements: pa.Table) -> None:
    rows = np.flatnonzero(is_true(pc.equal(placements["status"], "review")))
    doubts = {
        "row": rows,
        "source_category": first_of(documents["categories"])[rows],
        "category": first_of(placements["categories"])[rows],
        "confidence": first_of(placements["confidences"])[rows],
    }
    job.scratch.write_arrays(f"doubts-{part}", doubts)


def order_doubts(job: Job) -> pa.Table:
    """Write each document's place in the queue. Returns the `part` and `row` of the first few."""
    parts = [job.scratch.read_arrays(f"doubts-{part}") for part in job.source.parts]
    doubts = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows, offsets = doubts.pop("row"), offsets_of(np.array([len(part["row"]) for part in parts]))
    order = teaching_order(**doubts)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    job.scratch.write_arrays("queue", {"offsets": offsets, "rows": rows, "places": places})
    return pa.table({"part": owners(offsets)[order[:_HEAD]], "row": rows[order[:_HEAD]]})


def write_review(run: Run, job: Job, documents: int) -> Checksums:
    pieces = documents // _ROWS_PER_PIECE + 1
    run.map(partial(_send_to_queue, job, pieces), job.source.parts)
    parts = [partial(_piece_of_queue, job, piece) for piece in range(pieces)]
    # Without the mark, Excel shows UTF-8 as Windows-1252.
    return write_csv(run, job, "review.csv", parts, mark=codecs.BOM_UTF8)


def _send_to_queue(job: Job, pieces: int, part: int) -> None:
    queue = job.scratch.read_arrays("queue")
    own = slice(*queue["offsets"][part : part + 2])
    rows, places = queue["rows"][own], queue["places"][own]
    documents, placements = job.source.documents(part).take(rows), job.placements(part).take(rows)
    trees = job.source.tree(), job.destination.tree()
    table = review_rows(documents, placements, *trees, job.with_url)
    table = table.add_column(0, "order", pa.array(places + 1))
    job.scratch.write_buckets(f"queue-{part}", table, places // _ROWS_PER_PIECE, pieces)


def _piece_of_queue(job: Job, piece: int) -> pa.Table:
    table = job.scratch.read_bucket([f"queue-{part}" for part in job.source.parts], piece)
    return table.sort_by("order")
