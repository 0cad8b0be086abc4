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
from catint_dask.pipeline.sorting import Sorted
from catint_dask.placement.search import Index
from catint_dask.storage import Folder
from catint_dask.text.grams import grams_of

# Smaller values are cut from a centroid, which bounds its length.
_LEAST_CENTROID_VALUE = 0.025


@dataclass(frozen=True)
class Indexed:
    """One shard for each block of sorted rows. Each document is indexed once."""

    stage: Stage

    @property
    def shards(self) -> range:
        return range(len(self.stage.facts["documents"]))

    @property
    def size(self) -> int:
        return sum(self.stage.facts["documents"])

    def indexes(self, kind: str) -> Iterator[Index]:
        """`kind` is `words`, or `grams` for the titles' character 4-grams."""
        for shard in self.shards:
            yield Index.from_arrays(self.stage.folder.read_arrays(f"{kind}-{shard}"))

    def filed(self) -> Iterator[csr_array]:
        """Indexed documents x their categories."""
        for shard in self.shards:
            yield unpack("filed", self._categories(shard))

    def centroids(self) -> Iterator[tuple[int, csr_array]]:
        """The first category of each shard, and the centroids from there on."""
        for shard in self.shards:
            arrays = self._categories(shard)
            yield int(arrays["first"][0]), unpack("centroids", arrays)

    def block_rows(self, shard: int) -> Array:
        """Each indexed document's row in its block."""
        return self._categories(shard)["rows"]

    def _categories(self, shard: int) -> dict[str, Array]:
        return self.stage.folder.read_arrays(f"categories-{shard}")


def index_documents(run: Run, rows: Sorted, hidden: Array, name: str = "index") -> Indexed:
    def build(folder: Folder) -> Facts:
        return {"documents": run.map(partial(_index_block, rows, hidden, folder), rows.blocks)}

    inputs = [rows.stage.key, hashlib.sha256(hidden.tobytes()).hexdigest()]
    return Indexed(run.stage(name, inputs, build))


def _index_block(rows: Sorted, hidden: Array, folder: Folder, number: int) -> int:
    block = rows.block(number)
    shown = ~np.isin(block.document, hidden)
    is_first = block.filed.indices[block.filed.indptr[:-1]] == block.category
    indexed = np.flatnonzero(shown & is_first)
    folder.write_arrays(f"words-{number}", Index.of_vectors(block.text[indexed]).arrays())
    grams = grams_of(rows.titles(number).take(indexed))
    folder.write_arrays(f"grams-{number}", Index.of_counts(grams).arrays())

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
