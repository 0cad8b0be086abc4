"""From all that a catalog says about its categories to its tree."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, whole
from catint_dask.catalog.options import Request
from catint_dask.catalog.paths import Spelling, build_tree, find_categories, find_spelling
from catint_dask.catalog.records import filled, is_true, strings, text
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.errors import CatintError

# In place of a category's number.
NO_CATEGORY = -1
OUTSIDE_BRANCH = -2
UNKNOWN_ID = -3


@dataclass(frozen=True)
class Outline:
    tree: Tree
    categories: Array  # for each mention
    spelling: Spelling
    problems: list[str]


def outline(mentions: pa.Table, request: Request) -> Outline:
    """Mentions have a `path`, a `category_id` and a `description`, any of them null.

    One with an id and no path refers to the category that another mention gives that id.
    """
    encoded = pc.dictionary_encode(mentions["path"].fill_null("")).combine_chunks()
    paths = encoded.dictionary
    spelling = find_spelling(filled(paths).drop_null(), request.options.separator)
    tree, numbers = build_tree(paths, spelling)
    categories = numbers[encoded.indices.to_numpy()]
    ids = whole(mentions["category_id"])
    tree = annotate(tree, "category_id", categories, ids)
    tree = annotate(tree, "description", categories, whole(mentions["description"]))

    named = categories != ROOT
    referring = ~named & is_true(ids.is_valid())
    if referring.any() and named.any():
        target = pc.index_in(ids.filter(referring), ids.filter(named)).fill_null(-1).to_numpy()
        categories[referring] = np.where(target < 0, UNKNOWN_ID, categories[named][target])
    categories[categories == ROOT] = NO_CATEGORY
    if request.options.branch:
        tree, categories = _cut(tree, categories, _find_branch(tree, request))
    return Outline(tree, categories, spelling, _doubts(tree, spelling, request))


def annotate(tree: Tree, column: str, categories: Array, values: pa.Array) -> Tree:
    """Give each category the first of its values. One that has none keeps what it had."""
    given = np.flatnonzero((categories > ROOT) & is_true(values.is_valid()))
    annotated, first = np.unique(categories[given], return_index=True)
    row = np.full(len(tree), -1)
    row[annotated] = given[first]
    merged = pc.coalesce(values.take(pa.array(row, mask=row < 0)), whole(tree.columns[column]))
    return Tree(tree.table.set_column(tree.table.column_names.index(column), column, merged))


def _find_branch(tree: Tree, request: Request) -> int:
    branch = request.options.branch
    # DMOZ's paths all start with `Top`, which people leave out.
    for found in find_categories(tree, strings([branch, f"Top/{branch}"])):
        if found >= 0:
            return int(found)
    tops = ", ".join(map(repr, tree.paths.filter(tree.depth == 1)[:12].to_pylist()))
    raise CatintError(
        f"There is no category {branch!r} ({request.flag('branch')}). The top level has: {tops}."
    )


def _cut(tree: Tree, categories: Array, branch: int) -> tuple[Tree, Array]:
    """Keep a branch and the way down to it, so that paths stay whole."""
    every = np.arange(len(tree))
    inside = (every >= branch) & (every < tree.end[branch])
    kept = inside | ((every < branch) & (tree.end > branch))
    number = np.concatenate([[0], np.cumsum(kept)]).astype(np.int32)
    parent = np.where(tree.parent < 0, -1, number[tree.parent]).astype(np.int32)
    table = tree.table.set_column(0, "parent", pa.array(parent))
    table = table.set_column(1, "end", pa.array(number[tree.end]))
    known = np.maximum(categories, ROOT)
    return Tree(table.filter(kept)), np.where(inside[known], number[known], OUTSIDE_BRANCH)


def _doubts(tree: Tree, spelling: Spelling, request: Request) -> list[str]:
    doubts = []
    flag = request.flag("separator")
    if request.options.separator is None and tree.depth.max() == 1:
        for mark in ("/", "|", "\\", "::", "\u203a", "»", "→"):
            if (share := is_true(pc.match_substring(tree.names, mark))[1:].mean()) >= 0.25:
                doubts.append(
                    f"{share:.0%} of the categories hold {mark!r}, which was read as part of a "
                    f"name. If it parts levels, give {flag} '{mark}'."
                )
    elif (
        request.options.separator is None
        and spelling.separator == "/"
        and tree.is_leaf.sum() == (tree.depth == 1).sum()
    ):
        doubts.append(f"Paths were split at '/'. If it is part of the names, give {flag} none.")
    parents = pa.array(tree.parent).cast(pa.large_string())
    siblings = pc.binary_join_element_wise(parents, pc.utf8_lower(tree.names), text(" "))
    if twins := len(tree) - pc.count_distinct(siblings).as_py():
        doubts.append(
            f"{twins:,} categories differ from another only in case, and were kept apart."
        )
    return doubts
