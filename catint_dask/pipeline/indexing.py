"""The stages that index the destination's documents and labels, for the evidence that ranks."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.matrices import from_pairs, keep_entries, pack, unit_rows, unpack
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.sorting import Block, Sorted
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.vectors import TermSpace
from catint_dask.placement.names import LabelIndex
from catint_dask.placement.search import Index
from catint_dask.storage import Folder
from catint_dask.text.grams import grams_of

# Smaller values are cut from a centroid, which bounds its length.
_LEAST_CENTROID_VALUE = 0.025


@dataclass(frozen=True)
class Indexed:
    """The shards of one stage or more. A shard indexes a block's documents, each once."""

    stages: tuple[Stage, ...]

    @property
    def sizes(self) -> list[int]:
        return [size for stage in self.stages for size in stage.facts["documents"]]

    def indexes(self, kind: str) -> Iterator[Index]:
        """`kind` is `words`, or `grams` for the titles' character 4-grams."""
        return map(Index.from_arrays, self._files(kind))

    def filed(self) -> Iterator[csr_array]:
        """Indexed documents x their categories."""
        return (unpack("filed", arrays) for arrays in self._files("categories"))

    def centroids(self) -> Iterator[tuple[int, csr_array]]:
        """The first category of each shard, and the centroids from there on."""
        for arrays in self._files("categories"):
            yield int(arrays["first"][0]), unpack("centroids", arrays)

    def block_rows(self) -> Iterator[Array]:
        """Each indexed document's row in its block."""
        return (arrays["rows"] for arrays in self._files("categories"))

    def _files(self, kind: str) -> Iterator[dict[str, Array]]:
        for stage in self.stages:
            for shard in range(len(stage.facts["documents"])):
                yield stage.folder.read_arrays(f"{kind}-{shard}")


def index_documents(run: Run, rows: Sorted, hidden: Array, name: str = "index") -> Stage:
    def build(folder: Folder) -> Facts:
        return {"documents": run.map(partial(_index_block, rows, hidden, folder), rows.blocks)}

    inputs = [rows.stage.key, hashlib.sha256(hidden.tobytes()).hexdigest()]
    return run.stage(name, inputs, build)


def index_labels(run: Run, catalog: Catalog, terms: TermSpace) -> Stage:
    def write(folder: Folder) -> None:
        index = LabelIndex.of(catalog.tree(), terms.expansion().labels)
        folder.write_arrays("labels", index.arrays())

    def build(folder: Folder) -> Facts:
        run.map(write, [folder])
        return {}

    return run.stage("index labels", terms.stage.key, build)


def _index_block(rows: Sorted, hidden: Array, folder: Folder, number: int) -> int:
    return write_shard(rows.block(number), grams_of(rows.titles(number)), hidden, folder, number)


def write_shard(block: Block, grams: csr_array, hidden: Array, folder: Folder, number: int) -> int:
    """Index a block, given its titles' grams, and return how many documents it shows."""
    shown = ~np.isin(block.document, hidden)
    is_first = block.filed.indices[block.filed.indptr[:-1]] == block.category
    indexed = np.flatnonzero(shown & is_first)
    folder.write_arrays(f"words-{number}", Index.of_vectors(block.text[indexed]).arrays())
    folder.write_arrays(f"grams-{number}", Index.of_counts(grams[indexed]).arrays())

    first, last = (block.category[0], block.category[-1]) if len(shown) else (0, 0)
    shape = (last - first + 1, len(shown))
    members = from_pairs(block.category - first, np.arange(len(shown)), shown, shape)
    centroids = unit_rows(members @ block.text, 2)
    centroids = keep_entries(centroids, centroids.data >= _LEAST_CENTROID_VALUE)
    tables = pack("filed", block.filed[indexed]) | pack("centroids", centroids)
    folder.write_arrays(
        f"categories-{number}", {"first": np.array([first]), "rows": indexed, **tables}
    )
    return len(indexed)
