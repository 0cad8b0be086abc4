"""What speaks for filing a document in a category, and the candidates that it puts forward."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array
from catint_dask.matrices import (
    Packed,
    best_slots,
    row_norms,
    row_sums,
    scale_rows,
    with_values,
)

_SHARPNESS = 8
_ABSTAINING = 0.01  # so that a lone, distant neighbour does not cast the whole vote
FIT = ("classifier", "words", "grams", "agreement", "typical", "known")


@dataclass(frozen=True)
class Batch(Packed):
    """Source documents, in the model's term space."""

    text: csr_array
    grams: csr_array  # of the titles
    membership: csr_array  # documents x source categories


@dataclass(frozen=True)
class Nearby(Packed):
    """What a document's neighbours say. Each table is documents x destination categories."""

    word_votes: csr_array  # shares of the nearest documents by words
    word_best: csr_array  # about the cosine of the nearest of those
    gram_votes: csr_array  # the same, by the titles' character 4-grams
    gram_best: csr_array


@dataclass(frozen=True)
class TextEvidence(Nearby):
    """All that a document's own text says."""

    classifier: csr_array
    typical: Array  # how typical each document is of its likeliest category

    def opinion(self) -> csr_array:
        """A rough distribution over categories, before any ranking."""
        return self.classifier * 0.5 + self.word_votes * 0.35 + self.gram_votes * 0.15

    def fit(self, batch: Batch) -> Array:
        """Documents x `FIT`: signs that the destination has documents like these at all."""
        tables = (self.classifier, self.word_best, self.gram_best)
        best = [best_slots(table, 1)[1][:, 0] for table in tables]
        agreement = np.sqrt(row_sums(self.classifier.multiply(self.word_votes)))
        return np.column_stack([*best, agreement, self.typical, row_norms(batch.text, 2)])


def neighbour_tables(cosines: csr_array, filed: csr_array) -> tuple[csr_array, csr_array]:
    """Votes and best cosines, from documents x neighbours and neighbours x categories."""
    squares = np.square(cosines.data)
    votes = with_values(cosines, squares * cosines.data) @ filed
    best = with_values(cosines, np.square(np.square(squares))) @ filed
    votes = scale_rows(votes, 1 / (row_sums(votes) + _ABSTAINING))
    return votes, with_values(best, best.data ** np.float32(1 / _SHARPNESS))
