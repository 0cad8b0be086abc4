"""Give each document of a part its categories and status."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from catint_dask.arrays import Array, as_lists, offsets_of, owners, ragged
from catint_dask.matrices import best_slots, from_pairs
from catint_dask.maxent.beam import Rested
from catint_dask.pipeline.linking import read_links
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.placing.ranking import candidates_of, read_evidence, read_pooled
from catint_dask.pipeline.placing.searching import Searched
from catint_dask.pipeline.placing.visits import classified
from catint_dask.pipeline.run import Stage
from catint_dask.pipeline.stored import PLACEMENTS, STATUSES
from catint_dask.pipeline.tasks import Call, task
from catint_dask.placement.decisions import UNPINNED
from catint_dask.placement.mapping import Flow
from catint_dask.placement.ranker import Adjustment, Ranking, built_in
from catint_dask.storage import Folder

# With yes/no classifiers, a document is filed in at most this many categories.
MOST_ACCEPTED = 64


@dataclass(frozen=True)
class Findings:
    """The stages that ranking on evidence reads."""

    searched: Searched
    pooled: Stage
    taught: Stage | None

    def adjustment(self) -> Adjustment:
        if self.taught is None:
            return built_in().unadjusted()
        return Adjustment.from_arrays(self.taught.folder.read_arrays("adjustment"))


def filings(job: Job, findings: Findings | None, folder: Folder) -> list[Call]:
    """Calls that each write a part's placements, and give its `Flow`."""
    parts = job.source.parts
    if findings:
        return [task(_rank_and_file, job, findings, folder, part) for part in parts]
    found = classified(job, [task(job.batch, part) for part in parts], MOST_ACCEPTED)
    return [task(_file_as_classified, job, folder, *each) for each in enumerate(found)]


def _rank_and_file(job: Job, findings: Findings, folder: Folder, part: int) -> Flow:
    described = candidates_of(
        job, *read_evidence(findings.searched, findings.pooled, part), read_pooled(findings.pooled)
    )
    ranking = built_in().rank(*described, findings.adjustment())
    return _file(job, folder, part, ranking, np.ones(len(ranking.has_home), np.int32))


def _file_as_classified(job: Job, folder: Folder, part: int, rested: Rested) -> Flow:
    accepted = np.ones(len(rested.turned_away), np.int32)
    ranking = Ranking(*best_slots(rested.probabilities, MOST_ACCEPTED), np.ones(len(accepted)))
    if job.model.settings.classifier != "softmax":
        accepted = np.diff(rested.probabilities.indptr) * ~rested.turned_away
    return _file(job, folder, part, ranking, accepted)


def _file(job: Job, folder: Folder, part: int, ranking: Ranking, accepted: Array) -> Flow:
    rows = job.unknown(part)
    placements, at_home = _placements(job, part, rows, ranking, accepted)
    folder.write_table(f"placements-{part}.arrow", placements)

    offsets, own = ragged(job.source.documents(part, ["categories"])["categories"])
    starts, chosen = ragged(placements["categories"])
    confidence = ragged(placements["confidences"])[1][starts[:-1]]
    document, shape = owners(offsets), (len(job.source.tree()), len(job.model.catalog.tree()))
    counts = from_pairs(own, chosen[starts[document]], np.ones(len(own)), shape)
    return Flow(
        counts, *(np.bincount(own, each[document], shape[0]) for each in (at_home, confidence))
    )


def _placements(
    job: Job, part: int, rows: Array, ranking: Ranking, accepted: Array
) -> tuple[pa.Table, Array]:
    """A correction beats a link, a link beats a pin, and a pin beats the model."""
    offsets, own = ragged(job.source.documents(part, ["categories"])["categories"])
    size, known, links = len(offsets) - 1, job.known(part), read_links(job.links, part)
    pin, pins = np.full(size, UNPINNED), job.pins()[own]
    pin[owners(offsets)[pins != UNPINNED]] = pins[pins != UNPINNED]
    pin[known.rows] = UNPINNED
    pinned, is_free = np.flatnonzero(pin != UNPINNED), pin[rows] == UNPINNED

    shown = np.maximum(accepted, 1 + job.settings.runners_up)[:, None]
    listed = (
        (ranking.categories >= 0)
        & (np.arange(ranking.categories.shape[1]) < shown)
        & is_free[:, None]
    )
    document = np.concatenate(
        [rows[np.nonzero(listed)[0]], known.rows[owners(known.answers.indptr)], pinned]
    )
    categories = np.concatenate([ranking.categories[listed], known.answers.indices, pin[pinned]])
    confidences = np.ones(len(document), np.float32)
    confidences[: listed.sum()] = ranking.confidences[listed]
    order, lengths = np.argsort(document, kind="stable"), np.bincount(document, minlength=size)

    status, filed = np.full(size, STATUSES.index("pinned"), np.int8), lengths.astype(np.int32)
    is_sure = (ranking.confidences[:, 0].astype(np.float64) >= job.settings.min_confidence) & (
        accepted > 0
    )
    status[rows[is_free]] = np.where(is_sure, STATUSES.index("auto"), STATUSES.index("review"))[
        is_free
    ]
    status[known.rows] = np.where(
        known.is_corrected, STATUSES.index("corrected"), STATUSES.index("linked")
    )
    filed[rows[is_free]] = accepted[is_free]
    link, at_home = np.full(size, -1), np.ones(size)
    link[links["row"].to_numpy()] = links["link"].to_numpy()
    at_home[rows[is_free]] = ranking.has_home[is_free]
    starts = offsets_of(lengths)
    lists = (
        as_lists(starts, categories[order].astype(np.int32)),
        as_lists(starts, confidences[order]),
    )
    return pa.table([*lists, filed, status, link], schema=PLACEMENTS), at_home
