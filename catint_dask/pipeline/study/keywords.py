"""`keywords`: each category's keywords and hypernyms, as readable words."""

from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa

from catint_dask.arrays import as_lists, whole
from catint_dask.catalog.paths import find_categories
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.config import settings_from
from catint_dask.errors import CatintError
from catint_dask.options import ModelOptions
from catint_dask.output.nearest import nearest_paths
from catint_dask.pipeline.keywords import expand_keywords, find_keywords
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.scratch import inputs_of, scratch_run
from catint_dask.pipeline.session import CatalogLike
from catint_dask.pipeline.terms import count_terms


def keywords(
    catalog: CatalogLike,
    *,
    under: str | None = None,
    work: str | Path | None = None,
    **options: Unpack[ModelOptions],
) -> pa.Table:
    """A row for each category, or for `under` and those below it.

    `keywords` lists words with their coefficients (eq. 3.11), and `hypernyms` words with their
    weights (eq. 3.12), largest first.
    """
    settings = settings_from(options)
    with scratch_run(work, options, inputs_of(catalog, settings.destination)) as run:
        read = read_catalog(run, catalog, settings.destination, "catalog")
        tree = read.tree()
        top = ROOT if under is None else category_named(tree, under)
        first, end = max(top, ROOT + 1), int(tree.end[top])
        terms = count_terms(run, read, settings)
        broader = expand_keywords(run, terms, settings).folder.read_table("hypernyms.arrow")
        found = find_keywords(run, terms, settings.keywords).folder.read_table("keywords.arrow")
        found = found.set_column(1, "word", terms.vocabulary()["word"].take(found["term"]))
        return pa.table(
            {
                "category": tree.paths[first:end],
                "keywords": _by_category(found, "coefficient", first, end),
                "hypernyms": _by_category(broader, "weight", first, end),
            }
        )


def category_named(tree: Tree, path: str) -> int:
    category = int(find_categories(tree, pa.array([path.strip()]))[0])
    if category < 0:
        nearest = " or ".join(f"'{path}'" for path in nearest_paths(tree, path))
        hint = f" Did you mean {nearest}?" if nearest else ""
        raise CatintError(f"The catalog has no category '{path}'.{hint}")
    return category


def _by_category(entries: pa.Table, value: str, first: int, end: int) -> pa.Array:
    offsets = np.searchsorted(entries["category"].to_numpy(), np.arange(first, end + 1))
    entries = entries[offsets[0] : offsets[-1]]
    entries = entries.sort_by([("category", "ascending"), (value, "descending")])
    fields = [whole(entries["word"]).cast(pa.large_string()), whole(entries[value])]
    return as_lists(offsets - offsets[0], pa.StructArray.from_arrays(fields, ["word", value]))
