"""The stages that index the destination's documents and labels, for the evidence that ranks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.matrices import pack, unpack
from catint_dask.pipeline.lesson import Lesson
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.sorting import Block, Sorted
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.vectors import TermSpace
from catint_dask.placement.centroids import Centroids
from catint_dask.placement.names import LabelIndex
from catint_dask.placement.search import Index, Postings
from catint_dask.storage import Folder
from catint_dask.text.grams import grams_of


@dataclass(frozen=True)
class Indexed:
    """The shards of one stage or more. A shard indexes a run of rows, each document once."""

    stages: tuple[Stage, ...]

    @property
    def sizes(self) -> list[int]:
        return [size for stage in self.stages for size in stage.facts["documents"]]

    @property
    def sections(self) -> list[range]:
        """Runs of shards, each small enough for one task to search."""
        shards, count = len(self.stages[0].facts["documents"]), self.stages[0].facts["sections"]
        starts = [section * shards // count for section in range(count)]
        return [range(*span) for span in pairwise([*starts, len(self.sizes)])]

    def index(self, kind: str, shard: int) -> Index:
        """`kind` is `words`, or `grams` for the titles' character 4-grams."""
        return Index.from_arrays(self._file(kind, shard))

    def postings(self, kind: str, shard: int) -> Postings:
        return Postings.from_arrays(self._file(f"{kind}-postings", shard))

    def filed(self) -> Iterator[csr_array]:
        """Indexed documents x their categories."""
        return (unpack("filed", arrays) for arrays in self._files("categories"))

    def shard_rows(self) -> Iterator[Array]:
        """Each indexed document's row in its shard."""
        return (arrays["rows"] for arrays in self._files("categories"))

    def rows_of(self, documents: Array | None, shard: int) -> Array | None:
        """Where a shard has these documents."""
        if documents is None:
            return None
        return np.flatnonzero(np.isin(self._file("categories", shard)["documents"], documents))

    def _files(self, kind: str) -> Iterator[dict[str, Array]]:
        return (self._file(kind, shard) for shard in range(len(self.sizes)))

    def _file(self, kind: str, shard: int) -> dict[str, Array]:
        homes = [(s.folder, own) for s in self.stages for own in range(len(s.facts["documents"]))]
        folder, number = homes[shard]
        return folder.read_arrays(f"{kind}-{number}")


def index_documents(run: Run, rows: Sorted) -> Stage:
    def build(folder: Folder) -> Facts:
        sizes = run.map(partial(_index_shard, rows, folder), enumerate(rows.shards))
        return {"documents": sizes, "sections": rows.sections}

    return run.stage("index", rows.stage.key, build)


def average_categories(run: Run, lesson: Lesson, name: str) -> Stage:
    def build(folder: Folder) -> Facts:
        run.map(partial(_average_shard, lesson, folder), enumerate(lesson.rows.shards))
        return {}

    return run.stage(name, lesson.key, build)


def index_labels(run: Run, catalog: Catalog, terms: TermSpace) -> Stage:
    def write(folder: Folder) -> None:
        index = LabelIndex.of(catalog.tree(), terms.expansion().labels)
        folder.write_arrays("labels", index.arrays())
        folder.write_arrays("postings", index.postings().arrays())

    def build(folder: Folder) -> Facts:
        run.map(write, [folder])
        return {}

    return run.stage("index labels", terms.stage.key, build)


def write_shard(block: Block, grams: csr_array, folder: Folder, number: int) -> int:
    """Index a block, given its titles' grams, and return how many documents it has."""
    rows = np.flatnonzero(block.filed.indices[block.filed.indptr[:-1]] == block.category)
    for kind, index in (
        ("words", Index.of_vectors(block.text[rows])),
        ("grams", Index.of_counts(grams[rows])),
    ):
        folder.write_arrays(f"{kind}-{number}", index.arrays())
        folder.write_arrays(f"{kind}-postings-{number}", index.postings().arrays())
    names = {"rows": rows, "documents": block.document[rows]}
    folder.write_arrays(f"categories-{number}", names | pack("filed", block.filed[rows]))
    return len(rows)


def _index_shard(rows: Sorted, folder: Folder, shard: tuple[int, tuple[int, int]]) -> int:
    number, span = shard
    return write_shard(rows.rows(*span), grams_of(rows.titles(*span)), folder, number)


def _average_shard(lesson: Lesson, folder: Folder, shard: tuple[int, tuple[int, int]]) -> None:
    number, span = shard
    block = lesson.rows.rows(*span)
    centroids = Centroids.of(block.text, block.category, lesson.shows(block.document))
    folder.write_arrays(f"centroids-{number}", centroids.arrays())
