"""Building blocks of the stages' Dask graphs.

`dask.delayed` copies a graph at each call, which takes quadratic time over thousands of passes,
and it takes dataclasses and named tuples apart. So calls are kept as they are until computed.
"""

import itertools
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dask.task_spec import DataNode, List, Task, TaskRef

from catint_dask.pipeline.run import Run

_FAN_IN = 8
_countdown = itertools.count(16**12 - 1, -1)


@dataclass(frozen=True, eq=False)
class Call:
    key: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def task(function: Callable[..., Any], *arguments: Any) -> Call:
    """A call to make on Dask. An argument may be another call, or a list of them."""
    name = function.__name__.strip("_").replace("_", "-")
    # Dask starts unrelated tasks in descending order of their keys, so in the order made.
    return Call(f"{name}-{next(_countdown):012x}{uuid.uuid4().hex[:20]}", function, arguments)


def reduce_tree(combine: Callable[[Sequence[Any]], Any], pieces: list[Call]) -> Call:
    """Combine results a few at a time, in an order that only their number decides."""
    while True:
        starts = range(0, len(pieces), _FAN_IN)
        pieces = [task(combine, pieces[start : start + _FAN_IN]) for start in starts]
        if len(pieces) == 1:
            return pieces[0]


def compute(run: Run, *calls: Call) -> list[Any]:
    """The results of these calls, from one graph."""
    graph: dict[str, Task] = {}
    waiting = list(calls)

    def node(argument: Any) -> Any:
        if isinstance(argument, list):
            return List(*map(node, argument))
        if isinstance(argument, Call):
            waiting.append(argument)
            return TaskRef(argument.key)
        return DataNode(None, argument)

    while waiting:
        call = waiting.pop()
        if call.key not in graph:
            graph[call.key] = Task(call.key, call.function, *map(node, call.arguments))
    return list(run.get(graph, [call.key for call in calls]))
