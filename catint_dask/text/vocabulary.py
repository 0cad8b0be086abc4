"""A catalog's terms, merged from the written forms that each batch met."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import whole

# Past this many written forms the rarest are dropped, which bounds every table of terms.
MAX_WORDS = 2_000_000


def merge_forms(forms: pa.Table, shares: int = 1) -> pa.Table:
    """Sum the repeats among written forms, as `Analyzer.count` gives them.

    They may be one of so many equal `shares` of all the forms.
    """
    word = whole(forms["word"]).dictionary_encode().indices.to_numpy()
    first = np.flatnonzero(np.diff(np.maximum.accumulate(word), prepend=-1))
    merged = forms.select(["word", "stem", "hash"]).take(first)
    for name in ("occurrences", "documents"):
        sums = np.bincount(word, forms[name].to_numpy(), len(first)).astype(np.int64)
        merged = merged.append_column(name, pa.array(sums))
    if len(merged) > MAX_WORDS // shares:
        order = [("occurrences", "descending"), ("hash", "ascending")]
        merged = merged.take(pc.sort_indices(merged, order)[: MAX_WORDS // shares])
    return merged


def vocabulary_of(forms: pa.Table) -> pa.Table:
    """One row for each term, by ascending `hash`: `stem`, commonest `word`, and `documents`."""
    hashes, term = np.unique(forms["hash"].to_numpy(), return_inverse=True)
    places = np.arange(len(forms))
    # The commonest form, and among equals the first.
    best = np.zeros(len(hashes), np.int64)
    np.maximum.at(best, term, forms["occurrences"].to_numpy() * len(forms) + places[::-1])
    commonest = len(forms) - 1 - best % max(len(forms), 1)
    documents = np.bincount(term, forms["documents"].to_numpy(), len(hashes)).astype(np.int64)
    terms = forms.select(["hash", "stem", "word"]).take(commonest)
    return terms.append_column("documents", pa.array(documents))
