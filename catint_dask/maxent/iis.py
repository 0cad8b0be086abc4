"""Improved Iterative Scaling with a Gaussian prior, plain or accelerated.

It maximises `w . observed - sum of log z - w . w / (2 * variance)`. A plain step moves each
weight by the `delta` that solves

    observed = expected * exp(delta * f#) + (w + delta) / variance

With f# the largest feature sum among the term's documents, no step can lower the objective.
Accelerated IIS reaches the same optimum by limited-memory quasi-Newton steps under a line search.
They start from IIS's own curvature, `expected * f# + 1 / variance`, plus a constant. Without that
damping, rare terms take huge first steps that the prior then spends many passes undoing.

The solver never sees the documents, and need not see all the weights. `survey` boils a pass over
some of them down to a few sums, and `advanced` moves them on, given those sums over them all. So
the weights may be one array, or slices on many workers.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from catint_dask.arrays import Array, inlined, kernel
from catint_dask.matrices import Rows
from catint_dask.maxent.passes import expect

_MEMORY = 3  # the newest pair and two before it, which the loops name one by one
_DAMPING = 5000  # over variance x outcomes
_FIRST_STRETCH = 12  # IIS's bound is about this much too cautious

# Rows of `State.vectors`. The steps and the changes of gradient follow, in a ring each.
_TRIAL, _BEST, _GRADIENT, _STEPS = range(4)
_CHANGES = _STEPS + _MEMORY
# Places in `State.numbers`.
_PASSES, _VALUE, _SLOPE, _PAIRS, _STATUS = range(5)
# A survey's columns are the gradient, then each pair's change from the newest back. Its rows are
# their products with each pair's step, then with each other over IIS's curvature. The last row
# has the objective without log z, and the slope of a first step.
_BY_STEP, _BY_GRADIENT, _BY_CHANGE, _LAST = 0, _MEMORY, _MEMORY + 1, 2 * _MEMORY + 1

_Four = tuple[np.float32, np.float32, np.float32, np.float32]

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
        return cls(np.zeros((_CHANGES + _MEMORY, size), np.float32), np.zeros(_STATUS + 1))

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


class Target(NamedTuple):
    """What is fixed about some weights."""

    observed: Array
    sums: Array  # f#
    precision: float  # of the prior
    floor: float  # the least curvature

    @classmethod
    def of(cls, observed: Array, sums: Array, outcomes: int, rule: Rule) -> "Target":
        return cls(observed, sums, 1 / rule.variance, (1 + _DAMPING / outcomes) / rule.variance)


def solve(rows: Rows, observed: Rows, sums: Array, exclusive: bool, rule: Rule) -> State:
    """Fit a problem that is held whole."""
    state = State.start(len(sums))
    model, expected = (observed[0], observed[1], state.trial), np.empty_like(sums)
    outcomes = int(observed[0][1])  # the constant's row is full
    given = _plain(state, Target.of(observed[2], sums, outcomes, rule), expected)
    while state.numbers[_STATUS] == RUNNING:
        log_z = expect(rows, model, exclusive, expected)
        _advance(_survey(*given), log_z, *rule[1:], *given)
    return state


def survey(state: State, target: Target, expected: Array) -> Array:
    """What a pass over the trial weights showed. The surveys of several slices add up."""
    return _survey(*_plain(state, target, expected))


def advanced(
    state: State, target: Target, expected: Array, surveyed: Array, log_z: float, rule: Rule
) -> State:
    """The state after that pass. `surveyed` is summed over all the weights."""
    state = State(state.vectors.copy(), state.numbers.copy())
    _advance(surveyed, log_z, *rule[1:], *_plain(state, target, expected))
    return state


def _plain(state: State, target: Target, expected: Array) -> tuple[Any, ...]:
    """Numba is slow to take named tuples in."""
    return (*state, *target, expected)


@inlined
def _plus(totals: _Four, factor: np.float32, values: _Four) -> _Four:
    return (
        totals[0] + factor * values[0],
        totals[1] + factor * values[1],
        totals[2] + factor * values[2],
        totals[3] + factor * values[3],
    )


@kernel
def _survey(
    vectors: Array,
    numbers: Array,
    observed: Array,
    sums: Array,
    precision: float,
    floor: float,
    expected: Array,
) -> Array:
    """The trial counts as the newest pair, though `_advance` may yet turn it down."""
    trial, best, earlier = vectors[_TRIAL], vectors[_BEST], vectors[_GRADIENT]
    last, oldest = (int(numbers[_PAIRS]) + 2) % _MEMORY, (int(numbers[_PAIRS]) + 1) % _MEMORY
    step_1, change_1 = vectors[_STEPS + last], vectors[_CHANGES + last]
    step_2, change_2 = vectors[_STEPS + oldest], vectors[_CHANGES + oldest]
    pull, least, zero = np.float32(precision), np.float32(floor), np.float32(0)
    s0 = s1 = s2 = g = y0 = y1 = y2 = (zero, zero, zero, zero)
    value, slope = 0.0, zero
    for at in range(len(trial)):
        gradient = observed[at] - expected[at] - pull * trial[at]
        four = (gradient, earlier[at] - gradient, change_1[at], change_2[at])
        inverse = np.float32(1) / (expected[at] * sums[at] + least)
        s0 = _plus(s0, trial[at] - best[at], four)
        s1, s2 = _plus(s1, step_1[at], four), _plus(s2, step_2[at], four)
        g, y0 = _plus(g, inverse * four[0], four), _plus(y0, inverse * four[1], four)
        y1, y2 = _plus(y1, inverse * four[2], four), _plus(y2, inverse * four[3], four)
    for at in range(len(trial)):
        weight = np.float64(trial[at])
        value += weight * (observed[at] - 0.5 * weight * precision)
        gradient = observed[at] - expected[at] - pull * trial[at]
        slope += gradient * _first_step(gradient, observed[at], expected[at], sums[at], least)
    found = np.empty((_LAST + 1, 4))
    for row, products in enumerate((s0, s1, s2, g, y0, y1, y2, (zero, slope, zero, zero))):
        for column in range(4):
            found[row, column] = products[column]
    found[_LAST, 0] = value
    return found


@inlined
def _first_step(
    gradient: np.float32, observed: float, expected: float, total: float, floor: np.float32
) -> np.float32:
    """IIS's step to first order, from the mean expectation."""
    middle = (observed + expected) * np.float32(0.5)
    return np.float32(_FIRST_STRETCH) * gradient / (middle * total + floor)


