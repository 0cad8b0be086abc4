"""Vector arithmetic for the kernels. Rows of weights are too short for LLVM's own vectoriser."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from catint_dask.arrays import Array


def _multiply_add(lanes: int) -> Any:
    """`target[i : i + lanes] += factor * source[j : j + lanes]` on float32, as one operation."""
    vector = ir.VectorType(ir.FloatType(), lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, arguments[place])
            return builder.bitcast(
                builder.gep(array.data, [arguments[place + 1]]), vector.as_pointer()
            )

        factors = ir.Constant(vector, ir.Undefined)
        for lane in range(lanes):
            factors = builder.insert_element(factors, arguments[4], ir.IntType(32)(lane))
        target, source = address(0), address(2)
        product = builder.fmul(factors, builder.load(source, align=4), flags=["contract"])
        total = builder.fadd(builder.load(target, align=4), product, flags=["contract"])
        builder.store(total, target, align=4)

    def declare(_: Any, target: Any, i: Any, source: Any, j: Any, factor: Any) -> Any:
        row = types.float32[::1]
        return types.void(row, types.int64, row, types.int64, types.float32), emit

    return intrinsic(declare)


_add_8, _add_4, _add_1 = _multiply_add(8), _multiply_add(4), _multiply_add(1)


@register_jitable(forceinline=True, _nrt=False)
def add_scaled(target: Array, i: int, source: Array, j: int, length: int, factor: float) -> None:
    """`target[i : i + length] += factor * source[j : j + length]`."""
    done = 0
    while done + 8 <= length:
        _add_8(target, i + done, source, j + done, factor)
        done += 8
    if length & 4:
        _add_4(target, i + done, source, j + done, factor)
        done += 4
    if length & 2:
        _add_1(target, i + done, source, j + done, factor)
        _add_1(target, i + done + 1, source, j + done + 1, factor)
        done += 2
    if length & 1:
        _add_1(target, i + done, source, j + done, factor)


@register_jitable(forceinline=True, fastmath={"contract", "nnan", "nsz"})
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
