"""A vocabulary of pronounceable words, commonest first, and draws from it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, as_lists, offsets_of

_FUNCTION_WORDS = "and of the in for a with to on by from is at about as an or its this all"
_ONSETS = "b c d f g h j k l m n p r s t v w z br ch cl cr dr fl gr pl pr sh st th tr"
_VOWELS = "a a e e i i o o u ai ea ou"
_ENDINGS = "- - - - n r l t m d k s nd st er ing ed ion al"
_FIRST_TOPICAL = 300


def make_vocabulary(size: int, random: np.random.Generator) -> pa.Array:
    """Distinct words. Short ones tend to come first, as they do in a language."""
    syllables = [onset + vowel for onset in _ONSETS.split() for vowel in _VOWELS.split()]
    endings = _ENDINGS.replace("-", "").split(" ")
    lengths = np.sort(random.choice([1, 2, 3, 4], 2 * size, p=[0.002, 0.348, 0.55, 0.1]))
    lengths = lengths[np.argsort(lengths + random.normal(0, 0.6, len(lengths)))]
    stems = join(strings(syllables), random.integers(len(syllables), size=lengths.sum()), lengths)
    words = concatenate(stems, strings(endings).take(random.integers(len(endings), size=2 * size)))
    return pc.unique(pa.concat_arrays([strings(_FUNCTION_WORDS.split()), words]))[:size]


def common_words(vocabulary: int, count: int, random: np.random.Generator) -> Array:
    """Ranks under Zipf's law: a word's chance is about 1 / (rank + 2)."""
    return _log_uniform(2, vocabulary + 2, count, random) - 2


def topical_words(vocabulary: int, count: int, random: np.random.Generator) -> Array:
    """Rarer words, though not so rare that no two subjects share one."""
    ranks = random.uniform(_FIRST_TOPICAL**0.4, vocabulary**0.4, count) ** 2.5
    return np.minimum(ranks.astype(np.int32), vocabulary - 1)


def _log_uniform(low: int, high: int, count: int, random: np.random.Generator) -> Array:
    draws = np.exp(random.uniform(np.log(low), np.log(high), count))
    return np.clip(draws.astype(np.int32), low, high - 1)


def strings(values: list[str]) -> pa.Array:
    return pa.array(values, pa.large_string())


def join(words: pa.Array, picks: Array, lengths: Array, between: str = "") -> pa.Array:
    """One string for each run of picked words."""
    runs = as_lists(offsets_of(lengths), words.take(picks))
    return pc.binary_join(runs, pa.scalar(between, pa.large_string()))


def concatenate(*pieces: pa.Array | str) -> pa.Array:
    """Row by row; a plain string goes into every row."""
    return pc.binary_join_element_wise(
        *(
            pa.scalar(piece, pa.large_string()) if isinstance(piece, str) else piece
            for piece in (*pieces, "")
        )
    )
