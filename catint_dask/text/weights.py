"""Term weights, in the one term space that documents, labels and hypernyms share."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.matrices import keep_entries, matrix, unit_rows, with_values
from catint_dask.text.analyzer import Counts


def inverse_frequency(documents_with_term: Array, documents: int) -> Array:
    return np.asarray(np.log((1 + documents) / (1 + documents_with_term)) + 1, np.float32)


@dataclass(frozen=True)
class Space:
    """A term's id is its place among the ascending `hashes`."""

    hashes: Array
    documents_with_term: Array
    documents: int
    weighting: str

    @property
    def norm(self) -> int:
        """Eq. 3.10's rows sum to 1; TF-IDF rows have length 1."""
        return 1 if self.weighting == "frequency" else 2

    def weigh(self, counts: Counts) -> csr_array:
        """Eq. 3.10, or sublinear TF-IDF.

        Unknown terms are dropped only after scaling, so that a text about something else is a
        short vector and does not pass for a good match on its few known words.
        """
        ids, table = self.ids(counts.hashes), counts.matrix
        if self.weighting == "tfidf":
            frequency = np.zeros(len(ids), np.int64)
            frequency[ids >= 0] = self.documents_with_term[ids[ids >= 0]]
            values = np.log(table.data) + 1
            values *= inverse_frequency(frequency, self.documents)[table.indices]
            table = with_values(table, values)
        return self.renumber(unit_rows(table, self.norm), ids)

    def ids(self, hashes: Array) -> Array:
        """The id of each term, or -1."""
        places = np.searchsorted(self.hashes, hashes).astype(np.int32)
        known = places < len(self.hashes)
        known[known] = self.hashes[places[known]] == hashes[known]
        return np.where(known, places, np.int32(-1))

    def renumber(self, table: csr_array, ids: Array) -> csr_array:
        columns = ids[table.indices]
        renumbered = matrix(table.indptr, columns, table.data, len(self.hashes))
        return keep_entries(renumbered, columns >= 0) if (ids < 0).any() else renumbered
