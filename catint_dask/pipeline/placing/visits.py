"""Graphs that take batches of documents to the sections of the model, and bring back the results.

A task opens one section for a few batches, so no worker needs the whole model. A small model has
one section of each kind, and then a task has one batch.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add, getitem
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, offsets_of
from catint_dask.matrices import best_slots, from_slots, prune
from catint_dask.maxent.beam import Beam, Descent, Rested, Waiting
from catint_dask.pipeline.fitting import Section
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.tasks import Call, task
from catint_dask.placement.evidence import Batch
from catint_dask.placement.search import Shortlist, cosines

NEIGHBOURS = 16
# Postings read for each document.
_BUDGETS = {"words": 3000, "grams": 1500}
_MOST_BATCHES = 6  # in one task
_MOST_BEAMS = 16  # a section gets only a few documents of each


def classified(job: Job, batches: list[Call], width: int) -> list[Call]:
    """For each batch, the `Rested` of a beam of this width."""
    beams = [task(_descend_trunk, job, width, batch) for batch in batches]

    def descend(section: Section, group: list[Call]) -> Call:
        waiting = [task(Beam.waiting_at, beam, section.first, section.last) for beam in group]
        return task(_descend_section, job, section, waiting)

    found = _visit(descend, job.model.classifiers.sections, beams, _MOST_BEAMS)
    return [task(_likeliest, job, *each) for each in zip(beams, found, strict=True)]


def neighbours(job: Job, batches: list[Call], kind: str) -> list[Call]:
    """For each batch, documents x indexed documents: the cosines of the nearest."""
    sections, size = job.index.sections, sum(job.index.sizes)
    queries = [task(_queries, batch, kind) for batch in batches]
    found = _visit(partial(task, _search_section, job, kind), sections, queries)
    asked = [task(_best_found, size, *each) for each in zip(queries, found, strict=True)]
    compared = _visit(partial(task, _compare_section, job, kind), sections, asked)
    return [task(_nearest, size, *each) for each in zip(asked, compared, strict=True)]


def _visit(
    visit: Callable[[Any, list[Call]], Call],
    sections: Sequence[Any],
    batches: list[Call],
    most: int = _MOST_BATCHES,
) -> list[list[Call]]:
    """Each batch's result from each section. A visit gives one for each batch that it gets."""
    size, results = min(max(len(sections), 1), most), []
    for start in range(0, len(batches), size):
        group = batches[start : start + size]
        visits = [visit(section, group) for section in sections]
        results += [[task(getitem, each, at) for each in visits] for at in range(len(group))]
    return results


def _descent(job: Job) -> Descent:
    exclusive = job.model.settings.classifier == "softmax"
    return Descent(job.model.catalog.tree(), job.allowed(), exclusive)


def _descend_trunk(job: Job, width: int, batch: Batch) -> Beam:
    mixed = job.vectors.expansion().expand(
        batch.text, batch.membership, job.settings.source_lambda, job.model.settings.alpha
    )
    beam, classifiers = Beam.at_root(mixed, width), job.model.classifiers
    _descent(job).lead(beam, map(classifiers.shard, classifiers.trunk))
    return beam


def _descend_section(job: Job, section: Section, waiting: list[Waiting]) -> list[csr_array]:
    shards = [job.model.classifiers.shard(number) for number in section.shards]
    return _descent(job).finish(waiting, shards)


def _likeliest(job: Job, beam: Beam, found: list[csr_array]) -> Rested:
    return beam.rested(found, len(job.model.catalog.tree()))


def _queries(batch: Batch, kind: str) -> csr_array:
    return batch.text if kind == "words" else batch.grams


def _search_section(
    job: Job, kind: str, section: range, batches: list[csr_array]
) -> list[Shortlist]:
    sizes = job.index.sizes
    starts, lists = offsets_of(np.array(sizes)), [Shortlist.of(q, NEIGHBOURS) for q in batches]
    for shard in section:
        postings, barred = job.index.postings(kind, shard), job.index.rows_of(job.hidden, shard)
        budget = _BUDGETS[kind] * sizes[shard] // max(sum(sizes), 1)
        for shortlist, queries in zip(lists, batches, strict=True):
            shortlist.search(postings.weigh(queries), postings, budget, int(starts[shard]), barred)
    return lists


def _best_found(size: int, queries: csr_array, lists: list[Shortlist]) -> tuple[csr_array, Array]:
    found = from_slots(
        np.hstack([each.rows for each in lists]), np.hstack([each.scores for each in lists]), size
    )
    return queries, best_slots(found, lists[0].rows.shape[1])[0]


def _compare_section(
    job: Job, kind: str, section: range, batches: list[tuple[csr_array, Array]]
) -> list[Array]:
    starts = offsets_of(np.array(job.index.sizes))
    exact = [np.zeros(wanted.shape, np.float32) for _, wanted in batches]
    for shard in section:
        index = job.index.index(kind, shard)
        for total, (queries, wanted) in zip(exact, batches, strict=True):
            total += cosines(index.weigh(queries), index.rows, wanted, int(starts[shard]))
    return exact


def _nearest(size: int, asked: tuple[csr_array, Array], exact: list[Array]) -> csr_array:
    return prune(from_slots(asked[1], reduce(add, exact), size), NEIGHBOURS)
