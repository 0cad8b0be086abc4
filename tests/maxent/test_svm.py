"""The SVM baseline."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC

from catint_dask.errors import CatintError
from catint_dask.maxent.svm import MAX_DOCUMENTS, fit_svm


def problem(seed, size=300):
    random = np.random.default_rng(seed)
    child = random.integers(4, size=size)
    counts = random.poisson(0.05 + 0.25 * (np.arange(120) % 5 == child[:, None]))
    counts[:, 0], counts[:, 7] = 1, 0
    rows = sparse.csr_array(counts / counts.sum(axis=1, keepdims=True), dtype=np.float32)
    return rows, sparse.csr_array(child[:, None] == np.arange(4))


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_svm_whose_bias_is_free(seed):
    rows, positives = problem(seed)
    weights, bias, converged = fit_svm(rows, positives)
    dense = rows.toarray()
    for child in range(4):
        exact = SVC(kernel="linear", C=1 / np.square(dense).sum(axis=1).mean())
        expected = exact.fit(dense, positives.toarray()[:, child]).decision_function(dense)
        assert (dense @ weights + bias)[:, child] == pytest.approx(expected, abs=0.08)
    assert converged
    assert weights[[7]].nnz == 0


def test_fits_in_threads_repeat_exactly():
    rows, positives = problem(0, size=2000)
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda _: fit_svm(rows, positives)[0].toarray(), range(4)))
    assert all((fit == fits[0]).all() for fit in fits)


def test_children_with_every_document_or_none_and_rows_with_no_terms():
    positives = sparse.csr_array([[1, 0, 1], [1, 0, 1], [1, 0, 0]])
    assert fit_svm(sparse.csr_array(np.eye(3)), positives)[1][:2].tolist() == [1, -1]
    weights, bias, _ = fit_svm(sparse.csr_array((3, 5)), positives)
    assert (weights.shape, weights.nnz, bias.tolist()) == ((5, 3), 0, [1, -1, 1])


def test_the_size_limit():
    too_many = sparse.csr_array((MAX_DOCUMENTS + 1, 2))
    with pytest.raises(CatintError, match="up to 200,000 documents"):
        fit_svm(too_many, too_many)
