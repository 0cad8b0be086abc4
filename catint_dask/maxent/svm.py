"""The paper's baseline: a linear SVM for each child of a category, fitted on one worker."""

import threading
import warnings

import numpy as np
from scipy import sparse

from catint_dask.arrays import Array
from catint_dask.errors import CatintError

MAX_DOCUMENTS = 200_000
MAX_WORK = 2_000_000_000  # non-zero values times children: each child's fit reads them all
_MAX_PASSES = 1000
# liblinear penalises the bias like any weight, and SVMlight does not. A constant feature this
# many times a typical row's length makes that penalty slight; a larger one slows the fit.
_BIAS_SCALE = 3.0
# liblinear draws from one random generator per process, so fits at once would not repeat.
_LIBLINEAR = threading.Lock()


def check_svm_size(documents: int, values: int = 0, children: int = 1) -> None:
    """Refuse a category that is past the baseline's limits."""
    if documents > MAX_DOCUMENTS or values * children > MAX_WORK:
        raise CatintError(
            f"The SVM baseline fits each category on one worker, up to {MAX_DOCUMENTS:,} documents "
            f"and {MAX_WORK:,} term values times children. This destination is larger, with "
            f"{documents:,} documents under one category: use --preset eci-me, or one branch of it."
        )


def fit_svm(
    rows: sparse.csr_array, positives: sparse.csr_array
) -> tuple[sparse.csr_array, Array, bool]:
    """Fit each column of `positives` (rows x children) against the other rows.

    Minimises |w|^2 / 2 + C * sum of hinge losses, with SVMlight's default C = 1 / mean(x.x).
    Returns the weights (terms x children), the biases, and whether every fit converged.
    A child accepts `x` where `x @ weights + bias > 0`.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    (count, width), children = rows.shape, positives.shape[1]
    check_svm_size(count, rows.nnz, children)
    terms, columns = np.unique(rows.indices, return_inverse=True)
    values = rows.data.astype(np.float64)
    compact = sparse.csr_array(
        (values, columns.astype(np.int32), rows.indptr.astype(np.int32)), (count, len(terms))
    )
    mean_square = float(np.square(values).sum()) / max(count, 1)
    by_child = sparse.csr_array(positives.T)

    weights = [sparse.csr_array((1, width), dtype=np.float32)] * children
    bias, converged = np.empty(children, np.float32), True
    for child in range(children):
        wanted = by_child[[child]].toarray()[0] > 0
        if not mean_square or wanted.all() or not wanted.any():
            bias[child] = 1 if 2 * wanted.sum() > count else -1
            continue
        svm = LinearSVC(
            C=1 / mean_square,
            loss="hinge",
            dual=True,
            tol=0.01,
            intercept_scaling=_BIAS_SCALE * mean_square**0.5,
            max_iter=_MAX_PASSES,
            random_state=0,
        )
        with _LIBLINEAR, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(compact, wanted)
        used = np.flatnonzero(svm.coef_[0])
        weights[child] = sparse.csr_array(
            (svm.coef_[0, used].astype(np.float32), terms[used], [0, len(used)]), (1, width)
        )
        bias[child] = svm.intercept_[0]
        converged &= bool(svm.n_iter_ < _MAX_PASSES)
    return sparse.csr_array(sparse.vstack(weights).T), bias, converged
