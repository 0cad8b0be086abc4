"""What kernels need and Numba does not give: prefetching, and vectors over short rows.

A full row is covered by the widest vectors that fit in it; the last overlaps the one before.
The loop over rows is innermost, so that the vector which all rows share stays in a register.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from catint_dask.arrays import inlined

_WIDTHS = (16, 8, 4, 2, 1)
_FLOATS = types.float32[::1]
_SIGNATURE = types.void(_FLOATS, _FLOATS, types.int32[::1], _FLOATS, types.int64)
_FUSED = ("contract",)
RUN = 32
LINE = 16  # four-byte numbers in a line of the cache


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    repeated = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    for lane in range(lanes):
        repeated = builder.insert_element(repeated, value, ir.IntType(32)(lane))
    return repeated


class _Block:
    """Emits the code for one vector's worth of columns."""

    def __init__(
        self, builder: Any, arrays: list[Any], count: Any, lanes: int, column: Any
    ) -> None:
        self.builder, self.column, self.lanes, self._count = builder, column, lanes, count
        self.vector, self._table, self._starts, self._factors = (array.data for array in arrays)
        self.type = ir.VectorType(ir.FloatType(), lanes)

    def address(self, data: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(data, [self.column]), self.type.as_pointer())

    def repeat(self, value: Any) -> Any:
        return _repeat(self.builder, value, self.lanes)

    def multiply_add(self, total: Any, left: Any, right: Any) -> None:
        builder = self.builder
        product = builder.fmul(left, right, flags=_FUSED)
        builder.store(
            builder.fadd(builder.load(total, align=4), product, flags=_FUSED), total, align=4
        )

    @contextmanager
    def each_row(self) -> Iterator[tuple[Any, Any]]:
        """The address of these columns in a row, and the row's factor."""
        builder = self.builder
        with cgutils.for_range(builder, self._count) as loop:
            start, factor = (
                builder.load(builder.gep(data, [loop.index]))
                for data in (self._starts, self._factors)
            )
            yield self.address(builder.gep(self._table, [start])), self.repeat(factor)


def _by_blocks(emit_block: Callable[[_Block, Any], None]) -> Any:
    """Code that calls `emit_block` with each block, and how many of its lanes overlap the last."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pairs = zip(signature.args[:4], arguments, strict=False)
        arrays = [context.make_array(kind)(context, builder, value) for kind, value in pairs]
        length = arrays[0].nitems
        number, end = length.type, builder.append_basic_block()
        for lanes in _WIDTHS:
            with builder.if_then(builder.icmp_signed(">=", length, number(lanes))):
                last = builder.sub(length, number(lanes))
                with cgutils.for_range_slice(builder, number(0), length, number(lanes)) as (
                    wanted,
                    _,
                ):
                    column = builder.select(builder.icmp_signed("<", wanted, last), wanted, last)
                    emit_block(
                        _Block(builder, arrays, arguments[4], lanes, column),
                        builder.sub(wanted, column),
                    )
                builder.branch(end)
        builder.branch(end)
        builder.position_at_end(end)

    return emit


def _sum_block(block: _Block, overlap: Any) -> None:
    builder = block.builder
    total = cgutils.alloca_once_value(builder, block.type(None))
    with block.each_row() as (row, factor):
        block.multiply_add(total, factor, builder.load(row, align=4))
    builder.store(builder.load(total), block.address(block.vector), align=4)


def _spread_block(block: _Block, overlap: Any) -> None:
    builder = block.builder
    lanes = ir.Constant(ir.VectorType(overlap.type, block.lanes), list(range(block.lanes)))
    is_new = builder.icmp_signed(">=", lanes, block.repeat(overlap))
    vector = builder.select(
        is_new, builder.load(block.address(block.vector), align=4), block.type(None)
    )
    with block.each_row() as (row, factor):
        block.multiply_add(row, factor, vector)


def _declare_sum(_: Any, vector: Any, table: Any, starts: Any, factors: Any, count: Any) -> Any:
    return _SIGNATURE, _by_blocks(_sum_block)


def _declare_spread(_: Any, vector: Any, table: Any, starts: Any, factors: Any, count: Any) -> Any:
    return _SIGNATURE, _by_blocks(_spread_block)


# Row `i` is `table[starts[i] : starts[i] + len(vector)]`, for each `i` below `count`.
sum_rows = intrinsic(_declare_sum)  # vector = the sum of factors[i] * row i
add_to_rows = intrinsic(_declare_spread)  # row i += factors[i] * vector


def _declare_run(_: Any, places: Any, factors: Any, at: Any, start: Any, factor: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        starts, repeated = (_repeat(builder, value, RUN) for value in arguments[3:])
        run = builder.add(starts, ir.Constant(starts.type, list(range(RUN))))
        for kind, array, vector in zip(signature.args, arguments, (run, repeated), strict=False):
            address = builder.gep(
                context.make_array(kind)(context, builder, array).data, [arguments[2]]
            )
            builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=4)

    return types.void(types.uint32[::1], _FLOATS, types.int64, types.int32, types.float32), emit


def _declare_prefetch(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        number, address = ir.IntType(32), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [address, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        wanted = builder.bitcast(builder.gep(data, [arguments[1]]), address)
        builder.call(hint, [wanted, number(0), number(3), number(1)])  # read, keep, data

    return types.void(array, types.int64), emit


# For each `i` below RUN: places[at + i] = start + i, and factors[at + i] = factor.
write_run = intrinsic(_declare_run)
prefetch = intrinsic(_declare_prefetch)  # start to bring array[at] into the cache


@inlined
def exp_negative(x: np.float32) -> np.float32:
    """`exp(x)` for x <= 0, to about six digits. Unlike the library's, it vectorises."""
    one = np.float32(1)
    y = max(x, np.float32(-32)) * np.float32(1 / 16)
    tail = np.float32(1 / 120) + y * (np.float32(1 / 720) + y * np.float32(1 / 5040))
    tail = np.float32(1 / 6) + y * (np.float32(1 / 24) + y * tail)
    power = one + y * (one + y * (np.float32(1 / 2) + y * tail))
    power *= power
    power *= power
    power *= power
    return power * power


@inlined
def log_one_plus(x: np.float32) -> np.float32:
    """`log(1 + x)` for x from 0 to 1, as twice the series of `atanh(x / (2 + x))`."""
    ratio = x / (np.float32(2) + x)
    square = ratio * ratio
    tail = np.float32(2 / 7) + square * (np.float32(2 / 9) + square * np.float32(2 / 11))
    tail = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * tail)
    return ratio * (np.float32(2) + square * tail)
