"""Let known links teach: place some of them as new documents, and learn from the result.

A linked document is in the destination, so the model knows it by heart. The rehearsal hides it
from the neighbours and the tallies, and uses classifiers and centroids that never saw it: new ones
for a small destination, and the model's own for the reserve of a large one.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, owners, ragged
from catint_dask.matrices import Packed, values_at
from catint_dask.maxent.beam import Rested
from catint_dask.pipeline.lesson import RESERVE_EVERY, has_reserve, in_reserve
from catint_dask.pipeline.linking import read_links
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.placing.ranking import candidates_of, join_evidence, source_evidence
from catint_dask.pipeline.placing.searching import BEAM_WIDTH, match_labels, nearby
from catint_dask.pipeline.placing.visits import classified
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.tasks import compute, task
from catint_dask.pipeline.training import learn
from catint_dask.placement.evidence import Batch, Nearby
from catint_dask.placement.pooling import Tally
from catint_dask.placement.ranker import built_in
from catint_dask.placement.teaching import teach
from catint_dask.storage import Folder

LEAST_HELD_OUT = 30
_MOST_HELD_OUT = 1500
_MOST_HIDDEN_SHARE = 0.2  # of the destination
# Unlinked documents are placed too, as the others in their source categories are evidence.
_MOST_COMPANIONS = 3000


@dataclass(frozen=True)
class _Cast(Packed):
    batch: Batch  # the held-out links, then their companions
    is_held: Array
    answers: csr_array  # of the held-out links
    # The links that stay known: their source and destination categories.
    shown_membership: csr_array
    shown_answers: csr_array


def rehearse(run: Run, job: Job) -> Stage | None:
    """The stage holds the `adjustment`. With few links there is none."""
    matched = match_labels(run, job)
    links, destination = job.links.facts["count"], job.model.catalog
    reserved = has_reserve(destination, job.model.settings)
    wanted = min(links / (RESERVE_EVERY if reserved else 2), _MOST_HIDDEN_SHARE * destination.size)
    if wanted < LEAST_HELD_OUT:
        return None
    every = int(np.ceil(links / min(wanted, _MOST_HELD_OUT) / (RESERVE_EVERY if reserved else 1)))

    def build(folder: Folder) -> Facts:
        held = run.map(partial(_hold_out, job, reserved, every), job.source.parts)
        hidden = np.unique(np.concatenate([documents for documents, _ in held]))
        categories = np.unique(np.concatenate([categories for _, categories in held]))
        model = job.model if reserved else learn(run, job.model, hidden, " without links")
        blind = replace(job, model=model, hidden=hidden)
        casts = [task(_cast_part, job, hidden, categories, part) for part in job.source.parts]
        cast = task(_Cast.stack, casts)
        batches = [task(getattr, cast, "batch")]
        found = *nearby(blind, batches), *classified(blind, batches, BEAM_WIDTH)
        learnt = task(_learn_from_links, blind, matched, folder, cast, *found)
        facts: Facts = compute(run, learnt)[0]
        return facts

    return run.stage("learn from links", job.key, build)


def _hold_out(job: Job, reserved: bool, every: int, part: int) -> tuple[Array, Array]:
    """Some links' documents in the destination, and their source categories."""
    links = read_links(job.links, part)
    offsets, documents = ragged(links["documents"])
    is_eligible = np.ones(len(links), bool)
    if reserved:
        is_eligible[owners(offsets)[~in_reserve(documents)]] = False
    links = links.take(np.flatnonzero(is_eligible)[::every])
    categories = job.source.documents(part, ["categories"])["categories"].take(links["row"])
    return ragged(links["documents"])[1], ragged(categories)[1]


def _cast_part(job: Job, hidden: Array, categories: Array, part: int) -> _Cast:
    links, known, member = (
        read_links(job.links, part),
        job.known(part),
        job.vectors.membership(part),
    )
    offsets, documents = ragged(links["documents"])
    is_held = np.isin(
        known.rows, links["row"].to_numpy()[owners(offsets)[np.isin(documents, hidden)]]
    )
    # A corrected link is among the neighbours, with its answer.
    held, shown = np.flatnonzero(is_held & ~known.is_corrected), np.flatnonzero(~is_held)

    is_wanted = np.zeros(member.shape[1], np.float32)
    is_wanted[categories] = 1
    others = job.unknown(part)
    others = others[np.argsort((member @ is_wanted)[others] == 0, kind="stable")]
    others = others[: _MOST_COMPANIONS // len(job.source.parts)]
    return _Cast(
        job.batch(part, np.concatenate([known.rows[held], others])),
        np.arange(len(held) + len(others)) < len(held),
        known.answers[held],
        member[known.rows[shown]],
        known.answers[shown],
    )


def _learn_from_links(
    job: Job, matched: Stage, folder: Folder, cast: _Cast, near: Nearby, rested: Rested
) -> Facts:
    held, text = np.flatnonzero(cast.is_held), join_evidence(job, cast.batch, near, rested)
    source = source_evidence(
        job, Tally.of(cast.batch, text, cast.shown_membership, cast.shown_answers), matched
    )
    # A link into a barred branch says nothing about the ranking of the rest.
    possible = np.flatnonzero(cast.answers @ job.allowed().astype(np.float32))
    adjustment = built_in().unadjusted()
    expected: list[dict[str, float]] = []
    if len(possible) >= LEAST_HELD_OUT:
        held = held[possible]
        candidates, features = candidates_of(job, cast.batch.take(held), text.take(held), source)
        is_right = values_at(cast.answers[possible], candidates) > 0
        adjustment, expected = teach(built_in(), candidates, features, is_right)
    folder.write_arrays("adjustment", adjustment.arrays())
    return {"held_out": len(possible), "expected_accuracy": expected}
