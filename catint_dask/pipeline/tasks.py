"""Building blocks of the stages' Dask graphs."""

from collections.abc import Callable, Sequence
from typing import Any

import dask

_FAN_IN = 8


def task(function: Callable[..., Any], *arguments: Any) -> Any:
    """A delayed call, named after the function. A list may hold other tasks; nothing else may.

    Left to itself Dask takes dataclasses and named tuples apart in search of tasks.
    """
    name = function.__name__.strip("_").replace("_", "-")
    plain = (
        each if isinstance(each, list) else dask.delayed(each, traverse=False) for each in arguments
    )
    return dask.delayed(function, name=name, pure=False)(*plain)


def reduce_tree(combine: Callable[[Sequence[Any]], Any], pieces: list[Any]) -> Any:
    """Combine delayed pieces a few at a time, in an order that only their number decides."""
    while True:
        starts = range(0, len(pieces), _FAN_IN)
        pieces = [task(combine, pieces[start : start + _FAN_IN]) for start in starts]
        if len(pieces) == 1:
            return pieces[0]
