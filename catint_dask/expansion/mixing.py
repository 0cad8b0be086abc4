"""Eq. 3.13: `FE = lambda * L + (1 - lambda) * (alpha * H + (1 - alpha) * F)`."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.expansion.labels import path_labels
from catint_dask.matrices import matrix, reciprocal, scale_rows, unit_rows


def mix(
    text: csr_array,
    labels: csr_array,
    hypernyms: csr_array,
    lambda_: float,
    alpha: float,
    norm: int,
) -> csr_array:
    """Combine F, L and H row by row. A part that is empty gives its share to the others."""
    parts = (text, labels, hypernyms)
    wanted = np.array([(1 - lambda_) * (1 - alpha), lambda_, (1 - lambda_) * alpha], np.float32)
    present = np.stack([np.diff(part.indptr) > 0 for part in parts])
    shares = wanted[:, None] * present
    shares *= reciprocal(shares.sum(axis=0))
    total = scale_rows(text, shares[0])
    for part, share in zip(parts[1:], shares[1:], strict=True):
        if share.any():
            total = total + scale_rows(part, share)
    return total if norm == 1 else unit_rows(total, norm)


@dataclass(frozen=True)
class Expansion:
    """What a catalog's categories add to their documents. The tables are categories x terms."""

    parent: Array
    labels: csr_array
    hypernyms: csr_array
    norm: int

    def expand(
        self, text: csr_array, membership: csr_array, lambda_: float, alpha: float
    ) -> csr_array:
        """A document in several categories takes the mean of their `L` and of their `H`."""
        hypernyms = unit_rows(membership @ self.hypernyms, self.norm)
        return mix(text, self.path_labels(membership), hypernyms, lambda_, alpha, self.norm)

    def path_labels(self, membership: csr_array) -> csr_array:
        used, columns = np.unique(membership.indices, return_inverse=True)
        among_used = matrix(membership.indptr, columns, membership.data, len(used))
        labels = path_labels(self.parent, self.labels, used, self.norm)
        return unit_rows(among_used @ labels, self.norm)
