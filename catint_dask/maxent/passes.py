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
from catint_dask.maxent.simd import add_to_rows, exp_negative, log_one_plus, sum_rows


class Found(NamedTuple):
    """Room for where one document's rows of weights lie, and its values for them.

    Full rows are listed from the front and sparse ones from the back, so that the loops over
    each kind do not branch.
    """

    starts: Array
    stops: Array
    values: Array


@kernel
def room_for(offsets: Array) -> Found:
    size = 2
    for document in range(len(offsets) - 1):
        size = max(size, 2 + offsets[document + 1] - offsets[document])
    return Found(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.float32))


@inlined
def note_row(
    found: Found, full: int, sparse: int, start: int, stop: int, value: float, outcomes: int
) -> tuple[int, int]:
    """List one more row, unless it is empty. Returns the new ends of the two lists."""
    is_full = stop - start == outcomes
    at = np.uint64(full if is_full else sparse - 1)
    found.starts[at], found.stops[at], found.values[at] = start, stop, value
    return full + is_full, sparse - ((stop > start) & ~is_full)


@inlined
def score(
    found: Found, full: int, sparse: int, slots: Array, weights: Array, scores: Array
) -> None:
    sum_rows(scores, weights, found.starts, found.values, full)
    for row in range(np.uint32(sparse), np.uint32(len(found.starts))):
        value = found.values[row]
        for at in range(np.uint32(found.starts[row]), np.uint32(found.stops[row])):
            scores[np.uint32(slots[at])] += value * weights[at]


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
    found = room_for(offsets)
    for at in range(len(expected)):
        expected[at] = 0
    log_z = 0.0
    for document in range(len(offsets) - 1):
        full, sparse = 0, len(found.starts)
        for entry in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1])):
            term = np.uint32(terms[entry])
            start, stop = term_offsets[term], term_offsets[term + 1]
            full, sparse = note_row(found, full, sparse, start, stop, values[entry], outcomes)
        score(found, full, sparse, slots, weights, scores)
        log_z += normalise(scores, exclusive)
        add_to_rows(scores, expected, found.starts, found.values, full)
        for row in range(np.uint32(sparse), np.uint32(len(found.starts))):
            value = found.values[row]
            for at in range(np.uint32(found.starts[row]), np.uint32(found.stops[row])):
                expected[at] += value * scores[np.uint32(slots[at])]
    return log_z
