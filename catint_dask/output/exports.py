"""A part of a catalog in the forms that `export` writes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from catint_dask.arrays import Array, as_lists, owners, ragged, utf8, whole
from catint_dask.catalog.holders import filings, holders
from catint_dask.catalog.records import TEXT, text
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.output.tables import paths_of

_CONTROL = r"[\x00-\x1f\x7f]"


def catalog_schema(tree: Tree, roles: dict[str, object]) -> pa.Schema:
    """The columns that a catalog with this tree and these columns of its own needs."""
    wanted = {
        "url": "url" in roles,
        "category_id": tree.columns["category_id"].null_count < len(tree),
        "category_description": tree.columns["description"].null_count < len(tree),
        # An earlier run's guesses must still be read as guesses.
        "origin": "status" in roles,
        "status": "status" in roles,
    }
    names = ["id", "category", "title", "text", *(name for name in wanted if wanted[name])]
    return pa.schema(dict.fromkeys(names, TEXT))


def document_rows(documents: pa.Table, tree: Tree) -> pa.Table:
    """A row for each document and category."""
    rows, categories = _filings(documents["categories"])
    guess = documents["guess"].take(rows)
    return pa.table(
        {
            **{name: documents[name].take(rows) for name in ("id", "title", "text", "url")},
            "category": paths_of(tree, categories),
            "category_id": tree.columns["category_id"].take(categories),
            "origin": pc.if_else(guess, text("source"), text("destination")),
            "status": pc.if_else(guess, text("auto"), text("original")),
        }
    )


def url_lines(documents: pa.Table) -> bytes:
    return _lines(pc.replace_substring_regex(documents["url"].drop_null(), _CONTROL, ""))


def class_labels(documents: pa.Table) -> tuple[Array, pa.Array]:
    """Each line's document and label: its category's number, or 0 where none is known."""
    rows, categories = _filings(documents["categories"])
    categories[documents["guess"].to_numpy()[rows]] = ROOT
    return rows, pa.array(categories).cast(TEXT)


def binary_labels(documents: pa.Table, tree: Tree, category: int) -> tuple[Array, pa.Array]:
    """The lines that train one category: +1 for its documents, -1 for the rest of its parent's."""
    held = holders(filings(*ragged(documents["categories"]), tree), tree)
    parent, own = held[:, [tree.parent[category], category]].toarray().T
    rows = np.flatnonzero(parent & ~documents["guess"].to_numpy())
    return rows, pc.if_else(own[rows], text("+1"), text("-1"))


def svmlight_lines(labels: pa.Array, vectors: csr_array, ids: pa.ChunkedArray) -> bytes:
    """`LABEL FEATURE:VALUE ... # ID`, with features numbered from 1 and ascending."""
    vectors = vectors.sorted_indices()
    vectors.eliminate_zeros()
    features, values = (pa.array(each).cast(TEXT) for each in (vectors.indices + 1, vectors.data))
    pairs = pc.binary_join_element_wise(features, values, text(":"))
    joined = pc.binary_join(as_lists(vectors.indptr, pairs), text(" "))
    comments = pc.replace_substring_regex(ids, _CONTROL, " ")
    return _lines(pc.binary_join_element_wise(labels, joined, text("#"), comments, text(" ")))


def _filings(categories: pa.ChunkedArray) -> tuple[Array, Array]:
    """The document and category of each filing; the root for a document that has none."""
    offsets, filed = ragged(categories)
    loose = np.flatnonzero(np.diff(offsets) == 0)
    return np.insert(owners(offsets), offsets[loose], loose), np.insert(filed, offsets[loose], ROOT)


def _lines(lines: pa.Array | pa.ChunkedArray) -> bytes:
    offsets, letters = utf8(pc.binary_join_element_wise(whole(lines), text(""), text("\n")))
    return letters[offsets[0] : offsets[-1]].tobytes()
