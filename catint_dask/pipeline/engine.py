"""What runs a task graph: Dask's threads here, or a scheduler's workers (remote.py)."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import dask.system
import dask.threaded

from catint_dask.errors import CatintError
from catint_dask.pipeline.meter import Report

Graph = dict[Any, Any]
Listener = Callable[[Report], None]


class ClusterError(CatintError):
    """A fault of the machines and not of the input: finished stages are worth keeping."""


class Stopped(Exception):
    """Work was given up because other work beside it failed or was interrupted."""


class Engine(Protocol):
    @property
    def description(self) -> dict[str, Any]:
        """For run.json: `kind`, `workers` and `threads` in all. Never an address or a path."""

    def sender(self, listener: Listener) -> Listener:
        """A function for tasks to call, wherever they run, that reaches `listener` here."""

    def get(self, graph: Graph, keys: list[Any], stop: threading.Event, priority: int) -> Any:
        """Compute the keys, or raise Stopped once `stop` is set.

        A scheduler starts the tasks of graphs with a higher `priority` first. Threads take turns.
        """

    def check_readable(self, location: str) -> None:
        """Raise ClusterError unless every worker sees this path, URL or glob."""


@dataclass(frozen=True)
class Threads:
    """One pool for all of a run's graphs, so that stages which overlap share the cores."""

    pool: ThreadPoolExecutor
    threads: int

    @property
    def description(self) -> dict[str, Any]:
        return {"kind": "threads", "workers": 1, "threads": self.threads}

    def sender(self, listener: Listener) -> Listener:
        return listener

    def get(self, graph: Graph, keys: list[Any], stop: threading.Event, priority: int) -> Any:
        def before_task(*_: Any) -> None:
            if stop.is_set():
                raise Stopped

        # Dask swaps its global callbacks with no lock, unless it is given some.
        callbacks = [(None, None, before_task, None, None)]
        return dask.threaded.get(graph, keys, pool=self.pool, callbacks=callbacks)

    def check_readable(self, location: str) -> None:
        """Threads see what the client sees."""


@contextmanager
def open_threads() -> Iterator[Threads]:
    pool = ThreadPoolExecutor(dask.system.CPU_COUNT, "catint")
    try:
        yield Threads(pool, dask.system.CPU_COUNT)
    finally:
        pool.shutdown(cancel_futures=True)
