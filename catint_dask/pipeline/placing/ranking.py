"""Pool what was found by source category, then describe and rank each document's candidates."""

from collections.abc import Sequence
from functools import reduce
from operator import add

from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.matrices import stack, unpack
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.tasks import compute, reduce_tree, task
from catint_dask.placement.evidence import Batch, TextEvidence
from catint_dask.placement.features import Destination, Features, SourceEvidence, describe
from catint_dask.placement.names import Labels
from catint_dask.placement.pooling import Pools, Tally
from catint_dask.storage import Folder


def pool_source(run: Run, job: Job, classified: Stage, matched: Stage) -> Stage:
    def build(folder: Folder) -> Facts:
        tallies = [task(_read_tally, classified.folder, part) for part in job.source.parts]
        compute(run, task(_pool, job, reduce_tree(_sum_tallies, tallies), matched, folder))
        return {}

    return run.stage("pool", [classified.key, matched.key], build)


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


def _read_tally(folder: Folder, part: int) -> Tally:
    return Tally.from_arrays(folder.read_arrays(f"tally-{part}"))


def _sum_tallies(tallies: Sequence[Tally]) -> Tally:
    return reduce(add, tallies)


def _pool(job: Job, tally: Tally, matched: Stage, folder: Folder) -> None:
    folder.write_arrays("source", source_evidence(job, tally, matched).arrays())
