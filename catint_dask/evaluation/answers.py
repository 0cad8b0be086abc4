"""A file of right answers: source documents' ids, each with its destination category."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, whole
from catint_dask.catalog.files import redact
from catint_dask.catalog.paths import find_categories
from catint_dask.catalog.records import TEXT, as_text, column_key
from catint_dask.catalog.side_files import read_small_table
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.errors import CatintError


@dataclass(frozen=True)
class Answers:
    ids: pa.Array  # an id comes once for each of its categories
    categories: Array
    tree: Tree  # the destination's, followed by the answers that it lacks
    unknown: list[str]


def read_answers(answers: str | Path | pa.Table, tree: Tree) -> Answers:
    """Rows with no category are skipped. A category that the tree lacks can only be missed."""
    is_file = isinstance(answers, str | Path)
    table = read_small_table(answers) if is_file else pa.table(answers)
    name = redact(str(answers)) if is_file else "The table of answers"
    columns = dict(zip(map(column_key, table.column_names), table.columns, strict=True))
    # A filled-in review.csv has both, and its `category` is only catint's own suggestion.
    right = columns.get("correctcategory", columns.get("category"))
    if right is None or "id" not in columns:
        raise CatintError(f"{name} needs the columns id and category (or correct_category).")
    ids, paths = (
        whole(pc.utf8_trim_whitespace(as_text(column).fill_null("")))
        for column in (columns["id"], right)
    )
    given = pc.and_(pc.not_equal(ids, ""), pc.not_equal(paths, ""))
    ids, paths = ids.filter(given), paths.filter(given)
    categories = find_categories(tree, paths)
    missing = categories < 0
    if missing.all():
        example = f" The first is '{paths[0]}'." if len(paths) else ""
        raise CatintError(f"{name} names no category of the destination.{example}")
    unknown = paths.filter(missing).dictionary_encode()
    categories[missing] = len(tree) + unknown.indices.to_numpy()
    wider = _with_top_level(tree, unknown.dictionary)
    return Answers(ids, categories, wider, unknown.dictionary.to_pylist())


def _with_top_level(tree: Tree, names: pa.Array) -> Tree:
    count = len(names)
    added = {
        "parent": np.full(count, ROOT),
        "end": len(tree) + 1 + np.arange(count),
        "depth": np.ones(count, int),
        "name": names,
        "path": names,
        "documents": np.zeros(count, int),
    }
    columns = [added.get(name, pa.nulls(count, TEXT)) for name in Tree.SCHEMA.names]
    table = pa.concat_tables([tree.table, pa.table(columns, schema=Tree.SCHEMA)])
    end = np.array(table["end"])
    end[ROOT] = len(table)
    return Tree(table.set_column(Tree.SCHEMA.names.index("end"), "end", [end]))
