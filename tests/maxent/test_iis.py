"""The solver against SciPy, on an objective that is written out again here with dense arrays."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp, softmax

from catint_dask.maxent import chunks, iis
from catint_dask.maxent.passes import expect, normalise
from catint_dask.maxent.problem import CONSTANT, Examples, Gatherer, lay_out

VARIANCE = 5.0


class Case:
    def __init__(self, seed, exclusive, outcomes):
        random = np.random.default_rng(seed)
        self.exclusive = exclusive
        label = np.sort(np.r_[np.arange(outcomes), random.integers(outcomes, size=60)])
        x = random.random((len(label), 40)) * (random.random((len(label), 40)) < 0.08)
        x[np.arange(len(label)), label] += 0.4
        category = (label + 1).astype(np.int32)
        offsets = np.arange(len(label) + 1, dtype=np.int32)
        self.examples = examples = Examples(
            csr_array(x.astype(np.float32)), category, offsets, category, label >= 0
        )
        children = np.arange(1, outcomes + 1, dtype=np.int32)
        self.problem = Gatherer(examples, exclusive).problem(0, outcomes + 1, children)
        self.observed, self.sums = lay_out(
            self.problem.observed, self.problem.largest_sum, outcomes
        )
        self.x = np.column_stack([x, np.full(len(x), CONSTANT)])[:, self.problem.terms]
        self.y = np.eye(outcomes)[label]
        term_offsets, slots, _ = self.observed
        self.places = np.repeat(np.arange(self.x.shape[1]), np.diff(term_offsets)), slots

    def objective(self, weights):
        weights = weights.astype(np.float64)
        table = np.zeros((self.x.shape[1], self.y.shape[1]))
        table[self.places] = weights
        scores = self.x @ table
        log_z = logsumexp(scores, axis=1) if self.exclusive else np.logaddexp(0, scores)
        chance = softmax(scores, axis=1) if self.exclusive else expit(scores)
        value = (scores * self.y).sum() - log_z.sum() - weights @ weights / (2 * VARIANCE)
        return value, (self.x.T @ (self.y - chance))[self.places] - weights / VARIANCE

    def solve(self, accelerated, passes):
        rule = iis.Rule(VARIANCE, accelerated, passes, 0.0)
        return iis.solve(self.problem.rows, self.observed, self.sums, self.exclusive, rule)


@pytest.fixture(params=[(0, True, 2), (1, True, 7), (2, True, 23), (3, False, 1), (4, False, 13)])
def case(request):
    return Case(*request.param)


def test_a_pass_gives_the_objective_and_its_gradient(case):
    weights = np.random.default_rng(0).normal(size=len(case.sums)).astype(np.float32)
    expected = np.empty_like(weights)
    log_z = expect(case.problem.rows, (*case.observed[:2], weights), case.exclusive, expected)
    value, gradient = case.objective(weights)
    observed = case.observed[2]
    assert weights @ (observed - weights / (2 * VARIANCE)) - log_z == pytest.approx(value, rel=1e-5)
    assert observed - expected - weights / VARIANCE == pytest.approx(gradient, abs=1e-4)


def test_plain_iis_never_lowers_the_penalised_likelihood(case):
    state, expected, values = iis.State.start(len(case.sums)), np.empty_like(case.sums), []
    rule = iis.Rule(VARIANCE, False, 99, 0.0)
    target = iis.Target.of(case.observed[2], case.sums, case.y.shape[1], rule)
    for _ in range(15):
        values.append(case.objective(state.trial)[0])  # every step tried, not only those kept
        log_z = expect(
            case.problem.rows, (*case.observed[:2], state.trial), case.exclusive, expected
        )
        state = iis.advanced(
            state, target, expected, iis.survey(state, target, expected), log_z, rule
        )
    assert (np.diff(values) > 0).all()


@pytest.mark.parametrize("accelerated", [False, True])
def test_iis_reaches_the_optimum_that_scipy_finds(case, accelerated):
    def loss(weights):
        value, gradient = case.objective(weights)
        return -value, -gradient

    best = minimize(loss, np.zeros(len(case.sums)), jac=True, method="L-BFGS-B", tol=1e-13)
    state = case.solve(accelerated, 5000)
    assert case.objective(state.best)[0] == pytest.approx(-best.fun, rel=2e-5)
    assert state.best == pytest.approx(best.x, abs=0.05)


@pytest.mark.parametrize("slices", [1, 3, 50])
def test_chunks_against_slices_take_the_steps_of_the_whole(case, slices):
    """With 50 slices, some have no terms."""
    outcomes, rule = case.y.shape[1], iis.Rule(VARIANCE, True, 8, 0.0)
    problems = []
    for rows in np.array_split(np.arange(len(case.y)), 3):
        examples = replace(case.examples, shown=np.isin(np.arange(len(case.y)), rows))
        children = np.arange(1, outcomes + 1, dtype=np.int32)
        problem = Gatherer(examples, case.exclusive).problem(0, outcomes + 1, children)
        problems.append(chunks.by_slice(problem, slices))
    cut = [
        chunks.slice_of([chunks.observed_in(p, slices, n) for p in problems], case.exclusive, n)
        for n in range(slices)
    ]
    pieces = [
        chunks.chunk_of(problem, [chunks.share_in(each, n) for each in cut])
        for n, problem in enumerate(problems)
    ]
    targets = [iis.Target.of(each.observed[2], each.sums, outcomes, rule) for each in cut]
    states = [iis.State.start(len(each.sums)) for each in cut]
    while states[0].status == iis.RUNNING:
        trials = [state.trial for state in states]
        passes = [chunks.expect_chunk(piece, trials, case.exclusive) for piece in pieces]
        sums = [chunks.expect_slice(each, [p[n] for p in passes]) for n, each in enumerate(cut)]
        own = [(states[n], targets[n], sums[n][0]) for n in range(slices)]
        surveyed = sum(iis.survey(*each) for each in own)
        states = [iis.advanced(*each, surveyed, sums[0][1], rule) for each in own]

    whole = case.solve(True, 8)
    terms = np.concatenate([np.repeat(each.terms, np.diff(each.observed[0])) for each in cut])
    found = np.concatenate([state.best for state in states])[np.argsort(terms, kind="stable")]
    order = np.argsort(case.problem.terms[case.places[0]], kind="stable")
    assert found == pytest.approx(whole.best[order], abs=2e-3)
    assert states[-1].value == pytest.approx(whole.value, rel=1e-4)


def test_acceleration_gets_further_in_the_same_passes(case):
    assert case.solve(True, 15).value > case.solve(False, 15).value


def test_a_fit_that_runs_out_of_passes_says_so(case):
    state = case.solve(True, 3)
    assert (state.status, state.passes) == (iis.STOPPED_SHORT, 3)


def test_the_softmax_is_right_over_the_whole_range():
    scores = np.linspace(-300, 40, 5000).astype(np.float32)
    chances = scores.copy()
    assert normalise(chances, True) == pytest.approx(logsumexp(scores), rel=1e-6)
    assert chances == pytest.approx(softmax(scores.astype(float)), rel=1e-4, abs=1e-9)
