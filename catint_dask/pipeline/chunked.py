"""The graph that fits one large category: each pass is a reduction over chunks of its rows."""

from itertools import pairwise
from typing import Any

import numpy as np

from catint_dask.arrays import Array
from catint_dask.maxent import chunks, iis
from catint_dask.maxent.classifiers import Classifier, Classifiers
from catint_dask.maxent.plan import Shard
from catint_dask.maxent.problem import Problem
from catint_dask.pipeline.lesson import Lesson
from catint_dask.pipeline.tasks import reduce_tree, task
from catint_dask.storage import Folder

# The solver's state is saved after this many passes, so a lost worker replays no more.
_PASSES_PER_ROUND = 20
_CHUNKS_PER_SUM = 8


def chunked_round(lesson: Lesson, shard: Shard, folder: Folder, number: int, round_: int) -> Any:
    """Some passes over a large category. Those after the fit has ended cost nothing."""
    bounds = np.linspace(shard.start, shard.stop, shard.chunks + 1).astype(int).tolist()
    problems = [task(_load_chunk, lesson, shard, *span) for span in pairwise(bounds)]
    observed = [task(chunks.observed_in, problem) for problem in problems]
    layout = task(
        chunks.shared_layout, reduce_tree(chunks.merge_observed, observed), lesson.exclusive
    )
    places = [task(chunks.places_of, problem, layout) for problem in problems]
    pieces = [
        task(chunks.chunk_of, p, layout, own) for p, own in zip(problems, places, strict=True)
    ]
    states = folder / "states"
    state = task(_resume, layout, states, f"{number}-{round_}" if round_ else None)
    size = task(_size, layout)
    for _ in range(min(_PASSES_PER_ROUND, lesson.settings.max_passes - round_ * _PASSES_PER_ROUND)):
        weights = task(_trial, state)
        passes = [
            task(iis_pass, piece, own, weights, lesson.exclusive)
            for piece, own in zip(pieces, places, strict=True)
        ]
        groups = [slice(at, at + _CHUNKS_PER_SUM) for at in range(0, len(passes), _CHUNKS_PER_SUM)]
        sums = [task(_iis_sum, size, places[group], passes[group]) for group in groups]
        state = task(_iis_step, state, layout, sums, lesson.rule)
    return task(_end_round, lesson, shard, layout, state, folder, number, round_)


def _load_chunk(lesson: Lesson, shard: Shard, start: int, stop: int) -> Problem:
    return lesson.gatherer(start, stop).problem(*next(lesson.deciders(shard)))


def _resume(layout: chunks.Layout, states: Folder, name: str | None) -> iis.State:
    return iis.State(**states.read_arrays(name)) if name else iis.State.start(len(layout.sums))


def _size(layout: chunks.Layout) -> int:
    return len(layout.sums)


def _trial(state: iis.State) -> Array | None:
    return state.trial.copy() if state.status == iis.RUNNING else None


def iis_pass(chunk: chunks.Chunk, places: Array, weights: Array | None, exclusive: bool) -> Any:
    return None if weights is None else chunks.expect_chunk(chunk, places, weights, exclusive)


def _iis_sum(size: int, places: list[Array], passes: list[Any]) -> Any:
    return passes[0] and chunks.spread_passes(size, places, passes)


def _iis_step(
    state: iis.State, layout: chunks.Layout, sums: list[Any], rule: iis.Rule
) -> iis.State:
    if state.status != iis.RUNNING:
        return state
    return iis.advanced(state, layout.observed, layout.sums, *chunks.sum_passes(sums), rule)


def _end_round(
    lesson: Lesson,
    shard: Shard,
    layout: chunks.Layout,
    state: iis.State,
    folder: Folder,
    number: int,
    round_: int,
) -> Array | None:
    if state.status == iis.RUNNING:
        (folder / "states").write_arrays(f"{number}-{round_ + 1}", state._asdict())
        return None
    category, _, outcomes = next(lesson.deciders(shard))
    weights = (layout.observed[0], layout.observed[1], state.best)
    classifier = Classifier(category, outcomes, layout.terms, weights)
    folder.write_arrays(f"classifiers-{number}", Classifiers.of([classifier])._asdict())
    return np.array([[category, state.passes, state.status == iis.STOPPED_SHORT]], np.int32)
