"""The tables that a run writes, from one part's documents and placements."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, owners, ragged, whole
from catint_dask.catalog.records import as_text, column_key
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.output.cells import exact_ids

NO_MATCH = "no match"
_SNIPPET = 200  # characters of a document's text in review.csv
_ALTERNATIVES = 2


def first_of(lists: pa.ChunkedArray, missing: int = ROOT) -> Array:
    """The first value of each list."""
    offsets, values = ragged(lists)
    padded = np.append(values, np.array([missing], values.dtype))
    return np.asarray(padded[np.where(np.diff(offsets) > 0, offsets[:-1], len(values))])


def paths_of(tree: Tree, categories: Array) -> pa.Array:
    """The path of each category; null for the root, which stands for none."""
    return tree.paths.take(pa.array(categories, mask=categories <= ROOT))


def category_ids(tree: Tree, categories: Array, name: str) -> dict[str, pa.Array]:
    """A column of the publisher's own ids, if the catalog has any."""
    ids = whole(tree.columns["category_id"])
    if ids.null_count == len(ids):
        return {}
    return {name: ids.take(pa.array(categories, mask=categories <= ROOT))}


def placement_rows(
    documents: pa.Table, placements: pa.Table, source: Tree, destination: Tree, with_url: bool
) -> pa.Table:
    """One row for each candidate. `placements` has its statuses as words."""
    offsets, categories = ragged(placements["categories"])
    document = owners(offsets)
    rank = (np.arange(len(document)) - offsets[document] + 1).astype(np.int32)
    return pa.table(
        {
            "id": documents["id"].take(document),
            "title": documents["title"].take(document),
            "source_category": paths_of(source, first_of(documents["categories"])[document]),
            "rank": rank,
            "category": paths_of(destination, categories),
            "confidence": ragged(placements["confidences"])[1].astype(np.float64),
            "status": placements["status"].take(document),
            "accepted": rank <= placements["accepted"].to_numpy()[document],
            **({"url": documents["url"].take(document)} if with_url else {}),
            **category_ids(destination, categories, "category_id"),
        }
    )


def review_rows(
    documents: pa.Table, placements: pa.Table, source: Tree, destination: Tree, with_url: bool
) -> pa.Table:
    offsets, categories = ragged(placements["categories"])
    padded = np.append(categories, ROOT)

    def candidate(place: int) -> pa.Array:
        at = np.where(np.diff(offsets) > place, offsets[:-1] + place, len(categories))
        return paths_of(destination, padded[at])

    return pa.table(
        {
            "id": documents["id"],
            "title": documents["title"],
            "source_category": paths_of(source, first_of(documents["categories"])),
            "category": candidate(0),
            "confidence": rounded_down(first_of(placements["confidences"])),
            "correct_category": pa.nulls(len(documents), pa.large_string()),
            **{f"alternative_{place}": candidate(place) for place in range(1, _ALTERNATIVES + 1)},
            "text": pc.utf8_slice_codeunits(documents["text"], 0, _SNIPPET),
            **({"url": documents["url"]} if with_url else {}),
            "exact_id": exact_ids(documents["id"]),
        }
    )


def filed_rows(
    own: pa.Table, ids: pa.Array | None, verdicts: pa.Table, destination: Tree
) -> pa.Table:
    """The source's own rows with their new category. `ids` are given if the rows have none."""
    categories = first_of(verdicts["categories"])
    added = {
        **({} if ids is None else {"id": ids}),
        "category": paths_of(destination, categories),
        **category_ids(destination, categories, "category_id"),
        "confidence": rounded_down(first_of(verdicts["confidences"])),
        "status": verdicts["status"],
    }
    taken = {column_key(name) for name in added}
    names = kept_apart(own.column_names, "source_", lambda name: column_key(name) in taken)
    columns = [column if _is_number(column.type) else as_text(column) for column in own.columns]
    return pa.table(dict(zip(names, columns, strict=True)) | added)


def kept_apart(names: Sequence[str], prefix: str, is_taken: Callable[[str], bool]) -> list[str]:
    """Column names, with a prefix on each that we need for a column of our own."""
    kept: list[str] = []
    for own in names:
        name = own
        while is_taken(name) or name in kept or (name != own and name in names):
            name = prefix + name
        kept.append(name)
    return kept


def mapping_rows(mapping: pa.Table, source: Tree, destination: Tree) -> pa.Table:
    origins = mapping["source_category"].to_numpy()
    targets = mapping["destination_category"].to_numpy()
    homeless = pc.equal(mapping["relation"], NO_MATCH).to_numpy()
    homes = np.where(homeless, ROOT, targets)
    return pa.table(
        {
            "source_category": paths_of(source, origins),
            "destination_category": paths_of(destination, homes),
            "rank": mapping["rank"],
            "share": np.round(mapping["share"].to_numpy().astype(np.float64), 3),
            "documents": mapping["documents"],
            "relation": mapping["relation"],
            "suggested_parent": paths_of(destination, np.where(homeless, targets, ROOT)),
            **category_ids(source, origins, "source_category_id"),
            **category_ids(destination, homes, "destination_category_id"),
        }
    )


def rounded_down(confidences: Array) -> Array:
    """Down, so that a document under the threshold never appears to have reached it."""
    return np.asarray(np.floor(confidences.astype(np.float64) * 1000 + 1e-4) / 1000)


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )
