"""Step 4: the rows of one identity become one document."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, as_lists, offsets_of, whole
from catint_dask.catalog.clashes import clashing_ids
from catint_dask.catalog.identity import MAYBE_NO_ID
from catint_dask.catalog.records import filled, is_true
from catint_dask.pipeline.reading.crawl import Pages, with_pages
from catint_dask.pipeline.reading.job import Job
from catint_dask.pipeline.reading.shuffle import receive
from catint_dask.pipeline.stored import DOCUMENTS

_PART_BYTES = 12_000_000
_PART_ROWS = 25_000
_ONE_PART_BYTES = 1_500_000
_MANY_PARTS = 12
_MOST_GROWTH = 3


def count_parts(rows: int, text_bytes: int) -> int:
    """Enough parts to keep each small, and an even number where a second core would help."""
    if text_bytes <= _ONE_PART_BYTES and rows <= _PART_ROWS:
        return 1
    parts = max(text_bytes / _PART_BYTES, rows / _PART_ROWS)
    # Each part pays to open the tree and the model, which grow with the catalog. So parts grow too.
    parts /= min(max(parts / _MANY_PARTS, 1), _MOST_GROWTH)
    return 2 * math.ceil(round(parts, 6) / 2)


@dataclass(frozen=True)
class Gathered:
    documents: int
    uncategorised: int
    without_text: int
    with_page: int
    conflicting: int  # documents whose rows differ in their titles


def gather_documents(
    job: Job, first_rows: Array, pages: Pages, buckets: int, parts: int, part: int
) -> tuple[Gathered, list[str]]:
    """Write a part's documents. Returns counts, and the ids that different records share."""
    names = [f"rows-{number}" for number in range(len(first_rows))]
    rows = receive(job.scratch, names, buckets, part, parts)
    numbers = first_rows[rows["chunk"].to_numpy()] + rows["row"].to_numpy()
    keys = pa.table({"hash": rows["hash"], "id": rows["id"], "number": numbers})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
    document = pc.dictionary_encode(whole(rows["id"].take(order))).indices.to_numpy()
    offsets = offsets_of(np.bincount(document))
    first = order[offsets[:-1]]

    category, guess = rows["category"].to_numpy()[order], is_true(rows["guess"])[order]
    sure = np.bincount(document, ~guess, len(first)) > 0
    counted = (category >= 0) & (guess != sure[document])
    pairs = np.unique((document[counted].astype(np.int64) << 32) | category[counted])
    owner, categories = pairs >> 32, pairs.astype(np.int32)
    lengths = np.bincount(owner, minlength=len(first))

    table = rows.select(["id", "url", "title", "text"]).take(first)
    titles = filled(whole(rows["title"])).take(order)  # a product's variants leave theirs empty
    differs = is_true(pc.not_equal(titles, table["title"].take(document)))
    conflicting = np.unique(document[differs])
    doubtful = is_true(pc.match_substring_regex(table["id"], MAYBE_NO_ID))
    doubtful[conflicting] = True
    clashing = [] if job.is_merged else clashing_ids(rows.take(order[doubtful[document]]))
    table, with_page = with_pages(job.scratch, pages, part, parts, table)
    columns = [
        *table.columns,
        as_lists(offsets_of(lengths), categories),
        as_lists(offsets, numbers[order]),
        pa.array(~sure),
    ]
    job.folder.write_table(
        f"documents-{part}.arrow", pa.table(columns, schema=DOCUMENTS).combine_chunks()
    )
    job.scratch.write_piece(f"filed-{part}", pa.table({"category": categories[sure[owner]]}))
    sizes = pc.add(pc.binary_length(table["title"]), pc.binary_length(table["text"]))
    counts = Gathered(
        documents=len(first),
        uncategorised=int((lengths == 0).sum()),
        without_text=int((sizes.to_numpy() == 0).sum()),
        with_page=with_page,
        conflicting=len(conflicting),
    )
    return counts, clashing
