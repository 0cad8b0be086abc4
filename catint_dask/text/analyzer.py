"""From text to counts of terms: tokens, less stop words, stemmed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from scipy.sparse import csr_array

from catint_dask.arrays import Array, hash_strings, kernel, offsets_of, whole
from catint_dask.matrices import Packed, matrix
from catint_dask.text.languages import guess_language, has_stemmer, regular_forms, stop_words
from catint_dask.text.tokens import strip_accents, tokenise


@dataclass(frozen=True)
class Counts(Packed):
    """Texts x terms. A term is known by the hash of its stem, so batches need not confer."""

    matrix: csr_array
    hashes: Array  # of the columns, ascending


@dataclass(frozen=True)
class Analyzer:
    language: str
    stemmer: str = "snowball"

    def count(
        self, fields: Sequence[pa.Array | pa.ChunkedArray], weights: Sequence[float] = (1.0,)
    ) -> tuple[Counts, pa.Table]:
        """Count the terms of each row, over its fields; a word counts its field's weight.

        The table lists the written forms met: `word`, `stem`, `hash`, `occurrences`, and
        `documents`, which sums over a term's forms to the number of rows that have the term.
        """
        rows = len(fields[0])
        texts = pa.concat_arrays([whole(field).cast(pa.large_string()) for field in fields])
        tokens = tokenise(texts, split_camel_case=self.stemmer != "porter")
        is_kept = pc.invert(pc.is_in(tokens.words, stop_words(self.language)))
        encoded = tokens.words.filter(is_kept).dictionary_encode()
        words, word_of_piece = encoded.dictionary, encoded.indices.to_numpy()
        piece_offsets = offsets_of(is_kept.to_numpy(zero_copy_only=False))[tokens.word_offsets]

        stems = self.stem(words)
        word_hashes = hash_strings(stems)
        hashes, first, term_of_word = np.unique(word_hashes, return_index=True, return_inverse=True)
        run_counts = np.bincount(tokens.runs, minlength=len(piece_offsets) - 1)
        piece_counts = np.repeat(run_counts, np.diff(piece_offsets))
        total = int(piece_counts.sum())
        offsets = np.zeros(rows + 1, np.int64)
        terms, counts = np.empty(total, np.int32), np.empty(total, np.float32)
        _tally(
            tokens.offsets,
            tokens.runs,
            piece_offsets,
            term_of_word[word_of_piece].astype(np.int32),
            np.array(weights, np.float32),
            np.full(len(hashes), -1, np.int64),
            offsets,
            terms,
            counts,
        )
        found = matrix(offsets, terms[: offsets[-1]], counts[: offsets[-1]], len(hashes))
        documents = np.zeros(len(words), np.int64)
        documents[first] = np.bincount(found.indices, minlength=len(hashes))
        occurrences = np.bincount(word_of_piece, piece_counts, len(words)).astype(np.int64)
        forms = {"word": words, "stem": stems, "hash": word_hashes}
        return Counts(found, hashes), pa.table(
            {**forms, "occurrences": occurrences, "documents": documents}
        )

    def stem(self, words: pa.Array) -> pa.Array:
        if self.stemmer == "porter":
            from nltk.stem.porter import PorterStemmer  # slow to import

            porter = PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM)
            stems = [porter.stem(word) for word in words.to_pylist()]
            words = pa.array(stems, pa.large_string())
        elif has_stemmer(self.language):
            regular = regular_forms(words, self.language).to_pylist()
            stems = Stemmer.Stemmer(self.language, 0).stemWords(regular)
            words = pa.array(stems, pa.large_string())
        return strip_accents(words)


def language_of(texts: pa.Array) -> str:
    """The language that most of these texts are in."""
    tokens = tokenise(pc.utf8_slice_codeunits(texts, 0, 200), split_camel_case=False)
    has_word = np.diff(tokens.word_offsets)[tokens.runs] > 0
    return guess_language(tokens.words.take(tokens.word_offsets[tokens.runs[has_word]]))


@kernel
def _tally(
    run_offsets: Array,
    runs: Array,
    piece_offsets: Array,
    piece_terms: Array,
    weights: Array,
    place_of_term: Array,
    offsets: Array,
    terms: Array,
    counts: Array,
) -> None:
    rows = len(offsets) - 1
    end = 0
    for row in range(rows):
        start = end
        for field in range(len(weights)):
            text = field * rows + row
            for at in range(run_offsets[text], run_offsets[text + 1]):
                for piece in range(piece_offsets[runs[at]], piece_offsets[runs[at] + 1]):
                    term = piece_terms[piece]
                    if place_of_term[term] < start:
                        place_of_term[term] = end
                        terms[end], counts[end] = term, 0
                        end += 1
                    counts[place_of_term[term]] += weights[field]
        offsets[row + 1] = end
