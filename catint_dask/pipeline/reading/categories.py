"""Step 2: each chunk's distinct categories, then one tree and a number for each of them.

A mention is what a record says about its category. Chunks mostly repeat each other's, so a shuffle
sifts those out before one task builds the tree.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, hash_strings, whole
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
from catint_dask.pipeline.stored import TreeFiles
from catint_dask.text.html import plain_text

_SAID = ["path", "category_id", "description", "parent"]


def list_categories(job: Job, task: tuple[int, Chunk]) -> None:
    """Write what the chunk says about categories, each thing once, and which row says which."""
    number, chunk = task
    table = job.records(chunk)
    said = {
        "path": paths_of(table, job.columns.category),
        "category_id": filled(text_column(table, job.columns.category_id)),
        "description": text_column(table, job.columns.category_description),
        "parent": text_column(table, job.columns.parent),
    }
    mentions, mention = _distinct(pa.table(said))
    descriptions = filled(plain_text(whole(mentions["description"])))
    mentions = mentions.set_column(_SAID.index("description"), "description", descriptions)
    mentions = mentions.append_column("place", pa.array((number << 32) + np.arange(len(mentions))))
    bucket = hash_strings(mentions["path"]) % job.path_buckets
    job.scratch.write_buckets(f"mentions-{number}", mentions, bucket, job.path_buckets)
    job.scratch.write_arrays(f"said-{number}", {"mention": mention})


def sift_categories(job: Job, chunks: int, bucket: int) -> None:
    """Keep the first of equal mentions, and tell each chunk which one stands for each of its."""
    mentions = job.scratch.read_bucket([f"mentions-{number}" for number in range(chunks)], bucket)
    distinct, mention = _distinct(mentions)
    job.scratch.write_piece(f"distinct-{bucket}", distinct)
    firsts = pa.table({"place": mentions["place"], "first": distinct["place"].take(mention)})
    job.scratch.write_buckets(f"firsts-{bucket}", firsts, firsts["place"].to_numpy() >> 32, chunks)


def _distinct(mentions: pa.Table) -> tuple[pa.Table, Array]:
    """The first of each kind of mention, and the kind of each."""
    kind = np.zeros(len(mentions), np.int64)
    for column in map(whole, mentions.select(_SAID).columns):
        if column.null_count < len(column):
            codes = pc.dictionary_encode(column, null_encoding="encode").indices.to_numpy()
            kind = pc.dictionary_encode(kind * len(mentions) + codes).indices.to_numpy()
            kind = kind.astype(np.int64)
    return mentions.take(np.flatnonzero(np.diff(np.maximum.accumulate(kind), prepend=-1))), kind


def number_categories(job: Job, descriptions: list[File]) -> dict[str, Any]:
    """Write the tree but for its counts of documents, and each mention's category. Gives facts."""
    pieces = [f"distinct-{bucket}" for bucket in range(job.path_buckets)]
    said = job.scratch.read_pieces(pieces).sort_by("place")
    if job.columns.parent:
        said = with_whole_paths(said, job.request, job.columns.category[0])
    found = outline(said, job.request)
    tree, problems = found.tree, found.problems
    if descriptions:
        tree, unmatched = _describe(tree, descriptions, job.request)
        problems = problems + unmatched
    TreeFiles(job.folder).write(tree.table.drop(["documents"]))
    numbers = {"place": said["place"].to_numpy(), "category": found.categories}
    job.scratch.write_arrays("numbers", numbers)
    return {
        "separator": found.spelling.joiner,
        "problems": problems,
        "tree_categories": len(tree) - 1,
        "depth": int(tree.depth.max()),
    }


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


def categories_of(job: Job, chunk: int) -> Array:
    """Each record's category, or one of the outline's negative codes."""
    names = [f"firsts-{bucket}" for bucket in range(job.path_buckets)]
    firsts = job.scratch.read_bucket(names, chunk).sort_by("place")["first"].to_numpy()
    numbers = job.scratch.read_arrays("numbers")
    categories = numbers["category"][np.searchsorted(numbers["place"], firsts)]
    return np.asarray(categories[job.scratch.read_arrays(f"said-{chunk}")["mention"]])
