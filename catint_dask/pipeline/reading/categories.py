"""Step 2: each chunk's distinct categories, then one tree and a number for each of them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, offsets_of, whole
from catint_dask.catalog.adjacency import with_whole_paths
from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.catalog.outline import annotate, outline
from catint_dask.catalog.paths import find_categories, paths_of
from catint_dask.catalog.records import column_key, filled, is_true
from catint_dask.catalog.side_files import read_small_files
from catint_dask.catalog.tree import Tree
from catint_dask.errors import CatintError
from catint_dask.pipeline.reading.inputs import Chunk
from catint_dask.pipeline.reading.job import Job, text_column
from catint_dask.text.html import plain_text


def list_categories(job: Job, chunk: Chunk) -> None:
    """Write what the chunk says about categories, each thing once, and which row says which."""
    table = job.records(chunk)
    said = {
        "path": paths_of(table, job.columns.category),
        "category_id": filled(text_column(table, job.columns.category_id)),
        "description": text_column(table, job.columns.category_description),
        "parent": text_column(table, job.columns.parent),
    }
    mention = np.zeros(len(table), np.int64)
    for column in said.values():
        if column.null_count < len(column):
            codes = pc.dictionary_encode(column, null_encoding="encode").indices.to_numpy()
            mention = mention * len(table) + codes
    _, first, mention = np.unique(mention, return_index=True, return_inverse=True)
    mentions = pa.table(said).take(first)
    descriptions = filled(plain_text(whole(mentions["description"])))
    job.scratch.write_table(
        f"mentions-{chunk.name}", mentions.set_column(2, "description", descriptions)
    )
    job.scratch.write_arrays(f"said-{chunk.name}", {"mention": mention})


def number_categories(job: Job, descriptions: list[File], chunks: list[Chunk]) -> dict[str, Any]:
    """Write the tree, and each mention's category. Returns facts."""
    mentions = [job.scratch.read_table(f"mentions-{chunk.name}") for chunk in chunks]
    said = pa.concat_tables(mentions)
    if job.columns.parent:
        said = with_whole_paths(said, job.request, job.columns.category[0])
    found = outline(said, job.request)
    tree, problems = found.tree, found.problems
    if descriptions:
        tree, unmatched = _describe(tree, descriptions, job.request)
        problems = problems + unmatched
    job.scratch.write_table("tree", tree.table)
    starts = offsets_of(np.array([len(table) for table in mentions]))
    for chunk, start, stop in zip(chunks, starts, starts[1:], strict=False):
        job.scratch.write_arrays(
            f"numbers-{chunk.name}", {"category": found.categories[start:stop]}
        )
    return {"separator": found.spelling.joiner, "problems": problems}


def _describe(tree: Tree, files: list[File], request: Request) -> tuple[Tree, list[str]]:
    """The tree with the descriptions from a side file, and a note if some fit no category."""
    table, name = read_small_files(files), files[0].name
    by_key = {column_key(column): column for column in table.column_names}
    known = [by_key[key] for key in ("categorydescription", "description", "text") if key in by_key]
    if not known or not {"category", "path"} & by_key.keys():
        raise CatintError(
            f"{name} needs the columns category and description ({request.flag('descriptions')})."
        )
    descriptions = filled(plain_text(whole(table[known[0]])))
    categories = find_categories(tree, table[by_key.get("category") or by_key["path"]])
    given = is_true(descriptions.is_valid())
    unmatched = int((given & (categories < 0)).sum())
    if unmatched == given.sum() and not request.options.branch:
        raise CatintError(f"{name} describes none of the catalog's categories.")
    note = f"Descriptions in {name} that fit no category: {unmatched:,}."
    return annotate(tree, "description", categories, descriptions), [note] if unmatched else []


def categories_of(job: Job, chunk: Chunk) -> Array:
    """Each record's category, or one of the outline's negative codes."""
    mention = job.scratch.read_arrays(f"said-{chunk.name}")["mention"]
    return np.asarray(job.scratch.read_arrays(f"numbers-{chunk.name}")["category"][mention])
