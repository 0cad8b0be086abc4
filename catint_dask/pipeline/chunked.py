"""The graph that fits one large category.

In each pass every chunk of rows gets the weights from the slices, and sends each slice its part of
the expectations. So no worker takes in all the chunks' sums, or holds all the solver's state.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from catint_dask.arrays import Array, offsets_of
from catint_dask.maxent import chunks, iis
from catint_dask.maxent.chunks import Chunk, Expected, Slice
from catint_dask.maxent.classifiers import Classifier, Classifiers
from catint_dask.maxent.plan import Shard
from catint_dask.maxent.problem import Problem
from catint_dask.pipeline.lesson import Lesson
from catint_dask.pipeline.tasks import Call, task
from catint_dask.storage import Folder

# The solver's state is saved after this many passes, so a lost worker replays no more.
_PASSES_PER_ROUND = 20
_MOST_SLICES = 8  # as each pair of a chunk and a slice costs a task in each pass


def chunked_round(lesson: Lesson, shard: Shard, folder: Folder, number: int, round_: int) -> Call:
    """Some passes over a large category. Those after the fit has ended do no work."""
    count = min(shard.chunks, _MOST_SLICES)
    pieces, slices = _lay_out(lesson, shard, count)
    homes = [folder / f"states/{number}-{at}" for at in range(count)]
    states = [task(_resume, *each, round_) for each in zip(slices, homes, strict=True)]
    for _ in range(min(_PASSES_PER_ROUND, lesson.settings.max_passes - round_ * _PASSES_PER_ROUND)):
        states = _pass(lesson, pieces, slices, states)
    ends = [task(_end_slice, *each, round_) for each in zip(slices, states, homes, strict=True)]
    return task(_end_round, lesson, shard, ends, folder, number)


def _lay_out(lesson: Lesson, shard: Shard, count: int) -> tuple[list[Call], list[Call]]:
    """The chunks, and `count` slices."""
    bounds = np.linspace(shard.start, shard.stop, shard.chunks + 1).astype(int).tolist()
    problems = [task(_load_chunk, lesson, shard, count, *span) for span in pairwise(bounds)]
    slices = []
    for at in range(count):
        observed = [task(chunks.observed_in, problem, count, at) for problem in problems]
        slices.append(task(chunks.slice_of, observed, lesson.exclusive, at))
    pieces = [
        task(chunks.chunk_of, problem, [task(chunks.share_in, each, at) for each in slices])
        for at, problem in enumerate(problems)
    ]
    return pieces, slices


def _pass(lesson: Lesson, pieces: list[Call], slices: list[Call], states: list[Call]) -> list[Call]:
    weights = [task(_trial, state) for state in states]
    passes = [task(iis_pass, piece, weights, lesson.exclusive) for piece in pieces]
    sums = [
        task(_iis_sum, slice_, [task(_iis_part, each, at) for each in passes])
        for at, slice_ in enumerate(slices)
    ]
    own = list(zip(slices, states, sums, strict=True))
    surveys = [task(_iis_survey, *each, lesson.rule) for each in own]
    return [task(_iis_step, *each, surveys, lesson.rule) for each in own]


def _load_chunk(lesson: Lesson, shard: Shard, slices: int, start: int, stop: int) -> Problem:
    problem = lesson.gatherer(start, stop).problem(*next(lesson.deciders(shard)))
    return chunks.by_slice(problem, slices)


def _resume(slice_: Slice, home: Folder, round_: int) -> iis.State:
    if round_:
        return iis.State(**home.read_arrays(str(round_)))
    return iis.State.start(len(slice_.sums))


def _trial(state: iis.State) -> Array | None:
    return state.trial.copy() if state.status == iis.RUNNING else None


def iis_pass(chunk: Chunk, weights: list[Any], exclusive: bool) -> list[Expected] | None:
    return None if weights[0] is None else chunks.expect_chunk(chunk, weights, exclusive)


def _iis_part(passed: list[Expected] | None, at: int) -> Expected | None:
    return passed[at] if passed else None


def _iis_sum(slice_: Slice, parts: list[Any]) -> Expected | None:
    return chunks.expect_slice(slice_, parts) if parts[0] else None


def _iis_survey(
    slice_: Slice, state: iis.State, summed: Expected | None, rule: iis.Rule
) -> Array | None:
    return iis.survey(state, _target(slice_, rule), summed[0]) if summed else None


def _iis_step(
    slice_: Slice, state: iis.State, summed: Expected | None, surveys: list[Any], rule: iis.Rule
) -> iis.State:
    if not summed:
        return state
    (expected, log_z), surveyed = summed, np.sum(surveys, axis=0)
    return iis.advanced(state, _target(slice_, rule), expected, surveyed, log_z, rule)


def _target(slice_: Slice, rule: iis.Rule) -> iis.Target:
    return iis.Target.of(slice_.observed[2], slice_.sums, slice_.outcomes, rule)


def _end_slice(slice_: Slice, state: iis.State, home: Folder, round_: int) -> Any:
    """Its terms, their rows' lengths, slots and weights, and how the fit ended, if it has."""
    if state.status == iis.RUNNING:
        return home.write_arrays(str(round_ + 1), state._asdict())
    offsets, slots, _ = slice_.observed
    ending = state.passes, state.status == iis.STOPPED_SHORT
    return slice_.terms, np.diff(offsets), slots, state.best, ending


def _end_round(
    lesson: Lesson, shard: Shard, ends: list[Any], folder: Folder, number: int
) -> Array | None:
    if ends[0] is None:
        return None
    *columns, endings = zip(*ends, strict=True)
    terms, lengths, slots, weights = map(np.concatenate, columns)
    category, _, outcomes = next(lesson.deciders(shard))
    rows = offsets_of(lengths).astype(np.int32), slots, weights
    classifiers = Classifiers.of([Classifier(category, outcomes, terms, rows)])
    folder.write_arrays(f"classifiers-{number}", classifiers._asdict())
    return np.array([[category, *endings[0]]], np.int32)
