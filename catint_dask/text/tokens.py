"""Split text into words. Each distinct word is spelled out once, however often it occurs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, kernel, offsets_of, utf8

MAX_WORD_LENGTH = 48

# Scripts that put no spaces between words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


@dataclass(frozen=True)
class Tokens:
    """Text `i` is the runs `runs[offsets[i]:offsets[i + 1]]`.

    A run is what lies between ASCII spaces and punctuation. Most are one word, but run `r` in
    general is `words[word_offsets[r]:word_offsets[r + 1]]`.
    """

    offsets: Array
    runs: Array
    word_offsets: Array
    words: pa.Array


def tokenise(texts: pa.Array, split_camel_case: bool) -> Tokens:
    """With `split_camel_case`, `PhotoEditor` gives `photo`, `editor` and `photoeditor`."""
    offsets, letters = utf8(texts)
    size = int(offsets[-1] - offsets[0]) + 1
    run_offsets = np.zeros(len(texts) + 1, np.int64)
    runs, spelling_offsets = np.empty(2 * size, np.int32), np.zeros(2 * size, np.int64)
    spellings = np.empty(2 * size, np.uint8)
    distinct = _find_runs(
        offsets, letters, split_camel_case, run_offsets, runs, spelling_offsets, spellings
    )
    spelled = pa.LargeStringArray.from_buffers(
        distinct, pa.py_buffer(spelling_offsets[: distinct + 1]), pa.py_buffer(spellings)
    )
    return Tokens(run_offsets, runs[: run_offsets[-1]], *_words_of_runs(spelled))


def strip_accents(words: pa.Array) -> pa.Array:
    """Catalogs differ in whether they write accents, so terms have none."""
    accented = pc.invert(pc.string_is_ascii(words))
    apart = pc.utf8_normalize(words.filter(accented), "NFD")
    return pc.replace_with_mask(
        words, accented, pc.replace_substring_regex(apart, r"[\x{300}-\x{36f}]", "")
    )


def _words_of_runs(runs: pa.Array) -> tuple[Array, pa.Array]:
    """Apply Unicode's rules to the runs that are not plain ASCII."""
    is_plain = pc.string_is_ascii(runs).to_numpy(zero_copy_only=False)
    plain, other = np.flatnonzero(is_plain), np.flatnonzero(~is_plain)
    text = pc.utf8_lower(pc.utf8_normalize(runs.take(other), "NFKC"))
    text = pc.replace_substring_regex(text, r"[\x{ad}\x{200c}\x{200d}]", "")
    text = pc.replace_substring_regex(text, r"[^\pL\pM\pN]+", " _ ")
    text = pc.replace_substring_regex(text, f"({_UNSPACED}\\pM*)", r" \1 ")
    split = pc.ascii_split_whitespace(text)
    pieces = split.flatten()
    run = other[pc.list_parent_indices(split).to_numpy()]
    # Unspaced text is read as single characters and pairs of neighbours.
    single = pc.match_substring_regex(pieces, f"^{_UNSPACED}").to_numpy(zero_copy_only=False)
    left = np.flatnonzero(single[:-1] & single[1:] & (run[:-1] == run[1:]))
    nothing = pa.scalar("", pa.large_string())
    pairs = pc.binary_join_element_wise(pieces.take(left), pieces.take(left + 1), nothing)
    kept = np.flatnonzero(pc.match_substring_regex(pieces, "^[^_]").to_numpy(zero_copy_only=False))

    words = pa.concat_arrays([runs.take(plain), pieces.take(kept), pairs])
    owner = np.concatenate([plain, run[kept], run[left]])
    words = words.take(np.argsort(owner, kind="stable"))
    offsets = offsets_of(np.bincount(owner, minlength=len(runs)))
    return offsets, pc.utf8_slice_codeunits(words, 0, MAX_WORD_LENGTH)


# Each byte in lower case, or 0 if it ends a run.
_FOLDED = np.array(
    [b if b >= 128 else ord(chr(b).lower()) * chr(b).isalnum() for b in range(256)], np.uint8
)


@kernel
def _find_runs(
    offsets: Array,
    letters: Array,
    split_camel_case: bool,
    run_offsets: Array,
    runs: Array,
    spelling_offsets: Array,
    spellings: Array,
) -> int:
    """Number the distinct runs through an open hash table of (hash, number + 1) pairs."""
    table = np.zeros(2 << 12, np.int64)
    distinct = count = 0
    for text in range(len(offsets) - 1):
        at, stop = offsets[text], offsets[text + 1]
        compound = -1  # where the camel-case word began, while its parts are being read
        whole = False
        while at < stop:
            if _FOLDED[letters[np.uint64(at)]] == 0:
                at += 1
                continue
            start, key, after_lower, hump = at, 0, False, False
            while at < stop:
                letter = letters[np.uint64(at)]
                folded = _FOLDED[letter]
                hump = split_camel_case & after_lower & (folded > letter) & (not whole)
                if (folded == 0) | hump:
                    break
                key = (key ^ folded) * 0x2545F4914F6CDD1D + 1
                after_lower = (letter >= 97) & (letter <= 122)
                at += 1
            mask = len(table) - 2
            slot = (key >> 32) & mask
            while table[slot + 1] != 0 and table[slot] != key:
                slot = (slot + 2) & mask
            if table[slot + 1] == 0:
                end = spelling_offsets[distinct]
                for place in range(at - start):
                    spellings[end + place] = _FOLDED[letters[start + place]]
                distinct += 1
                spelling_offsets[distinct] = end + at - start
                table[slot], table[slot + 1] = key, distinct
            runs[count] = table[slot + 1] - 1
            count += 1
            if 4 * distinct > len(table):
                old, table = table, np.zeros(4 * len(table), np.int64)
                mask = len(table) - 2
                for entry in range(0, len(old), 2):
                    if old[entry + 1] != 0:
                        slot = (old[entry] >> 32) & mask
                        while table[slot + 1] != 0:
                            slot = (slot + 2) & mask
                        table[slot], table[slot + 1] = old[entry], old[entry + 1]
            whole = False
            if hump:
                compound = start if compound < 0 else compound
            elif compound >= 0:
                at, compound, whole = compound, -1, True
        run_offsets[text + 1] = count
    return distinct
