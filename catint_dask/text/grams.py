"""Character 4-grams of short texts, which match names that whole words miss."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from catint_dask.arrays import Array, kernel, utf8, whole
from catint_dask.matrices import matrix
from catint_dask.text.tokens import strip_accents

GRAM_BITS = 18
_LONGEST_TEXT = 160


def grams_of(texts: pa.Array | pa.ChunkedArray) -> csr_array:
    """Texts x hashed grams, with 1 for each gram that a text has."""
    short = pc.utf8_slice_codeunits(whole(texts).cast(pa.large_string()), 0, _LONGEST_TEXT)
    offsets, letters = utf8(pc.utf8_lower(strip_accents(short)))
    gram_offsets = np.zeros(len(texts) + 1, np.int32)
    grams = np.empty(offsets[-1] - offsets[0] + len(texts), np.int32)
    _find_grams(offsets, letters, np.zeros(1 << GRAM_BITS, np.int32), gram_offsets, grams)
    count = gram_offsets[-1]
    return matrix(gram_offsets, grams[:count], np.ones(count, np.float32), 1 << GRAM_BITS)


@kernel
def _find_grams(
    offsets: Array, letters: Array, last_text: Array, gram_offsets: Array, grams: Array
) -> None:
    """The window holds 16 bits of each of the last four characters. Punctuation is a space."""
    count = 0
    for text in range(len(offsets) - 1):
        window, stop = 32, offsets[text + 1]
        for at in range(offsets[text], stop + 1):
            letter = letters[at] if at < stop else 32
            if 128 <= letter < 192:
                window = (window & ~0xFFFF) | ((window << 6) & 0xFFFF) | (letter & 63)
            elif letter >= 192 or 97 <= letter <= 122 or 48 <= letter <= 57:
                window = (window << 16) | letter
            elif window & 0xFFFF != 32:
                window = (window << 16) | 32
            else:
                continue
            unfinished = at + 1 < stop and 128 <= letters[at + 1] < 192
            if window >> 32 != 0 and not unfinished:
                gram = ((window * 0x2545F4914F6CDD1D) >> (64 - GRAM_BITS)) & (len(last_text) - 1)
                if last_text[gram] != text + 1:
                    last_text[gram] = text + 1
                    grams[count] = gram
                    count += 1
        gram_offsets[text + 1] = count
