"""What tasks and stages cost: time, memory and bytes moved."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import psutil

from catint_dask.traffic import Traffic, counting

Report = dict[str, Any]
_SAMPLE_SECONDS = 0.05


@dataclass
class Peak:
    resident: int = 0


@contextmanager
def watching_memory() -> Iterator[Peak]:
    """Sample this process's resident memory, which includes the mapped files that it touched."""
    process, peak, done = psutil.Process(), Peak(), threading.Event()

    def sample() -> None:
        peak.resident = max(peak.resident, process.memory_info().rss)

    def watch() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            sample()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()
        sample()


def this_process() -> str:
    """A name that tells processes apart, on different hosts too."""
    return f"{os.getpid()}@{psutil.Process().create_time()}"


@dataclass(frozen=True)
class Metered:
    """A task's function. What a call cost goes to `send`, beside Dask's own results."""

    function: Callable[..., Any]
    send: Callable[[Report], None]
    graph: int

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        with counting(Traffic()) as traffic, watching_memory() as peak:
            result = self.function(*args, **kwargs)
        self.send(
            {
                "graph": self.graph,
                "seconds": time.perf_counter() - start,
                "process": this_process(),
                "memory": peak.resident,
                "traffic": vars(traffic),
            }
        )
        return result


@dataclass
class Meter:
    """The running costs of one stage."""

    name: str
    tasks: int = 0
    finished: int = 0
    task_seconds: float = 0.0
    dask_bytes: int = 0
    waited: float = 0.0
    traffic: Traffic = field(default_factory=Traffic)
    longest: dict[int, float] = field(default_factory=dict)  # for each graph
    memory: dict[str, int] = field(default_factory=dict)  # for each process
    _waits: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def expect(self, tasks: int) -> None:
        with self._lock:
            self.tasks += tasks

    def add(self, report: Report) -> None:
        graph, process, seconds = report["graph"], report["process"], report["seconds"]
        with self._lock:
            self.finished += 1
            self.task_seconds += seconds
            self.dask_bytes += report.get("dask_bytes", 0)
            self.traffic.add(Traffic(**report["traffic"]))
            self.longest[graph] = max(self.longest.get(graph, 0.0), seconds)
            self.memory[process] = max(self.memory.get(process, 0), report["memory"])

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Time that is not the client's own. Waits that overlap count once."""
        with self._lock:
            self.waited -= 0 if self._waits else time.perf_counter()
            self._waits += 1
        try:
            yield
        finally:
            with self._lock:
                self._waits -= 1
                self.waited += 0 if self._waits else time.perf_counter()

    def summary(self, seconds: float, client_memory: int, client_traffic: Traffic) -> Report:
        """The stage's entry in run.json. docs/cluster.md explains each key."""
        with self._lock:
            client = this_process()
            self.memory[client] = max(self.memory.get(client, 0), client_memory)
            self.traffic.add(client_traffic)
            return {
                "name": self.name,
                "seconds": round(seconds, 4),
                "client_seconds": round(seconds - self.waited, 4),
                "task_seconds": round(self.task_seconds, 4),
                "longest_task_seconds": round(sum(self.longest.values()), 4),
                "graphs": len(self.longest),
                "tasks": self.tasks,
                "dask_bytes": self.dask_bytes,
                "written_bytes": self.traffic.written,
                "read_bytes": self.traffic.read,
                "distinct_read_bytes": sum(self.traffic.files.values()) + self.traffic.pieces,
                "downloaded_bytes": self.traffic.downloaded,
                "peak_memory": sum(self.memory.values()),
                "client_peak_memory": self.memory[client],
            }
