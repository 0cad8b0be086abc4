"""The categories x terms contingency counts as a Dask array.

Only TP is counted. Every document is given one more term, so the last column holds the
categories' sizes, and the root's row holds the terms' totals: the margins give the rest.
"""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import pyarrow as pa
from scipy import sparse

from catint_dask.arrays import Array, as_lists, ragged
from catint_dask.catalog.holders import filings, holders
from catint_dask.pipeline.run import Run
from catint_dask.pipeline.terms import Terms
from catint_dask.storage import Folder

COUNTS_PER_CHUNK = 4_000_000


def contingency(run: Run, terms: Terms, folder: Folder) -> da.Array:
    """For each category and term, the documents in or below the category that have the term.

    Chunks are SciPy matrices of whole rows; the first is the root's row alone. Each part of the
    catalog has a share in every chunk, and sends it through `folder`.
    """
    edges, parts = _chunk_edges(terms), terms.catalog.parts
    width = len(terms.vocabulary()) + 1
    run.map(partial(_count_part, terms, edges, folder), parts)
    return da.map_blocks(  # type: ignore[no-any-return]
        partial(_sum_chunk, folder, parts, edges, width),
        chunks=(tuple(np.diff(edges).tolist()), (width,)),
        meta=sparse.csr_array((0, 0), dtype=np.int32),
    )


def _chunk_edges(terms: Terms) -> Array:
    """Ranges of categories that are sent about equally many counts."""
    tree, with_term = terms.catalog.tree(), terms.vocabulary()["documents"].to_numpy()
    length = 1 + with_term.sum() / max(terms.catalog.size, 1)
    most = len(with_term) * len(terms.catalog.parts)
    cost = np.minimum(tree.subtree_sums(tree.documents) * length, most)[1:]
    starts = np.flatnonzero(np.diff(np.cumsum(cost) // COUNTS_PER_CHUNK, prepend=-1))
    return np.concatenate([[0], starts + 1, [len(tree)]])


def _count_part(terms: Terms, edges: Array, folder: Folder, part: int) -> None:
    tree, documents = terms.catalog.tree(), terms.catalog.documents(part, ["categories", "guess"])
    sure = np.flatnonzero(~documents["guess"].to_numpy())
    held = holders(filings(*ragged(documents["categories"]), tree)[sure], tree)
    has = sparse.csr_array(terms.counts(part))[sure] > 0
    everyone = sparse.csr_array(np.ones((len(sure), 1), bool))
    both = held.T.tocsr() @ sparse.hstack([has, everyone], format="csr", dtype=np.int32)
    categories = np.flatnonzero(np.diff(both.indptr))
    offsets = np.append(both.indptr[categories], both.nnz)
    rows = {
        "category": categories,
        "terms": as_lists(offsets, both.indices.astype(np.int32, copy=False)),
        "counts": as_lists(offsets, both.data),
    }
    chunk = np.searchsorted(edges, categories, side="right") - 1
    folder.write_buckets(f"{part}.arrow", pa.table(rows), chunk, len(edges) - 1)


def _sum_chunk(
    folder: Folder, parts: range, edges: Array, width: int, block_id: Any = None
) -> sparse.csr_array:
    first, end = edges[block_id[0] : block_id[0] + 2]
    sent = folder.read_bucket((f"{part}.arrow" for part in parts), block_id[0])
    offsets, columns = ragged(sent["terms"])
    shares = sparse.csr_array((ragged(sent["counts"])[1], columns, offsets), (len(sent), width))
    places = sent["category"].to_numpy() - first, np.arange(len(sent))
    # A product adds up each category's shares without sorting them.
    return (
        sparse.csr_array((np.ones(len(sent), np.int32), places), (end - first, len(sent))) @ shares
    )
