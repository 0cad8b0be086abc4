"""The stage that sorts the destination's vectors by category, into blocks of equal size."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from catint_dask.arrays import Array, as_lists, offsets_of, owners, ragged
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.expansion.labels import path_labels
from catint_dask.matrices import Packed, matrix
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.vectors import Vectors
from catint_dask.storage import Folder

_LABELS = -1  # the batch of stand-ins for empty categories, beside the parts of documents
NO_DOCUMENT = -1
_BLOCKS_PER_SHARD = 4
# Each row lists all its document's categories. Past this many, each is a document of its own.
_MOST_CATEGORIES = 32


@dataclass(frozen=True)
class Block(Packed):
    """A row for each (document, category), sorted by category."""

    text: csr_array
    category: Array
    filed: csr_array  # rows x categories: all those of the row's document
    document: Array  # its first row in the catalog, which names it; NO_DOCUMENT for a label


@dataclass(frozen=True)
class Sorted:
    stage: Stage

    @property
    def offsets(self) -> Array:
        """Where each block starts among all rows, and where the last one ends."""
        return offsets_of(np.array(self.stage.facts["rows"]))

    @property
    def blocks(self) -> range:
        return range(len(self.stage.facts["rows"]))

    @property
    def sections(self) -> int:
        """Into how many tasks a search of all the rows is divided."""
        return math.ceil(len(self.blocks) / _BLOCKS_PER_SHARD)

    @property
    def shards(self) -> list[tuple[int, int]]:
        """Runs of rows to index together. Each search visits them all, so they are few."""
        blocks = len(self.blocks)
        count = max(min(blocks, _BLOCKS_PER_SHARD), self.sections)
        return list(pairwise(self.offsets[np.arange(count + 1) * blocks // count].tolist()))

    def rows(self, start: int, stop: int) -> Block:
        read, spans = self.stage.folder.read_arrays, self._spans(start, stop)
        return Block.stack([Block.from_arrays(read(f"block-{n}")).take(span) for n, span in spans])

    def titles(self, start: int, stop: int) -> pa.ChunkedArray:
        read, spans = self.stage.folder.read_table, self._spans(start, stop)
        return pa.concat_tables(read(f"titles-{n}.arrow")[span] for n, span in spans)["title"]

    def _spans(self, start: int, stop: int) -> list[tuple[int, slice]]:
        """The blocks that have these rows, and where. For no rows, an empty span of the first."""
        spans = [
            (number, slice(max(start - first, 0), min(stop, last) - first))
            for number, (first, last) in enumerate(pairwise(self.offsets.tolist()))
            if max(start, first) < min(stop, last)
        ]
        return spans or [(0, slice(0, 0))]


def rows_per_category(tree: Tree) -> Array:
    """A category with no documents in or below it has one row, made from its labels."""
    is_empty = tree.subtree_sums(tree.documents) == 0
    is_empty[ROOT] = False
    return np.asarray(tree.documents + is_empty)


def sort_by_category(run: Run, vectors: Vectors, task_size: int) -> Sorted:
    catalog = vectors.counted.catalog

    def build(folder: Folder) -> Facts:
        tree = catalog.tree()
        rows = int(rows_per_category(tree).sum())
        counted = vectors.counted.stage.facts
        # Labels are among the texts, but are short.
        row_length = 1 + counted["entries"] / max(1, counted["texts"] - 0.75 * len(tree))
        blocks = min(rows, math.ceil(rows * row_length / task_size))
        batches = [*catalog.parts, _LABELS]
        run.map(partial(_weigh_terms, vectors, blocks, folder / "sent"), batches)
        names = [f"{batch}.arrow" for batch in batches]
        width = vectors.terms.stage.facts["terms"]
        sizes = run.map(partial(_sort_block, names, width, len(tree), folder), range(blocks))
        folder.remove("sent")
        return {
            "rows": [size[0] for size in sizes],
            "entries": sum(size[1] for size in sizes),
        }

    return Sorted(run.stage("sort by category", [vectors.terms.stage.key, task_size], build))


def _weigh_terms(vectors: Vectors, blocks: int, folder: Folder, part: int) -> None:
    """Send each document once to each block that has one of its categories."""
    catalog = vectors.counted.catalog
    tree = catalog.tree()
    sizes = rows_per_category(tree)
    if part == _LABELS:
        categories = np.flatnonzero(sizes > tree.documents).astype(np.int32)
        expansion = vectors.expansion()
        text = path_labels(tree.parent, expansion.labels, categories, expansion.norm)
        offsets, titles = np.arange(len(categories) + 1), tree.names.take(categories)
        document, progress = np.full(len(categories), NO_DOCUMENT), np.zeros(len(categories))
        is_sure = np.ones(len(categories), bool)
    else:
        documents = catalog.documents(part)
        text, titles = vectors.text(part), documents["title"]
        offsets, categories = ragged(documents["categories"])
        row_offsets, row_numbers = ragged(documents["rows"])
        document = row_numbers[row_offsets[:-1]]
        progress = (part + np.arange(len(documents)) / max(len(documents), 1)) / len(catalog.parts)
        is_sure = ~documents["guess"].to_numpy()
    # A category too large for one block is split in the order of its documents.
    owner = owners(offsets)
    position = offsets_of(sizes)[categories] + np.floor(progress[owner] * sizes[categories])
    block = position.astype(np.int64) * blocks // sizes.sum()
    is_scattered = (np.diff(offsets) > _MOST_CATEGORIES)[owner]
    starts = np.flatnonzero(
        np.diff(owner.astype(np.int64) * blocks + block, prepend=-1) | is_scattered
    )
    wholes = np.flatnonzero(np.diff(owner, prepend=-1) | is_scattered)
    sent = owner[starts]
    text = text[sent]
    table = pa.table(
        {
            "here": as_lists(np.append(starts, len(categories)), categories),
            "filed": as_lists(np.append(wholes, len(categories)), categories).take(
                np.searchsorted(wholes, starts, side="right") - 1
            ),
            "terms": as_lists(text.indptr, text.indices.astype(np.int32, copy=False)),
            "values": as_lists(text.indptr, text.data),
            "document": document[sent],
            "title": titles.take(sent),
        }
    )
    kept = is_sure[sent]
    folder.write_buckets(f"{part}.arrow", table.filter(kept), block[starts][kept], blocks)


def _sort_block(
    names: list[str], terms: int, categories: int, folder: Folder, number: int
) -> tuple[int, int]:
    table = (folder / "sent").read_bucket(names, number)
    here_offsets, category = ragged(table["here"])
    order = np.argsort(category, kind="stable")
    rows = owners(here_offsets)[order]
    text = matrix(*ragged(table["terms"]), ragged(table["values"])[1], terms)[rows]
    filed_offsets, filed = ragged(table["filed"])
    filed_in = matrix(filed_offsets, filed, np.ones(len(filed)), categories)[rows]
    block = Block(text, category[order], filed_in, table["document"].to_numpy()[rows])
    folder.write_arrays(f"block-{number}", block.arrays())
    folder.write_table(f"titles-{number}.arrow", table.select(["title"]).take(rows))
    return len(rows), int(text.nnz)