@kernel
def _advance(
    surveyed: Array,
    log_z: float,
    accelerated: bool,
    max_passes: int,
    tolerance: float,
    vectors: Array,
    numbers: Array,
    observed: Array,
    sums: Array,
    precision: float,
    floor: float,
    expected: Array,
) -> None:
    """Take in the pass over the trial weights, and set the next trial."""
    trial, best, gradient = vectors[_TRIAL], vectors[_BEST], vectors[_GRADIENT]
    size, pull, least = len(trial), np.float32(precision), np.float32(floor)
    value = surveyed[_LAST, 0] - log_z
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
        gradient[at] = observed[at] - expected[at] - pull * best[at]
        change[at] -= gradient[at]
    numbers[_VALUE] = value
    # The first step's length is a guess, so its gain does not say that the top is near.
    if (pairs > 0 or not accelerated) and not is_first and abs(gain) <= tolerance * abs(value):
        numbers[_STATUS] = CONVERGED
    if numbers[_STATUS] != RUNNING:
        return

    if not accelerated:
        for at in range(size):
            wanted = observed[at] - pull * best[at]
            trial[at] += _scaling_step(wanted, expected[at], sums[at], precision)
    elif surveyed[_BY_STEP, 1] <= 0:  # no curvature to remember
        for at in range(size):
            trial[at] += _first_step(gradient[at], observed[at], expected[at], sums[at], least)
        numbers[_PAIRS], numbers[_SLOPE] = 0, surveyed[_LAST, 1]
    else:
        shares, numbers[_SLOPE] = _quasi_newton(surveyed, min(pairs + 1, _MEMORY))
        numbers[_PAIRS] = pairs + 1
        s0, s1, s2, g, y0, y1, y2 = shares
        last, oldest = (pairs + 2) % _MEMORY, (pairs + 1) % _MEMORY
        step_1, change_1 = vectors[_STEPS + last], vectors[_CHANGES + last]
        step_2, change_2 = vectors[_STEPS + oldest], vectors[_CHANGES + oldest]
        for at in range(size):
            pulled = g * gradient[at] + y0 * change[at] + y1 * change_1[at] + y2 * change_2[at]
            steps = s0 * step[at] + s1 * step_1[at] + s2 * step_2[at]
            trial[at] += pulled / (expected[at] * sums[at] + least) + steps


@kernel
def _quasi_newton(surveyed: Array, pairs: int) -> tuple[Array, float]:
    """The two loops of L-BFGS, on each vector's share of the direction in place of the vector.

    Returns those shares, in the order of the survey's rows, and the slope along the direction.
    """
    shares = np.empty(_LAST, np.float32)
    for row in range(_LAST):
        shares[row] = row == _BY_GRADIENT
    for pair in range(pairs):
        along = 0.0
        for column in range(pair + 1):
            along += shares[_BY_GRADIENT + column] * surveyed[_BY_STEP + pair, column]
        shares[_BY_STEP + pair] = along / surveyed[_BY_STEP + pair, 1 + pair]
        shares[_BY_CHANGE + pair] = -shares[_BY_STEP + pair]
    for row in range(_BY_GRADIENT, _LAST):
        shares[row] *= surveyed[_BY_STEP, 1] / surveyed[_BY_CHANGE, 1]
    for pair in range(pairs - 1, -1, -1):
        along = 0.0
        for row in range(pair + 1, _LAST):
            along += shares[row] * surveyed[row, 1 + pair]
        shares[_BY_STEP + pair] -= along / surveyed[_BY_STEP + pair, 1 + pair]
    slope = 0.0
    for row in range(_LAST):
        slope += shares[row] * surveyed[row, 0]
    return shares, slope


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
