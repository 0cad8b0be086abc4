"""The pass kernel: score, normalise, and accumulate the model's expectations.

    exclusive outcomes   p(c | x) = exp(s_c) / z,           z = sum over c of exp(s_c)
    yes/no outcomes      p(c | x) = exp(s_c) / (1 + exp(s_c)),  z = product of the denominators

with `s_c = sum over t of x_t * w[t, c]`. The log likelihood is `w . observed - sum of log z`,
so a pass needs no labels.
"""

import math

import numpy as np
from numba.extending import register_jitable

from catint_dask.arrays import Array, kernel
from catint_dask.matrices import Rows
from catint_dask.maxent.simd import add_scaled, exp_negative


@register_jitable(forceinline=True, _nrt=False)
def add_term(
    scores: Array, start: int, stop: int, slots: Array, weights: Array, value: float
) -> None:
    """Add one term's weights, which lie at `start:stop`, to the outcomes' scores."""
    if stop - start == len(scores):
        add_scaled(scores, 0, weights, start, len(scores), value)
    else:
        for at in range(np.uint32(start), np.uint32(stop)):
            scores[np.uint32(slots[at])] += value * weights[at]


@kernel
def normalise(scores: Array, exclusive: bool) -> float:
    """Turn scores into probabilities in place, and return log z."""
    if not exclusive:
        log_z = 0.0
        for outcome in range(len(scores)):
            score = np.float64(scores[outcome])
            odds = math.exp(-abs(score))
            log_z += max(score, 0.0) + math.log1p(odds)
            scores[outcome] = (1 if score > 0 else odds) / (1 + odds)
        return log_z
    top = scores[0]
    for outcome in range(len(scores)):
        top = scores[outcome] if scores[outcome] > top else top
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
    outcomes = np.int64(term_offsets[1])  # the constant's row is full
    scores = np.empty(outcomes, np.float32)
    for at in range(len(expected)):
        expected[at] = 0
    log_z = 0.0
    for row in range(len(offsets) - 1):
        first, last = np.uint32(offsets[row]), np.uint32(offsets[row + 1])
        for outcome in range(outcomes):
            scores[outcome] = 0
        for entry in range(first, last):
            term = np.uint32(terms[entry])
            add_term(
                scores, term_offsets[term], term_offsets[term + 1], slots, weights, values[entry]
            )
        log_z += normalise(scores, exclusive)
        for entry in range(first, last):
            term, value = np.uint32(terms[entry]), values[entry]
            start, stop = term_offsets[term], term_offsets[term + 1]
            if stop - start == outcomes:
                add_scaled(expected, start, scores, 0, outcomes, value)
            else:
                for at in range(np.uint32(start), np.uint32(stop)):
                    expected[at] += value * scores[np.uint32(slots[at])]
    return log_z
