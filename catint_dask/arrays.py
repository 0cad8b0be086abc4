"""Array types and small array helpers that every layer uses."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import numpy.typing as npt
import pyarrow as pa
from numba.extending import register_jitable

Array = npt.NDArray[Any]
_FAST = {"reassoc", "contract", "nsz", "arcp", "nnan"}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a hot loop. It is cached on disk and runs without the GIL."""
    compile_it = numba.njit(
        cache=True,
        nogil=True,
        error_model="numpy",
        fastmath=_FAST,
        no_cfunc_wrapper=True,
    )
    return cast(_Function, compile_it(function))


def inlined(function: _Function) -> _Function:
    """A step of a kernel that is too small to call. It must allocate nothing."""
    return cast(_Function, register_jitable(forceinline=True, _nrt=False, fastmath=_FAST)(function))


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One contiguous Arrow array, copied only if it was in several chunks."""
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def utf8(strings: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """The int64 offsets and the bytes of a string column, read-only. Nulls read as empty."""
    column = whole(strings).cast(pa.large_string())
    if column.null_count:
        column = column.fill_null("")
    _, starts, data = column.buffers()
    offsets = np.frombuffer(starts or bytes(8), np.int64, len(column) + 1, column.offset * 8)
    letters = np.frombuffer(data or b"", np.uint8)
    offsets.flags.writeable = letters.flags.writeable = False
    return offsets, letters


def ragged(lists: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """The int64 offsets (from 0) and the values of a list column."""
    column = whole(lists)
    offsets = column.offsets.to_numpy().astype(np.int64)
    return offsets - offsets[0], column.flatten().to_numpy(zero_copy_only=False).copy()


def as_lists(offsets: Array, values: Array | pa.Array) -> pa.Array:
    """The list column with these offsets and values."""
    return pa.LargeListArray.from_arrays(offsets.astype(np.int64, copy=False), values)


def offsets_of(lengths: Array) -> Array:
    """Where each of these runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners(offsets: Array) -> Array:
    """For each value of a ragged array, the row that it belongs to."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


@kernel
def hash_bytes(letters: Array, start: int, stop: int) -> np.uint64:
    """FNV-1a with a final mix. Saved models hold these hashes, so it must never change."""
    value = np.uint64(0xCBF29CE484222325)
    for at in range(start, stop):
        value = (value ^ np.uint64(letters[at])) * np.uint64(0x100000001B3)
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return value ^ (value >> np.uint64(29))


@kernel
def _hash_each(offsets: Array, letters: Array, hashes: Array) -> None:
    for row in range(len(hashes)):
        hashes[row] = hash_bytes(letters, offsets[row], offsets[row + 1])


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> Array:
    """A uint64 for each string, the same in every process."""
    hashes = np.empty(len(strings), np.uint64)
    _hash_each(*utf8(strings), hashes)
    return hashes


def share_of(hashes: Array, shares: int) -> Array:
    """Which of so many equal ranges each hash is in."""
    return np.asarray(((hashes >> np.uint64(32)) * np.uint64(shares)) >> np.uint64(32))
