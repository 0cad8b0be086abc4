"""Destination categories that name what a source category is a kind of, by WordNet."""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from catint_dask.expansion.hypernyms import HypernymGraph
from catint_dask.matrices import best_slots, from_pairs, from_slots, unit_rows, with_values
from catint_dask.placement.names import LabelIndex, LabelPostings
from catint_dask.placement.search import cosines, nearest
from catint_dask.text.analyzer import Analyzer
from catint_dask.text.weights import Space

KINDS = 24
_BUDGET = 2000


def broader_categories(
    names: pa.Array, analyzer: Analyzer, space: Space, index: LabelIndex, postings: LabelPostings
) -> csr_array:
    """Names x destination categories: the share of the category's name that hypernyms cover.

    So `Wine` finds `Alcoholic Beverages`.
    """
    counts, forms = analyzer.count([names])
    graph = HypernymGraph.builtin()
    above, hypernyms = graph.hypernyms(graph.find(forms["word"].combine_chunks()))
    term_of_word = np.searchsorted(counts.hashes, forms["hash"].to_numpy())
    shape = (len(counts.hashes), len(forms))
    words = from_pairs(term_of_word, np.arange(len(forms)), np.ones(len(forms)), shape)
    terms = analyzer.count([hypernyms])[0]
    found = counts.matrix @ (words @ above) @ space.renumber(terms.matrix, space.ids(terms.hashes))
    present = with_values(found, np.ones(found.nnz))
    size = index.name.shape[0]
    near = nearest(unit_rows(present, 2), index.path, postings.path, KINDS, _BUDGET)
    categories = best_slots(near, KINDS)[0]
    return from_slots(categories, cosines(present, index.name.power(2), categories), size)
