"""Pool what was found by source category, then describe and rank each document's candidates."""

from collections.abc import Sequence
from functools import reduce
from operator import add

from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.matrices import best_slots, stack, unpack
from catint_dask.maxent.beam import Rested
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.placing.searching import Searched
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.tasks import compute, reduce_tree, task
from catint_dask.placement.centroids import compare
from catint_dask.placement.evidence import Batch, Nearby, TextEvidence
from catint_dask.placement.features import Destination, Features, SourceEvidence, describe
from catint_dask.placement.names import Labels
from catint_dask.placement.pooling import Pools, Tally
from catint_dask.storage import Folder


def pool_source(run: Run, job: Job, searched: Searched, matched: Stage) -> Stage:
    def build(folder: Folder) -> Facts:
        tallies = [task(_tally_part, job, searched, folder, part) for part in job.source.parts]
        compute(run, task(_pool, job, reduce_tree(_sum_tallies, tallies), matched, folder))
        return {}

    return run.stage("pool", [searched.near.key, searched.classified.key, matched.key], build)


def join_evidence(job: Job, batch: Batch, near: Nearby, rested: Rested) -> TextEvidence:
    likeliest = best_slots(rested.probabilities + near.word_votes, 1)[0]
    typical = compare(batch.text, job.model.centroids(), likeliest)[1][:, 0]
    return TextEvidence(**vars(near), classifier=rested.probabilities, typical=typical)


def read_evidence(searched: Searched, pooled: Stage, part: int) -> tuple[Batch, TextEvidence]:
    batch, near, rested = searched.read(part)
    typical = pooled.folder.read_arrays(f"typical-{part}")["typical"]
    return batch, TextEvidence(**vars(near), classifier=rested.probabilities, typical=typical)


def read_matches(matched: Stage) -> csr_array:
    return stack(
        [unpack("matches", matched.folder.read_arrays(name)) for name in matched.facts["names"]]
    )


def source_evidence(job: Job, tally: Tally, matched: Stage) -> SourceEvidence:
    pieces = [
        Labels.from_arrays(matched.folder.read_arrays(name)) for name in matched.facts["names"]
    ]
    return SourceEvidence(
        Labels.stack(pieces), read_matches(matched), Pools.of(job.source.tree(), tally)
    )


def read_pooled(pooled: Stage) -> SourceEvidence:
    return SourceEvidence.from_arrays(pooled.folder.read_arrays("source"))


def candidates_of(
    job: Job, batch: Batch, text: TextEvidence, source: SourceEvidence
) -> tuple[Array, Features]:
    model = job.model
    destination = Destination(
        model.catalog.tree(), job.allowed(), model.labels(), model.centroids()
    )
    return describe(batch, text, source, destination)


def _tally_part(job: Job, searched: Searched, folder: Folder, part: int) -> Tally:
    batch, near, rested = searched.read(part)
    evidence, known = join_evidence(job, batch, near, rested), job.known(part)
    folder.write_arrays(f"typical-{part}", {"typical": evidence.typical})
    return Tally.of(batch, evidence, job.vectors.membership(part)[known.rows], known.answers)


def _sum_tallies(tallies: Sequence[Tally]) -> Tally:
    return reduce(add, tallies)


def _pool(job: Job, tally: Tally, matched: Stage, folder: Folder) -> None:
    folder.write_arrays("source", source_evidence(job, tally, matched).arrays())
