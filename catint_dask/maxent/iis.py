"""Improved Iterative Scaling with a Gaussian prior, plain or accelerated.

It maximises `w . observed - sum of log z - w . w / (2 * variance)`. A plain step moves each
weight by the `delta` that solves

    observed = expected * exp(delta * f#) + (w + delta) / variance

With f# the largest feature sum among the term's documents, no step can lower the objective.
Accelerated IIS reaches the same optimum by limited-memory quasi-Newton steps under a line search.
They start from IIS's own curvature, `expected * f# + 1 / variance`, plus a constant. Without that
damping, rare terms take huge first steps that the prior then spends many passes undoing.

The solver never sees the documents: `advanced` takes one pass's sums and leaves the next weights
to try. So those sums may come from one array or from many workers.
"""

import math
from typing import NamedTuple

import numpy as np

from catint_dask.arrays import Array, kernel
from catint_dask.matrices import Rows
from catint_dask.maxent.passes import expect

_MEMORY = 3
_DAMPING = 5000  # over variance x outcomes
_FIRST_STRETCH = 12  # IIS's bound is about this much too cautious

# Rows of `State.vectors`. The steps and the changes of gradient follow, in a ring each.
_TRIAL, _BEST, _GRADIENT, _STEPS = range(4)
_CHANGES = _STEPS + _MEMORY
# Places in `State.numbers`. Each remembered pair's curvature follows, then room to work in.
_PASSES, _VALUE, _SLOPE, _PAIRS, _STATUS, _CURVATURES = range(6)
_SHARES = _CURVATURES + _MEMORY

RUNNING, CONVERGED, STOPPED_SHORT = range(3)


class Rule(NamedTuple):
    variance: float
    accelerated: bool
    max_passes: int
    tolerance: float


class State(NamedTuple):
    vectors: Array
    numbers: Array

    @classmethod
    def start(cls, size: int) -> "State":
        vectors = np.empty((_CHANGES + _MEMORY, size), np.float32)
        vectors[:_STEPS] = 0
        return cls(vectors, np.zeros(_SHARES + _MEMORY))

    @property
    def trial(self) -> Array:
        """The weights for the next pass."""
        return np.asarray(self.vectors[_TRIAL])

    @property
    def best(self) -> Array:
        return np.asarray(self.vectors[_BEST])

    @property
    def value(self) -> float:
        """The penalised log likelihood of the best weights."""
        return float(self.numbers[_VALUE])

    @property
    def passes(self) -> int:
        return int(self.numbers[_PASSES])

    @property
    def status(self) -> int:
        return int(self.numbers[_STATUS])


def solve(rows: Rows, observed: Rows, sums: Array, exclusive: bool, rule: Rule) -> State:
    """Fit a problem that is held whole."""
    state = State.start(len(sums))
    model, expected = (observed[0], observed[1], state.trial), np.empty_like(sums)
    constants = _constants(rule, observed)
    while state.numbers[_STATUS] == RUNNING:
        log_z = expect(rows, model, exclusive, expected)
        _advance(state.vectors, state.numbers, observed[2], sums, expected, log_z, *constants)
    return state


def advanced(
    state: State, observed: Rows, sums: Array, expected: Array, log_z: float, rule: Rule
) -> State:
    """The state after a pass over its trial weights. `expected` is used up."""
    state = State(state.vectors.copy(), state.numbers.copy())
    _advance(
        state.vectors,
        state.numbers,
        observed[2],
        sums,
        expected,
        log_z,
        *_constants(rule, observed),
    )
    return state


def _constants(rule: Rule, observed: Rows) -> tuple[float, float, bool, int, float]:
    outcomes = int(observed[0][1])  # the constant's row is full
    return _DAMPING / (rule.variance * outcomes), *rule


@kernel
def _dot(left: Array, right: Array) -> float:
    total = np.float32(0)
    for at in range(len(left)):
        total += left[at] * right[at]
    return float(total)


@kernel
def _add(target: Array, source: Array, factor: float) -> None:
    scale = np.float32(factor)
    for at in range(len(target)):
        target[at] += scale * source[at]


