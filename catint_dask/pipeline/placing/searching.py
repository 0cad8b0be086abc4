"""Show source documents to the model: the beam, the nearest documents, and like labels."""

from functools import partial
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from catint_dask.matrices import best_slots, matrix, pack, stack
from catint_dask.maxent.beam import Rested
from catint_dask.pipeline.indexing import Indexed, write_shard
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.placing.visits import classified, neighbours
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.sorting import NO_DOCUMENT, Block
from catint_dask.pipeline.tasks import SPARE, Call, compute, task
from catint_dask.placement.centroids import compare
from catint_dask.placement.evidence import Batch, Nearby, TextEvidence, neighbour_tables
from catint_dask.placement.pooling import Tally
from catint_dask.storage import Folder

BEAM_WIDTH = 12
_CATEGORIES_PER_TASK = 10_000


def index_corrections(run: Run, job: Job) -> Stage:
    """Corrected documents become neighbours, like the destination's own."""

    def build(folder: Folder) -> Facts:
        found = [task(_corrected_documents, job, part) for part in job.source.parts]
        return {"documents": list(compute(run, task(_index_corrected, found, folder)))}

    return run.stage("index corrections", job.source_key, build)


def find_neighbours(run: Run, job: Job) -> Stage:
    """Writes each part's batch too. It may run while the classifiers are being fitted."""

    def build(folder: Folder) -> Facts:
        batches = [task(job.batch, part) for part in job.source.parts]
        found = zip(job.source.parts, batches, nearby(job, batches), strict=True)
        compute(run, *(task(_write_nearby, folder, *each) for each in found), priority=SPARE)
        return {}

    return run.stage("neighbours", [job.source_key, job.model.stages["index"].key], build)


def classify_source(run: Run, job: Job) -> Stage:
    near = find_neighbours(run, job)

    def build(folder: Folder) -> Facts:
        batches = [task(_read_batch, near, part) for part in job.source.parts]
        found = zip(job.source.parts, batches, classified(job, batches, BEAM_WIDTH), strict=True)
        compute(run, *(task(_tally_evidence, job, near, folder, *each) for each in found))
        return {}

    return run.stage("classify", job.key, build)


def read_evidence(near: Stage, classified: Stage, part: int) -> tuple[Batch, TextEvidence]:
    arrays = near.folder.read_arrays(f"nearby-{part}")
    arrays |= classified.folder.read_arrays(f"classified-{part}")
    return _read_batch(near, part), TextEvidence.from_arrays(arrays)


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


def join_evidence(job: Job, batch: Batch, near: Nearby, rested: Rested) -> TextEvidence:
    likeliest = best_slots(rested.probabilities + near.word_votes, 1)[0]
    typical = compare(batch.text, job.model.centroids(), likeliest)[1][:, 0]
    return TextEvidence(**vars(near), classifier=rested.probabilities, typical=typical)


def _write_nearby(folder: Folder, part: int, batch: Batch, near: Nearby) -> None:
    folder.write_arrays(f"batch-{part}", batch.arrays())
    folder.write_arrays(f"nearby-{part}", near.arrays())


def _read_batch(near: Stage, part: int) -> Batch:
    return Batch.from_arrays(near.folder.read_arrays(f"batch-{part}"))


def _corrected_documents(job: Job, part: int) -> tuple[Batch, csr_array]:
    known = job.known(part)
    return job.batch(part, known.rows[known.is_corrected]), known.answers[known.is_corrected]


def _index_corrected(found: list[tuple[Batch, csr_array]], folder: Folder) -> int:
    filed = stack([answers for _, answers in found])
    order = np.argsort(filed.indices, kind="stable")
    batch = Batch.stack([batch for batch, _ in found]).take(order)
    block = Block(batch.text, filed.indices[order], filed[order], np.full(len(order), NO_DOCUMENT))
    return write_shard(block, batch.grams, folder, 0)


def _tally_evidence(
    job: Job, near: Stage, folder: Folder, part: int, batch: Batch, rested: Rested
) -> None:
    votes = Nearby.from_arrays(near.folder.read_arrays(f"nearby-{part}"))
    evidence = join_evidence(job, batch, votes, rested)
    known = job.known(part)
    tally = Tally.of(batch, evidence, job.vectors.membership(part)[known.rows], known.answers)
    own = pack("classifier", evidence.classifier) | {"typical": evidence.typical}
    folder.write_arrays(f"classified-{part}", own)
    folder.write_arrays(f"tally-{part}", tally.arrays())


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
