"""Show source documents to the model: the beam, the nearest documents, and like labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catint_dask.matrices import Packed, matrix, pack, stack
from catint_dask.maxent.beam import Rested
from catint_dask.pipeline.indexing import Indexed, write_shard
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.placing.visits import classified, neighbours
from catint_dask.pipeline.run import SPARE, Facts, Run, Stage, prioritised
from catint_dask.pipeline.sorting import NO_DOCUMENT, Block
from catint_dask.pipeline.tasks import Call, compute, task
from catint_dask.placement.evidence import Batch, Nearby, neighbour_tables
from catint_dask.storage import Folder

BEAM_WIDTH = 12
_CATEGORIES_PER_TASK = 10_000


def index_corrections(run: Run, job: Job) -> Stage:
    """Corrected documents become neighbours, like the destination's own."""

    def build(folder: Folder) -> Facts:
        found = [task(_corrected_documents, job, part) for part in job.source.parts]
        return {"documents": list(compute(run, task(_index_corrected, found, folder)))}

    return run.stage("index corrections", job.source_key, build)


def weigh_source(run: Run, job: Job) -> Stage:
    """Each part's documents that the model has to place, as a batch."""

    def build(folder: Folder) -> Facts:
        run.map(partial(_write_batch, job, folder), job.source.parts)
        return {}

    return run.stage("weigh source", job.source_key, build)


def find_neighbours(run: Run, job: Job) -> Stage:
    """It needs no classifiers, so it fills the gaps while they are fitted and used."""
    inputs = [job.source_key, job.model.stages["index"].key]
    weigh_source(run, job)  # the classifiers need it too, so it is not spare work
    with prioritised(SPARE):
        return _search(run, job, "neighbours", inputs, partial(nearby, job))


def classify_source(run: Run, job: Job) -> Stage:
    return _search(run, job, "classify", job.key, partial(classified, job, width=BEAM_WIDTH))


def _search(
    run: Run, job: Job, name: str, inputs: list[Any], find: Callable[[list[Call]], list[Call]]
) -> Stage:
    weighed = weigh_source(run, job)

    def build(folder: Folder) -> Facts:
        found = find([task(read_batch, weighed, part) for part in job.source.parts])
        compute(run, *(task(_write_found, folder, *each) for each in enumerate(found)))
        return {}

    return run.stage(name, inputs, build)


@dataclass(frozen=True)
class Searched:
    weighed: Stage
    near: Stage
    classified: Stage

    def read(self, part: int) -> tuple[Batch, Nearby, Rested]:
        near, rested = (s.folder.read_arrays(f"found-{part}") for s in (self.near, self.classified))
        return read_batch(self.weighed, part), Nearby.from_arrays(near), Rested.from_arrays(rested)


def search_source(run: Run, job: Job) -> Searched:
    searches = partial(find_neighbours, run, job), partial(classify_source, run, job)
    return Searched(weigh_source(run, job), *run.together(*searches))


def match_labels(run: Run, job: Job) -> Stage:
    def build(folder: Folder) -> Facts:
        size = len(job.source.tree())
        spans = list(pairwise([*range(0, size, _CATEGORIES_PER_TASK), size]))
        run.map(partial(_match_labels, job, folder), spans)
        return {"names": [f"labels-{start}" for start, _ in spans]}

    return run.stage(
        "match labels", [job.vectors.expanded.key, job.model.stages["labels"].key], build
    )


def nearby(job: Job, batches: list[Call]) -> list[Call]:
    """The `Nearby` of each batch."""
    found = [neighbours(job, batches, kind) for kind in ("words", "grams")]
    return [task(_vote, job, *each) for each in zip(*found, strict=True)]


def _vote(job: Job, *nearest: csr_array) -> Nearby:
    words, grams = (neighbour_tables(*_with_categories(each, job.index)) for each in nearest)
    return Nearby(*words, *grams)


def _write_batch(job: Job, folder: Folder, part: int) -> None:
    folder.write_arrays(f"batch-{part}", job.batch(part).arrays())


def read_batch(weighed: Stage, part: int) -> Batch:
    return Batch.from_arrays(weighed.folder.read_arrays(f"batch-{part}"))


def _write_found(folder: Folder, part: int, found: Packed) -> None:
    folder.write_arrays(f"found-{part}", found.arrays())


def _corrected_documents(job: Job, part: int) -> tuple[Batch, csr_array]:
    known = job.known(part)
    return job.batch(part, known.rows[known.is_corrected]), known.answers[known.is_corrected]


def _index_corrected(found: list[tuple[Batch, csr_array]], folder: Folder) -> int:
    filed = stack([answers for _, answers in found])
    order = np.argsort(filed.indices, kind="stable")
    batch = Batch.stack([batch for batch, _ in found]).take(order)
    block = Block(batch.text, filed.indices[order], filed[order], np.full(len(order), NO_DOCUMENT))
    return write_shard(block, batch.grams, folder, 0)


def _match_labels(job: Job, folder: Folder, span: tuple[int, int]) -> None:
    index = job.model.labels()
    labels = index.labels_of(job.source.tree(), job.vectors.expansion().labels, np.arange(*span))
    matches = index.look_up(labels, job.model.label_postings())
    folder.write_arrays(f"labels-{span[0]}", labels.arrays() | pack("matches", matches))


def _with_categories(cosines: csr_array, index: Indexed) -> tuple[csr_array, csr_array]:
    """Renumber the neighbours that were found from 0, and fetch their categories."""
    is_found = np.zeros(cosines.shape[1], bool)
    is_found[cosines.indices] = True
    pieces, first = [], 0
    for filed in index.filed():
        pieces.append(filed[np.flatnonzero(is_found[first : first + filed.shape[0]])])
        first += filed.shape[0]
    filed = stack(pieces)
    columns = (np.cumsum(is_found, dtype=np.int32) - 1)[cosines.indices]
    return matrix(cosines.indptr, columns, cosines.data, filed.shape[0]), filed
