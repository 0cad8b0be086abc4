"""The stage that takes documents out of a catalog, and leaves no trace of their categories."""

import hashlib
from functools import partial

import numpy as np
import pyarrow as pa

from catint_dask.arrays import Array, as_lists, owners, ragged
from catint_dask.errors import CatintError
from catint_dask.evaluation.splits import prune
from catint_dask.pipeline.run import Facts, Run
from catint_dask.pipeline.stored import Catalog, TreeFiles
from catint_dask.storage import Folder


def hide_documents(run: Run, catalog: Catalog, hidden: Array) -> Catalog:
    """The catalog as if it had never listed the documents that have these first rows.

    A category that only they use goes too. `kept` has the old number of each that stays.
    """

    def build(folder: Folder) -> Facts:
        tree = catalog.tree()
        wanted, documents = np.zeros(len(tree), bool), np.zeros(len(tree), np.int64)
        wanted[catalog.listed()] = True
        folder.write_arrays("hidden", {"rows": hidden})
        for used, counts in run.map(partial(_categories_left, catalog, folder), catalog.parts):
            wanted[used] = True
            documents[used] += counts
        pruned, kept = prune(tree, wanted, documents)
        if len(pruned) == 1:
            raise CatintError(
                "Every document of the destination is a test document, so none is left to learn "
                "from. Hide only some, with --holdout 0.2 for example."
            )
        TreeFiles(folder).write(pruned.table)
        folder.write_arrays("kept", {"categories": kept})
        listed = np.searchsorted(kept, catalog.listed()).astype(np.int32)
        folder.write_table("listed.arrow", pa.table({"category": listed}))
        size = sum(run.map(partial(_write_rest, catalog, folder), catalog.parts))
        same = {name: catalog.stage.facts[name] for name in ("name", "columns", "parts")}
        return same | {"documents": size}

    return Catalog(run.stage("hide", [catalog.stage.key, digest(hidden)], build))


def _stays(catalog: Catalog, folder: Folder, part: int) -> Array:
    offsets, rows = ragged(catalog.documents(part, ["rows"])["rows"])
    return ~np.isin(rows[offsets[:-1]], folder.read_arrays("hidden")["rows"])


def _categories_left(catalog: Catalog, folder: Folder, part: int) -> tuple[Array, Array]:
    """The categories that still have a document here, and how many that are not guesses."""
    rest = catalog.documents(part, ["categories", "guess"]).filter(_stays(catalog, folder, part))
    offsets, categories = ragged(rest["categories"])
    used, places = np.unique(categories, return_inverse=True)
    sure = ~rest["guess"].to_numpy()[owners(offsets)]
    return used, np.bincount(places[sure], minlength=len(used))


def _write_rest(catalog: Catalog, folder: Folder, part: int) -> int:
    rest = catalog.documents(part).filter(_stays(catalog, folder, part))
    offsets, categories = ragged(rest["categories"])
    renumbered = np.searchsorted(folder.read_arrays("kept")["categories"], categories)
    column = as_lists(offsets, renumbered.astype(np.int32))
    rest = rest.set_column(rest.column_names.index("categories"), "categories", column)
    folder.write_table(f"documents-{part}.arrow", rest.combine_chunks())
    return len(rest)


def digest(values: Array) -> str:
    return hashlib.sha256(values.tobytes()).hexdigest()