@kernel
def _advance(
    vectors: Array,
    numbers: Array,
    observed: Array,
    sums: Array,
    expected: Array,
    log_z: float,
    damping: float,
    variance: float,
    accelerated: bool,
    max_passes: int,
    tolerance: float,
) -> None:
    """Take in the pass over the trial weights, and set the next trial. `expected` is used up."""
    trial, best, gradient = vectors[_TRIAL], vectors[_BEST], vectors[_GRADIENT]
    size, precision = len(trial), np.float32(1 / variance)
    value = -log_z
    for at in range(size):
        weight = np.float64(trial[at])
        value += weight * (observed[at] - 0.5 * weight / variance)
    numbers[_PASSES] += 1
    is_first, gain, slope = numbers[_PASSES] == 1, value - numbers[_VALUE], numbers[_SLOPE]
    if numbers[_PASSES] >= max_passes:
        numbers[_STATUS] = STOPPED_SHORT

    if accelerated and not is_first and gain <= 1e-4 * slope:
        if slope <= max(tolerance, 1e-7) * abs(numbers[_VALUE]):
            numbers[_STATUS] = CONVERGED
        # Back off to the top of the parabola through what is known.
        shrink = np.float32(max(0.1, 0.5 * slope / (slope - gain)) if gain < slope else 0.1)
        for at in range(size):
            trial[at] = best[at] + shrink * (trial[at] - best[at])
        numbers[_SLOPE] *= shrink
        return

    pairs = int(numbers[_PAIRS])
    step, change = vectors[_STEPS + pairs % _MEMORY], vectors[_CHANGES + pairs % _MEMORY]
    for at in range(size):
        step[at] = trial[at] - best[at]
        best[at] = trial[at]
    for at in range(size):
        change[at] = gradient[at]
        gradient[at] = observed[at] - expected[at] - precision * best[at]
        change[at] -= gradient[at]
    numbers[_VALUE] = value
    # The first step's length is a guess, so its gain does not say that the top is near.
    if (pairs > 0 or not accelerated) and not is_first and abs(gain) <= tolerance * abs(value):
        numbers[_STATUS] = CONVERGED
    if numbers[_STATUS] != RUNNING:
        return

    if not accelerated:
        for at in range(size):
            wanted = observed[at] - precision * best[at]
            trial[at] += _scaling_step(wanted, expected[at], sums[at], 1 / variance)
        return

    curvature, floor = _dot(step, change), np.float32(precision + damping)
    if curvature <= 0:
        # With nothing to remember, take IIS's step to first order, from the mean expectation.
        for at in range(size):
            middle = (observed[at] + expected[at]) * np.float32(0.5)
            step[at] = np.float32(_FIRST_STRETCH) * gradient[at] / (middle * sums[at] + floor)
        numbers[_PAIRS], numbers[_SLOPE] = 0, _dot(step, gradient)
        _add(trial, step, 1.0)
        return

    numbers[_CURVATURES + pairs % _MEMORY] = curvature
    numbers[_PAIRS] = pairs + 1
    inverse, spread = expected, np.float32(0)
    for at in range(size):
        inverse[at] = np.float32(1) / (expected[at] * sums[at] + floor)
        spread += change[at] * change[at] * inverse[at]
    direction, scale = trial, np.float32(curvature / spread)
    for at in range(size):
        direction[at] = gradient[at]
    oldest = max(0, pairs + 1 - _MEMORY)
    for pair in range(pairs, oldest - 1, -1):
        slot = pair % _MEMORY
        share = _dot(vectors[_STEPS + slot], direction) / numbers[_CURVATURES + slot]
        numbers[_SHARES + slot] = share
        _add(direction, vectors[_CHANGES + slot], -share)
    for at in range(size):
        direction[at] *= scale * inverse[at]
    for pair in range(oldest, pairs + 1):
        slot = pair % _MEMORY
        share = _dot(vectors[_CHANGES + slot], direction) / numbers[_CURVATURES + slot]
        _add(direction, vectors[_STEPS + slot], numbers[_SHARES + slot] - share)
    numbers[_SLOPE] = _dot(direction, gradient)
    _add(trial, best, 1.0)


@kernel
def _scaling_step(wanted: float, expected: float, total: float, precision: float) -> float:
    """The root of `wanted - expected * exp(delta * total) - delta * precision`.

    The function is concave and falling, so Newton's method closes in from above.
    """
    delta = (wanted - expected) / (expected * total + precision)
    if wanted > expected > 0:
        delta = min(delta, math.log(wanted / expected) / total)
    for _ in range(50):
        grown = expected * math.exp(min(delta * total, 80.0))
        move = (wanted - grown - delta * precision) / (grown * total + precision)
        delta += move
        if abs(move) <= 0.03 * abs(delta):
            break
    return delta
