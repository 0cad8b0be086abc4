"""The files of a result, written side by side."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from catint_dask.arrays import owners, ragged
from catint_dask.output import tables
from catint_dask.output.files import checksum
from catint_dask.pipeline.run import URGENT, Run, prioritised
from catint_dask.pipeline.stored import STATUSES
from catint_dask.pipeline.writing.job import Checksums, Job, first_rows, write_csv, write_parquet
from catint_dask.pipeline.writing.merging import list_destination, write_merged
from catint_dask.pipeline.writing.reviewing import list_doubts, order_doubts, write_review


@dataclass(frozen=True)
class Written:
    checksums: Checksums
    statuses: dict[str, int]  # documents
    relations: dict[str, int]  # source categories
    merged: dict[str, int]


def write_result(run: Run, job: Job, write_report: Callable[[pa.Table], object]) -> Written:
    """Write all but corrections.csv and run.json. `write_report` gets the head of the queue."""
    counts, _ = run.together(
        lambda: run.map(partial(_send_verdicts, job), job.source.parts),
        lambda: list_destination(run, job),
    )
    statuses = dict(zip(STATUSES, np.sum(counts, axis=0).tolist(), strict=True))

    @prioritised(URGENT)  # the client has its own work to do on it afterwards
    def report(head: pa.Table) -> Checksums:
        write_report(head)
        return {"report.html": checksum(job.draft, "report.html")}

    def report_and_review() -> Checksums:
        with prioritised(URGENT):
            [head] = run.map(order_doubts, [job])
        both = run.together(
            partial(report, head), partial(write_review, run, job, statuses["review"])
        )
        return dict(both[0] | both[1])

    placements = [partial(_placement_part, job, part) for part in job.source.parts]
    filed = [partial(_filed_part, job, part) for part in job.source.row_parts]
    rejected = [job.source.rejected, job.destination.rejected]
    (checksums, merged), *others = run.together(
        lambda: write_merged(run, job),
        report_and_review,
        lambda: write_parquet(run, job, "placements.parquet", placements, job.source.size),
        lambda: write_csv(run, job, "filed.csv", filed, keep_numbers=_carried_columns(job)),
        lambda: write_csv(run, job, "mapping.csv", [partial(_mapping, job)]),
        lambda: write_csv(run, job, "rejected.csv", rejected),
    )
    for each in others:
        checksums |= each
    return Written(checksums, statuses, _relations(job.placed.mapping()), merged)


def _send_verdicts(job: Job, part: int) -> list[int]:
    """Send each placement to the source's own rows of its document. Returns the count by status."""
    documents, placements = job.source.documents(part), job.placements(part)
    list_doubts(job, part, documents, placements)
    offsets, rows = ragged(documents["rows"])
    document = owners(offsets)
    verdicts = placements.take(document).append_column("row", pa.array(rows))
    verdicts = verdicts.append_column("is_first", pa.array(rows == rows[offsets[document]]))
    starts = first_rows(job.source)
    bucket = np.searchsorted(starts, rows, side="right") - 1
    job.scratch.write_buckets(f"verdicts-{part}", verdicts, bucket, len(starts))
    statuses = job.placed.placements(part)["status"].to_numpy()
    return list(np.bincount(statuses, minlength=len(STATUSES)).tolist())


def _placement_part(job: Job, part: int) -> pa.Table:
    trees = job.source.tree(), job.destination.tree()
    documents = job.source.documents(part)
    return tables.placement_rows(documents, job.placements(part), *trees, job.with_url)


def _filed_part(job: Job, part: int) -> pa.Table:
    rows = job.source.rows(part)
    ids = None if "id" in job.source.stage.facts["columns"] else rows.ids
    return tables.filed_rows(rows.table, ids, job.verdicts(part), job.destination.tree())


def _carried_columns(job: Job) -> list[str]:
    roles = job.source.stage.facts["columns"]
    return [name for name in job.source.row_schema().names if name != roles.get("id")]


def _mapping(job: Job) -> pa.Table:
    return tables.mapping_rows(job.placed.mapping(), job.source.tree(), job.destination.tree())


def _relations(mapping: pa.Table) -> dict[str, int]:
    firsts = mapping["relation"].filter(mapping["rank"].to_numpy() == 1)
    found = Counter({pair["values"]: pair["counts"] for pair in firsts.value_counts().to_pylist()})
    return {name: found[name] for name in ("same", "narrower", "split", tables.NO_MATCH)}
