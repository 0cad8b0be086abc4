"""The pass kernel: score, normalise, and accumulate the model's expectations.

    exclusive outcomes   p(c | x) = exp(s_c) / z,           z = sum over c of exp(s_c)
    yes/no outcomes      p(c | x) = exp(s_c) / (1 + exp(s_c)),  z = product of the denominators

with `s_c = sum over t of x_t * w[t, c]`. The log likelihood is `w . observed - sum of log z`,
so a pass needs no labels.
"""

import math
from typing import NamedTuple

import numpy as np

from catint_dask.arrays import Array, inlined, kernel
from catint_dask.matrices import Rows
from catint_dask.simd import (
    RUN,
    add_to_rows,
    exp_negative,
    log_one_plus,
    prefetch,
    sum_rows,
    write_run,
)

# How many term values ahead a pass asks for the memory that it will need.
_AHEAD = 24


class Found(NamedTuple):
    """Room for where one document's weights lie, and its values for them.

    Full rows are listed by their starts. Sparse rows are listed weight by weight, as one loop
    over them all is twice as fast as a loop of unforeseeable length over each.
    """

    starts: Array
    values: Array
    places: Array
    factors: Array


@kernel
def room_for(offsets: Array, weights: int) -> Found:
    """No document may have a term twice."""
    size = 2
    for document in range(len(offsets) - 1):
        size = max(size, 2 + offsets[document + 1] - offsets[document])
    places, factors = np.empty(weights + RUN, np.uint32), np.empty(weights + RUN, np.float32)
    return Found(np.empty(size, np.int32), np.empty(size, np.float32), places, factors)


@inlined
def note_row(
    found: Found, full: int, sparse: int, start: int, stop: int, value: float, outcomes: int
) -> tuple[int, int]:
    """List one more row, which is empty if `stop` is 0. Returns the lengths of the two lists."""
    is_full = stop - start == outcomes
    found.starts[np.uint64(full)], found.values[np.uint64(full)] = start, value
    length, written = max(stop - start, 0) * (1 - is_full), RUN
    write_run(found.places, found.factors, sparse, start, value)
    while written < length:
        write_run(found.places, found.factors, sparse + written, start + written, value)
        written += RUN
    return full + is_full, sparse + length


@inlined
def score(
    found: Found, full: int, sparse: int, slots: Array, weights: Array, scores: Array
) -> None:
    sum_rows(scores, weights, found.starts, found.values, full)
    for listed in range(np.uint32(sparse)):
        at = found.places[listed]
        scores[np.uint32(slots[at])] += found.factors[listed] * weights[at]


@kernel
def normalise(scores: Array, exclusive: bool) -> float:
    """Turn scores into probabilities in place, and return log z."""
    if not exclusive:
        log_z, one = np.float32(0), np.float32(1)
        for outcome in range(len(scores)):
            margin = scores[outcome]
            odds = exp_negative(-abs(margin))
            log_z += max(margin, np.float32(0)) + log_one_plus(odds)
            scores[outcome] = (one if margin > 0 else odds) / (one + odds)
        return float(log_z)
    top = scores[0]
    for outcome in range(len(scores)):
        top = max(top, scores[outcome])
    total = np.float32(0)
    for outcome in range(len(scores)):
        scores[outcome] = exp_negative(scores[outcome] - top)
        total += scores[outcome]
    scale = np.float32(1) / total
    for outcome in range(len(scores)):
        scores[outcome] *= scale
    return float(np.float64(top) + math.log(total))


@kernel
def expect(rows: Rows, model: Rows, exclusive: bool, expected: Array) -> float:
    """Fill `expected`, which is laid out like the model's weights; return the sum of log z."""
    offsets, terms, values = rows
    term_offsets, slots, weights = model
    outcomes = int(term_offsets[1])  # the constant's row is full
    scores = np.empty(outcomes, np.float32)
    found, last = room_for(offsets, len(weights)), len(terms) - 1
    for at in range(len(expected)):
        expected[at] = 0
    log_z = 0.0
    for document in range(len(offsets) - 1):
        full = sparse = 0
        for entry in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1])):
            prefetch(term_offsets, terms[np.uint32(min(entry + 3 * _AHEAD, last))])
            ahead = term_offsets[np.uint32(terms[np.uint32(min(entry + _AHEAD, last))])]
            prefetch(slots, ahead)
            prefetch(weights, ahead)
            prefetch(expected, ahead)
            term = np.uint32(terms[entry])
            start, stop = term_offsets[term], term_offsets[term + 1]
            full, sparse = note_row(found, full, sparse, start, stop, values[entry], outcomes)
        score(found, full, sparse, slots, weights, scores)
        log_z += normalise(scores, exclusive)
        add_to_rows(scores, expected, found.starts, found.values, full)
        for listed in range(np.uint32(sparse)):
            place = found.places[listed]
            expected[place] += found.factors[listed] * scores[np.uint32(slots[place])]
    return log_z
