"""A problem too large for one task, as chunks of documents that each see only their own terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, kernel, offsets_of
from catint_dask.matrices import Rows, matrix, rows_of
from catint_dask.maxent.passes import expect
from catint_dask.maxent.problem import Problem, layout_of


class Observed(NamedTuple):
    """What some documents show. The first term is the constant."""

    terms: Array
    largest_sum: Array
    table: csr_array  # terms x outcomes


class Layout(NamedTuple):
    terms: Array
    observed: Rows
    sums: Array


class Chunk(NamedTuple):
    rows: Rows
    term_offsets: Array
    slots: Array


def observed_in(problem: Problem) -> Observed:
    return Observed(problem.terms, problem.largest_sum, matrix(*problem.observed, problem.outcomes))


def merge_observed(pieces: Sequence[Observed]) -> Observed:
    constant = pieces[0].terms[0]
    seen = np.zeros(constant + 1, bool)
    for piece in pieces:
        seen[piece.terms] = True
    terms = np.roll(np.flatnonzero(seen), 1).astype(np.int32)
    largest_sum = np.zeros(len(terms), np.float32)
    total = csr_array((len(terms), pieces[0].table.shape[1]), dtype=np.float64)
    for piece in pieces:
        places = _places(terms, piece.terms)
        largest_sum[places] = np.maximum(largest_sum[places], piece.largest_sum)
        lengths = np.zeros(len(terms), np.int64)
        lengths[places] = np.diff(piece.table.indptr)
        ordered = piece.table[np.argsort(places)]
        total += csr_array((ordered.data, ordered.indices, offsets_of(lengths)), shape=total.shape)
    return Observed(terms, largest_sum, total)


def shared_layout(observed: Observed, exclusive: bool) -> Layout:
    outcomes = observed.table.shape[1]
    return Layout(
        observed.terms,
        *layout_of(rows_of(observed.table), observed.largest_sum, outcomes, exclusive),
    )


def places_of(problem: Problem, layout: Layout) -> Array:
    """Where each weight of the problem's own terms lies among all the weights."""
    starts, offsets = _own_rows(problem, layout)
    shifts = np.repeat(starts - offsets[:-1], np.diff(offsets))
    return np.asarray(shifts + np.arange(offsets[-1], dtype=np.int32))


def chunk_of(problem: Problem, layout: Layout, places: Array) -> Chunk:
    return Chunk(problem.rows, _own_rows(problem, layout)[1], layout.observed[1][places])


def expect_chunk(
    chunk: Chunk, places: Array, weights: Array, exclusive: bool
) -> tuple[Array, float]:
    """The chunk's expectations of its own terms, and its sum of log z."""
    expected = np.empty(len(places), np.float32)
    model = (chunk.term_offsets, chunk.slots, _pick(weights, places))
    return expected, expect(chunk.rows, model, exclusive, expected)


def spread_passes(
    size: int, places: Sequence[Array], passes: Sequence[tuple[Array, float]]
) -> tuple[Array, float]:
    """Sum some chunks' passes over all the weights, in float64."""
    total = np.zeros(size)
    for own, (expected, _) in zip(places, passes, strict=True):
        _add_at(total, own, expected)
    return total.astype(np.float32), sum(log_z for _, log_z in passes)


def sum_passes(passes: Sequence[tuple[Array, float]]) -> tuple[Array, float]:
    total = passes[0][0].astype(np.float64)
    for expected, _ in passes[1:]:
        total += expected
    return total.astype(np.float32), sum(log_z for _, log_z in passes)


# NumPy's `take` and `add.at` first convert their arguments, which takes most of their time.
@kernel
def _pick(values: Array, places: Array) -> Array:
    picked = np.empty(len(places), np.float32)
    for at in range(len(places)):
        picked[at] = values[np.uint32(places[at])]
    return picked


@kernel
def _add_at(total: Array, places: Array, values: Array) -> None:
    for at in range(len(places)):
        total[np.uint32(places[at])] += values[at]


def _places(all_terms: Array, terms: Array) -> Array:
    place = np.empty(all_terms[0] + 1, np.int32)
    place[all_terms] = np.arange(len(all_terms))
    return np.asarray(place[terms])


def _own_rows(problem: Problem, layout: Layout) -> tuple[Array, Array]:
    rows, offsets = _places(layout.terms, problem.terms), layout.observed[0]
    return offsets[rows], offsets_of(offsets[rows + 1] - offsets[rows]).astype(np.int32)
