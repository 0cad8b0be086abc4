"""`inspect`: what was understood of a catalog, before a long run."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow.compute as pc

from catint_dask import config
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.options import CatalogOptions
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.scratch import inputs_of, scratch_run
from catint_dask.pipeline.stored import Catalog

_BRANCHES_SHOWN = (20, 5)  # at the top level, and under each of those
_RECORDS_SHOWN = 5


def inspect(
    catalog: Any, *, work: str | Path | None = None, **options: Unpack[CatalogOptions]
) -> dict[str, Any]:
    """Read a catalog and describe it: the columns chosen, counts, the top of the tree, problems.

    `categories` counts those that hold a document directly, and `tree_categories` all of them.
    Passing files go under `work`, which a remote cluster must be able to reach.
    """
    reading = config.settings_from(options).destination
    with scratch_run(work, options, inputs_of(catalog, reading)) as run:
        return _describe(read_catalog(run, catalog, reading, "catalog"))


def _describe(catalog: Catalog) -> dict[str, Any]:
    facts = {key: value for key, value in catalog.stage.facts.items() if "parts" not in key}
    chosen = [[v] if isinstance(v, str) else v for v in facts["columns"].values()]
    tree = catalog.tree()
    examples = catalog.documents(0).slice(0, _RECORDS_SHOWN).to_pylist()
    return {
        **facts,
        "other_columns": [
            name for name in catalog.row_schema().names if not any(name in c for c in chosen)
        ],
        "descriptions": pc.count(tree.columns["description"]).as_py(),
        "top": _branches(tree, tree.subtree_sums(tree.documents), ROOT, _BRANCHES_SHOWN),
        "examples": [
            {
                "id": document["id"],
                "categories": [tree.paths[at].as_py() for at in document["categories"]],
                "title": document["title"][:200],
                "text": document["text"][:200],
            }
            for document in examples
        ],
        "first_rejected": catalog.rejected().slice(0, _RECORDS_SHOWN).to_pylist(),
    }


def _branches(tree: Tree, totals: Any, parent: int, shown: tuple[int, ...]) -> list[dict[str, Any]]:
    """A category's largest children, with the documents and the categories under each."""
    if not shown:
        return []
    children = np.flatnonzero(tree.parent == parent)
    sizes = tree.end[children] - children
    return [
        {
            "name": tree.names[child].as_py(),
            "documents": int(totals[child]),
            "categories": int(tree.end[child] - child),
            "children": _branches(tree, totals, child, shown[1:]),
        }
        for child in children[np.lexsort((-sizes, -totals[children]))][: shown[0]]
    ]
