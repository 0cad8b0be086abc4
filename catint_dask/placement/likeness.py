"""Whether equal ids mean equal documents, or only that both catalogs number their rows."""

import numpy as np
import pyarrow as pa

from catint_dask.placement.search import Index, cosines
from catint_dask.text.grams import grams_of

_LEAST_COSINE = 0.15
_FEW_PAIRS = 0.4  # a few pairs cannot show what is mere boilerplate, so they must be more alike
_MARGIN = 2


def share_alike(source_texts: pa.Array, destination_texts: pa.Array) -> float:
    """The share of pairs that are far more alike than the same texts paired one place off.

    Give the pairs in the destination's order. Two catalogs that are sorted alike and numbered
    then fail, though their rows are more alike than those of a random shuffle.
    """
    count = len(source_texts)
    rows = Index.of_counts(grams_of(pa.concat_arrays([source_texts, destination_texts]))).rows
    partners = np.arange(count, dtype=np.int32)[:, None] + np.array([0, -1, 1], np.int32)
    likeness = cosines(rows[:count], rows[count:], partners)
    bar = np.maximum(_LEAST_COSINE + _FEW_PAIRS / count, _MARGIN * likeness[:, 1:].mean(axis=1))
    return float(np.mean(likeness[:, 0] >= np.minimum(bar, 0.999)))
