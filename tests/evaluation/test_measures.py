"""The measures, against scikit-learn's and against plain loops."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse, stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from catint_dask.catalog.tree import Tree
from catint_dask.evaluation.measures import Outcome, intervals, measure
from catint_dask.evaluation.splits import held_out, prune
from catint_dask.evaluation.tables import category_table, confusion_table


def tree_of(paths):
    """The tree of these paths (tuples of names) and all their beginnings."""
    nodes = sorted({path[:n] for path in paths for n in range(len(path) + 1)} | {()})
    columns = {
        "parent": [nodes.index(node[:-1]) if node else -1 for node in nodes],
        "end": [i + sum(o[: len(node)] == node for o in nodes) for i, node in enumerate(nodes)],
        "depth": [len(node) for node in nodes],
        "name": [node[-1] if node else "" for node in nodes],
        "path": [" > ".join(node) for node in nodes],
        "documents": [0] * len(nodes),
    }
    blank = [None] * len(nodes)
    table = pa.table([columns.get(name, blank) for name in Tree.SCHEMA.names], schema=Tree.SCHEMA)
    return Tree(table), nodes


def random_case(seed, most=3, size=120):
    random = np.random.default_rng(seed)
    paths = [tuple(random.choice(list("abcd"), random.integers(1, 5))) for _ in range(12)]
    tree, nodes = tree_of(paths)
    scores = random.random((size, len(tree)))
    truth = np.zeros(scores.shape, bool)
    for row in truth:
        row[random.integers(1, len(tree), random.integers(1, most + 1))] = True
    easy = random.random(size)
    scores += truth * easy[:, None]
    scores[:, 0] = -1
    best = np.argsort(-scores)[:, :3]
    filed = np.zeros_like(truth)
    for row, ranked in zip(filed, best, strict=True):
        row[ranked[: random.integers(1, most + 1)]] = True
    confidence = easy.round(1) * 0.98 + 0.005
    matrices = sparse.csr_array(truth), sparse.csr_array(filed)
    return Outcome(tree, *matrices, best, confidence, confidence >= 0.8), nodes, scores


def spread(marks, nodes):
    under = np.array([[node[: len(top)] == top for top in nodes[1:]] for node in nodes])
    return marks @ under


@pytest.mark.parametrize("seed", range(15))
def test_precision_recall_and_f1_agree_with_scikit_learn(seed):
    outcome, nodes, _ = random_case(seed, size=[15, 120][seed % 2])
    truth, filed = (spread(marks.toarray(), nodes) for marks in (outcome.truth, outcome.filed))
    weights = np.random.default_rng(seed).integers(1, 4, len(truth)) * 1.0
    found = measure(outcome, weights)
    for average, labels in [("micro", None), ("macro", np.flatnonzero(truth.any(axis=0)))]:
        expected = metrics.precision_recall_fscore_support(
            truth, filed, average=average, labels=labels, sample_weight=weights, zero_division=0
        )
        own = [found[f"{average}_{name}"] for name in ("precision", "recall", "f1")]
        assert own == pytest.approx(expected[:3])

    shown = np.flatnonzero((truth | filed).any(axis=0))
    expected = metrics.precision_recall_fscore_support(truth, filed, labels=shown, zero_division=0)
    table = category_table(outcome).to_pydict()
    assert table["category"] == [" > ".join(nodes[column + 1]) for column in shown]
    for name, values in zip(["precision", "recall", "f1", "documents"], expected, strict=True):
        assert table[name] == pytest.approx(values)


@pytest.mark.parametrize("seed", range(8))
def test_first_choice_measures_agree_with_scikit_learn(seed):
    outcome, nodes, scores = random_case(seed, most=1)
    true, first, labels = outcome.truth.indices, outcome.best[:, 0], np.arange(len(nodes))
    found = measure(outcome)
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(true, first))
    assert found["auto_accuracy"] == pytest.approx(
        metrics.accuracy_score(true[outcome.auto], first[outcome.auto])
    )
    assert found["top3_accuracy"] == pytest.approx(
        metrics.top_k_accuracy_score(true, scores, k=3, labels=labels)
    )
    paths = (spread(marks.toarray(), nodes) for marks in (outcome.truth, outcome.filed))
    assert found["hierarchical_f1"] == pytest.approx(metrics.f1_score(*paths, average="samples"))

    right = true == first
    observed, promised = calibration_curve(right, outcome.confidence, n_bins=10)
    sizes = np.histogram(outcome.confidence, bins=10, range=(0, 1))[0]
    error = np.average(np.abs(observed - promised), weights=sizes[sizes > 0])
    assert found["calibration_error"] == pytest.approx(error)

    precision, _, cuts = metrics.precision_recall_curve(right, outcome.confidence)
    shares = [(outcome.confidence >= cut).mean() for cut in cuts[precision[:-1] >= 0.9]]
    assert found["hands_free"] == pytest.approx(max(shares, default=0))

    matrix, names = metrics.confusion_matrix(true, first, labels=labels), outcome.tree.paths
    np.fill_diagonal(matrix, 0)
    rows = [tuple(row.values()) for row in confusion_table(outcome).to_pylist()]
    cells = np.argwhere(matrix)
    assert set(rows) == {(names[a].as_py(), names[b].as_py(), matrix[a, b]) for a, b in cells}
    assert rows[0][2] == matrix.max()


def test_any_of_several_right_categories_counts():
    tree, nodes = tree_of([("a", "x"), ("a", "y"), ("b",)])
    assert nodes[2:] == [("a", "x"), ("a", "y"), ("b",)]
    truth = sparse.csr_array(np.array([[0, 0, 1, 0, 1]] * 2, bool))
    filed = sparse.csr_array(np.array([[0, 0, 0, 0, 1], [0, 0, 0, 1, 0]], bool))
    best = np.array([[4, 0, 0], [3, 2, 0]])
    found = measure(Outcome(tree, truth, filed, best, np.array([1.0, 0.0]), np.zeros(2, bool)))
    assert (found["accuracy"], found["top3_accuracy"]) == (0.5, 1)
    assert found["hierarchical_f1"] == (1 + 0.5) / 2
    assert (found["calibration_error"], found["hands_free"]) == (0, 0.5)


def test_intervals_match_scipy_and_narrow_with_more_documents():
    small, large = (random_case(3, size=size)[0] for size in (100, 1600))
    wide, narrow, found = intervals(small), intervals(large), measure(large)
    assert all(low <= found[name] <= high for name, (low, high) in narrow.items())
    assert 3 < np.ptp(wide["micro_f1"]) / np.ptp(narrow["micro_f1"]) < 5.5
    wilson = stats.binomtest(int(large.hits[:, 0].sum()), 1600).proportion_ci(method="wilson")
    assert narrow["accuracy"] == pytest.approx(wilson)
    width = 2 * 1.96 * stats.sem(large.path_f1)
    assert np.ptp(narrow["hierarchical_f1"]) == pytest.approx(width, rel=0.15)


def test_holdout_takes_its_share_and_grows_by_adding():
    ids = pa.array(map(str, range(5000)))
    few, half = held_out(ids, 0.1), held_out(ids, 0.5)
    assert (few.mean(), half.mean()) == pytest.approx((0.1, 0.5), abs=0.02)
    assert half[few].all()
    assert held_out(ids, 1).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_pruned_tree_is_the_tree_of_what_is_left(seed):
    outcome, nodes, _ = random_case(seed, size=1)
    wanted = np.random.default_rng(seed).random(len(nodes)) < seed / 15
    pruned, kept = prune(outcome.tree, wanted, np.zeros(len(nodes), int))
    expected, left = tree_of([nodes[number] for number in np.flatnonzero(wanted)])
    assert pruned.table == expected.table
    assert [nodes[number] for number in kept] == left
