"""Each category's keywords (eq. 3.11) and the weights of their hypernyms (eq. 3.12)."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from catint_dask.arrays import Array, owners

KEYWORDS = pa.schema({"category": pa.int32(), "term": pa.int32(), "coefficient": pa.float64()})


def correlation(both: Array, in_category: Array, with_term: Array, total: float) -> Array:
    """Eq. 3.11 from TP and the margins; 0 where the term or the category never varies.

        (TP*TN - FN*FP) / sqrt((TP+FN) (FP+TN) (TP+FP) (FN+TN))

    With TP+FN = `in_category` and TP+FP = `with_term`, the numerator is the one below.
    """
    size, spread = in_category.astype(np.float64), with_term.astype(np.float64)
    numerator = both * float(total) - size * spread
    denominator = np.sqrt(size * (total - size) * (spread * (total - spread)))
    zeros = np.zeros_like(numerator)
    return np.asarray(np.divide(numerator, denominator, out=zeros, where=denominator > 0))


def pick_keywords(
    both: sparse.csr_array, in_category: Array, with_term: Array, total: float, count: int
) -> pa.Table:
    """Up to `count` terms for each row of `both` (categories x terms, TP), best first.

    Only a positive coefficient makes a keyword. Of equal terms, the lower id wins.
    """
    lengths = np.diff(both.indptr)
    score = correlation(both.data, np.repeat(in_category, lengths), with_term[both.indices], total)
    rows = np.flatnonzero(lengths)
    starts, lengths = both.indptr[rows], lengths[rows]
    terms = np.zeros((len(rows), count), np.int32)
    coefficients = np.zeros((len(rows), count))
    # A few rounds of taking each row's best cost far less than sorting every row.
    for rank in range(count):
        best = np.maximum.reduceat(score, starts)
        if not (best > 0).any():
            break
        tied = np.flatnonzero(score == np.repeat(best, lengths))
        tie_starts = np.searchsorted(tied, starts)
        lowest = np.minimum.reduceat(both.indices[tied], tie_starts)
        winners = both.indices[tied] == np.repeat(lowest, np.diff(tie_starts, append=len(tied)))
        score[tied[winners]] = -np.inf
        terms[:, rank], coefficients[:, rank] = lowest, best
    found = coefficients > 0
    columns = [rows[np.nonzero(found)[0]], terms[found], coefficients[found]]
    return pa.table(columns, schema=KEYWORDS)


def hypernym_weights(keywords: sparse.csr_array, hypernyms: sparse.csr_array) -> sparse.csr_array:
    """Eq. 3.12: how often each hypernym came up among a category's keywords, over the total.

    `keywords` (categories x words) and `hypernyms` (words x hypernyms) hold ones.
    """
    counts = sparse.csr_array(keywords @ hypernyms, dtype=np.float64)
    counts.sort_indices()
    counts.data /= counts.sum(axis=1)[owners(counts.indptr)]
    return counts
