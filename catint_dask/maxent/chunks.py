"""A problem too large for one task: chunks of its documents against slices of its weights.

A slice has the weights of one range of terms. A chunk sees only those of its own terms, and keeps
them slice after slice, so that what it owes each slice is one run of its expectations.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, kernel, offsets_of
from catint_dask.matrices import Rows, matrix, rows_of
from catint_dask.maxent.passes import expect
from catint_dask.maxent.problem import Problem, layout_of

# Expectations, and the sum of log z over the documents that they come from.
Expected = tuple[Array, float]


class Observed(NamedTuple):
    """What a chunk shows of one slice's terms. The constant comes first, whatever the slice."""

    terms: Array
    largest_sum: Array
    table: csr_array  # terms x outcomes


class Slice(NamedTuple):
    terms: Array
    observed: Rows
    sums: Array
    outcomes: int
    # For each chunk: the rows of its terms, and where their weights lie.
    rows: list[Array]
    places: list[Array]


class Share(NamedTuple):
    """The weights that one chunk has in one slice, term by term, in a form quick to send."""

    starts: Array
    lengths: Array
    slots: Array


class Chunk(NamedTuple):
    rows: Rows
    term_offsets: Array
    slots: Array
    places: list[Array]  # in each slice


def by_slice(problem: Problem, slices: int) -> Problem:
    """With the terms numbered slice after slice. Within one they keep their order."""
    order = np.argsort(_slice_of(problem.terms, slices), kind="stable")
    number = np.empty(len(order), np.int32)
    number[order] = np.arange(len(order))
    offsets, terms, values = problem.rows
    return Problem(
        (offsets, number[terms], values),
        problem.terms[order],
        problem.largest_sum[order],
        rows_of(matrix(*problem.observed, problem.outcomes)[order]),
        problem.outcomes,
    )


def observed_in(problem: Problem, slices: int, number: int) -> Observed:
    rows = np.append(0, 1 + np.flatnonzero(_slice_of(problem.terms, slices)[1:] == number))
    table = matrix(*problem.observed, problem.outcomes)[rows]
    return Observed(problem.terms[rows], problem.largest_sum[rows], table)


def slice_of(pieces: Sequence[Observed], exclusive: bool, number: int) -> Slice:
    """From what each chunk shows of it. Only the first slice keeps the constant."""
    terms, largest_sum, table = _merged(pieces)
    outcomes, first = table.shape[1], int(number > 0)
    (offsets, slots, values), sums = layout_of(rows_of(table), largest_sum, outcomes, exclusive)
    start, rows = offsets[first], [own[first:] - first for own in _rows_of(terms, pieces)]
    offsets = offsets[first:] - start
    places = [_places(offsets[own], offsets[own + 1] - offsets[own]) for own in rows]
    observed = offsets, slots[start:], values[start:]
    return Slice(terms[first:], observed, sums[start:], outcomes, rows, places)


def share_in(slice_: Slice, chunk: int) -> Share:
    (offsets, slots, _), rows = slice_.observed, slice_.rows[chunk]
    narrow = slots[slice_.places[chunk]].astype(np.min_scalar_type(slice_.outcomes))
    return Share(offsets[rows], offsets[rows + 1] - offsets[rows], narrow)


def chunk_of(problem: Problem, shares: Sequence[Share]) -> Chunk:
    offsets = offsets_of(np.concatenate([share.lengths for share in shares])).astype(np.int32)
    slots = np.concatenate([share.slots for share in shares], dtype=np.int32)
    places = [_places(share.starts, share.lengths) for share in shares]
    return Chunk(problem.rows, offsets, slots, places)


def expect_chunk(chunk: Chunk, weights: Sequence[Array], exclusive: bool) -> list[Expected]:
    """From each slice's weights, what the chunk has for each slice."""
    edges = offsets_of(np.array([len(places) for places in chunk.places]))
    spans = [slice(*span) for span in pairwise(edges)]
    picked, expected = np.empty(edges[-1], np.float32), np.empty(edges[-1], np.float32)
    for values, places, span in zip(weights, chunk.places, spans, strict=True):
        _pick(values, places, picked[span])
    log_z = expect(chunk.rows, (chunk.term_offsets, chunk.slots, picked), exclusive, expected)
    return [(expected[span], log_z) for span in spans]


def expect_slice(slice_: Slice, passes: Sequence[Expected]) -> Expected:
    """Sum what each chunk has for a slice, in float64."""
    total = np.zeros(len(slice_.sums))
    for places, (expected, _) in zip(slice_.places, passes, strict=True):
        _add_at(total, places, expected)
    return total.astype(np.float32), sum(log_z for _, log_z in passes)


def _slice_of(terms: Array, slices: int) -> Array:
    """The constant is the first term and has the highest id, so it wraps round to slice 0."""
    return np.asarray(terms.astype(np.int64) * slices // max(terms[0], 1) % slices, np.uint8)


def _places(starts: Array, lengths: Array) -> Array:
    """Every place in these runs."""
    offsets = offsets_of(lengths).astype(np.int32)
    return np.asarray(
        np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1], dtype=np.int32)
    )


def _merged(pieces: Sequence[Observed]) -> Observed:
    seen = np.zeros(pieces[0].terms[0] + 1, bool)
    for piece in pieces:
        seen[piece.terms] = True
    terms = np.roll(np.flatnonzero(seen), 1).astype(np.int32)
    largest_sum = np.zeros(len(terms), np.float32)
    total = csr_array((len(terms), pieces[0].table.shape[1]), dtype=np.float64)
    for piece, rows in zip(pieces, _rows_of(terms, pieces), strict=True):
        largest_sum[rows] = np.maximum(largest_sum[rows], piece.largest_sum)
        lengths = np.zeros(len(terms), np.int64)
        lengths[rows] = np.diff(piece.table.indptr)
        ordered = piece.table[np.argsort(rows)]
        total += csr_array((ordered.data, ordered.indices, offsets_of(lengths)), shape=total.shape)
    return Observed(terms, largest_sum, total)


def _rows_of(terms: Array, pieces: Sequence[Observed]) -> list[Array]:
    """Where each piece's terms are among them all."""
    row = np.empty(terms[0] + 1, np.int32)
    row[terms] = np.arange(len(terms))
    return [row[piece.terms] for piece in pieces]


# NumPy's `take` and `add.at` first convert their arguments, which takes most of their time.
@kernel
def _pick(values: Array, places: Array, picked: Array) -> None:
    for at in range(len(places)):
        picked[at] = values[np.uint32(places[at])]


@kernel
def _add_at(total: Array, places: Array, values: Array) -> None:
    for at in range(len(places)):
        total[np.uint32(places[at])] += values[at]
