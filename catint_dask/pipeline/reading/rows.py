"""Step 3: each record is cleaned, identified and sent towards its document's part."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, whole
from catint_dask.catalog.identity import given_ids, given_urls, identify
from catint_dask.catalog.outline import OUTSIDE_BRANCH, UNKNOWN_ID
from catint_dask.catalog.records import (
    FAULT,
    FILE,
    MEMBER,
    PLACE,
    as_text,
    filled,
    is_true,
    join_texts,
    text,
)
from catint_dask.pipeline.reading.categories import categories_of
from catint_dask.pipeline.reading.inputs import Chunk
from catint_dask.pipeline.reading.job import Job, text_column
from catint_dask.pipeline.reading.shuffle import send
from catint_dask.text.html import pages_text, plain_text


@dataclass(frozen=True)
class Tally:
    rows: int  # records that are a document in a category
    declared: int  # records that only declare a category
    rejected: int
    outside_branch: int
    text_bytes: int
    given_ids: int
    void_ids: int  # placeholders, and ids that different records share
    url_ids: int
    pointed_ids: int  # such as 12.0


def clean_rows(job: Job, buckets: int, clashing: pa.Array, task: tuple[int, Chunk]) -> Tally:
    number, chunk = task
    table, category = job.records(chunk), categories_of(job, number)
    record = np.flatnonzero(category != OUTSIDE_BRANCH)
    if len(record) < len(table):
        table, category = table.take(record), category[record]
    id_cells = text_column(table, job.columns.id)
    ids = given_ids(id_cells, clashing)
    urls = given_urls(text_column(table, job.columns.url))
    titles, texts, faults = _contents(job, table)
    sizes = pc.binary_length(titles).to_numpy() + pc.binary_length(texts).to_numpy()
    is_document = (sizes > 0) | is_true(pc.or_(ids.is_valid(), urls.is_valid()))

    columns = job.columns
    # In a taxonomy other cells describe the category. Beside documents they show a lost one.
    suspect = ~is_document & ((category < 0) | (columns.has_documents and not columns.status))
    suspect[suspect] = _has_other_cells(job, table.filter(suspect))
    uncategorised = is_document & (category < 0)
    for wrong, reason in [
        (_repeats_header(job, table), "a repeat of the header"),
        (category == UNKNOWN_ID, "no category has its category id"),
        (suspect, "no id, URL, title or text"),
        (_is_total(uncategorised, ids, urls, titles, texts), "a row of totals"),
        (uncategorised & (job.request.side == "destination"), "no category"),
    ]:
        faults = pc.coalesce(faults, pc.if_else(wrong, text(reason), text(None)))
    rejected = is_true(faults.is_valid())
    if rejected.any():
        member = text_column(table, MEMBER if MEMBER in table.column_names else None)
        report = pa.table(
            [table[FILE], member, table[PLACE], faults], ["file", "member", "place", "reason"]
        )
        job.scratch.write_table(f"rejected-{number}", report.filter(rejected))

    used = is_document & ~rejected
    rows = pa.table(
        {
            "id": identify(ids, urls, titles, texts),
            "url": urls,
            "title": titles,
            "text": texts,
            "category": category.astype(np.int32),
            "guess": is_true(pc.equal(text_column(table, job.columns.status), "auto")),
            "chunk": np.full(len(table), number, np.int32),
            "row": np.cumsum(used) - 1,
        }
    )
    if not used.all():
        rows = rows.filter(used)
    keys = rows.select(["id", "category"]).append_column("record", pa.array(record[used]))
    job.folder.write_table(f"keys-{chunk.name}.arrow", keys)
    send(job.scratch, f"rows-{number}", rows, "id", buckets)
    declared = category[~is_document & ~rejected & (category >= 0)]
    job.scratch.write_arrays(f"listed-{number}", {"categories": declared})
    given = is_true(ids.is_valid())
    return Tally(
        rows=len(rows),
        declared=len(declared),
        rejected=int(rejected.sum()),
        outside_branch=chunk.rows - len(table),
        text_bytes=int(sizes[used].sum()),
        given_ids=int((given & used).sum()),
        void_ids=int((is_true(filled(id_cells).is_valid()) & ~given & used).sum()),
        pointed_ids=int((is_true(pc.match_substring_regex(ids, r"^[0-9]+\.0$")) & used).sum()),
        url_ids=int((is_true(urls.is_valid()) & ~given & used).sum()),
    )


def _contents(job: Job, table: pa.Table) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Each record's title and text, never null, and its fault."""
    titles = plain_text(text_column(table, job.columns.title).fill_null(""))
    texts = [plain_text(as_text(table[name]).fill_null("")) for name in job.columns.text]
    faults = whole(table[FAULT])
    if job.columns.html:
        headings, bodies = pages_text(as_text(table[job.columns.html]))
        titles = pc.if_else(pc.equal(titles, ""), headings, titles)
        texts.append(bodies)
    joined = join_texts(texts or [pa.repeat(text(""), len(table))])
    too_much = pc.or_(titles.is_null(), joined.is_null())
    reason = pc.if_else(too_much, text("HTML past the limit on size, tags or nesting"), text(None))
    return titles.fill_null(""), joined.fill_null(""), pc.coalesce(faults, reason)


def _repeats_header(job: Job, table: pa.Table) -> Array:
    """Files that were joined end to end keep their headers."""
    columns = job.columns
    names = [name for name in (*columns.category, columns.id, columns.url, columns.title) if name]
    found = np.full(len(table), len(names) > 1)
    for name in names:
        if found.any():
            found &= is_true(pc.equal(pc.utf8_trim(as_text(table[name]), " \ufeff"), name))
    return found


def _is_total(uncategorised: Array, *fields: pa.Array) -> Array:
    """A spreadsheet's last row, where the only words are `Total`."""
    found = uncategorised.copy()
    cells = [field.filter(found).fill_null("") for field in fields]
    words = pc.binary_join_element_wise(*cells, text(""))
    found[found] = is_true(pc.match_substring_regex(words, r"(?i)^(grand |sub)?totals?:?$"))
    return found


def _has_other_cells(job: Job, table: pa.Table) -> Array:
    """Which rows say anything but which category they are."""
    found = np.zeros(len(table), bool)
    for name in job.other_names() if len(table) else ():
        found |= is_true(filled(as_text(table[name])).is_valid())
    return found
