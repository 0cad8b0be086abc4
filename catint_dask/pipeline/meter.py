"""What tasks and stages cost: time, memory and bytes moved."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import psutil
from dask.sizeof import sizeof

from catint_dask.pipeline.compiling import on_compiling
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
    task: int

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        with (
            counting(Traffic()) as traffic,
            watching_memory() as peak,
            on_compiling(lambda: self.send({"compiling": True})),
        ):
            result = self.function(*args, **kwargs)
        self.send(
            {
                "graph": self.graph,
                "task": self.task,
                "seconds": time.perf_counter() - start,
                "result_bytes": sizeof(result),
                "process": this_process(),
                "memory": peak.resident,
                "traffic": vars(traffic),
            }
        )
        return result


class Chain(NamedTuple):
    """Tasks that each wait for the one before, so that no number of workers makes them quicker."""

    seconds: float = 0.0
    tasks: int = 0
    # The size of each thing that they fetch or write. What two of them need counts once.
    moved: Mapping[Any, int] = {}

    def then(self, other: "Chain") -> "Chain":
        moved = {**self.moved, **other.moved}
        return Chain(self.seconds + other.seconds, self.tasks + other.tasks, moved)


def _seconds(chain: Chain) -> float:
    return chain.seconds


def _link(report: Report, inputs: dict[Any, int]) -> Chain:
    """One task. Dask runs it where its largest input is, so only the others move."""
    traffic = Traffic(**report["traffic"])
    fetched = dict(sorted(inputs.items(), key=lambda each: each[1])[:-1])
    own = {("own", report["graph"], report["task"]): traffic.written + traffic.pieces}
    return Chain(report["seconds"], 1, {**traffic.files, **fetched, **own})


@dataclass
class Meter:
    """The running costs of one stage."""

    name: str
    tasks: int = 0
    finished: int = 0
    task_seconds: float = 0.0
    graphs: int = 0
    dask_bytes: int = 0
    result_bytes: int = 0
    chain: Chain = field(default_factory=Chain)  # the slowest of each graph, end to end
    waited: float = 0.0
    traffic: Traffic = field(default_factory=Traffic)
    memory: dict[str, int] = field(default_factory=dict)  # for each process
    _reports: dict[tuple[int, int], Report] = field(default_factory=dict)  # by graph and task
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
            self.result_bytes += report["result_bytes"]
            self._reports[graph, report["task"]] = report
            self.memory[process] = max(self.memory.get(process, 0), report["memory"])

    def end_graph(self, graph: int, needs: dict[int, list[int]]) -> None:
        """Add the graph's slowest chain, given the tasks that each of its tasks needs."""
        chains: dict[int, Chain] = {}
        results: dict[int, int] = {}
        with self._lock:
            for task in TopologicalSorter(needs).static_order():
                chains[task] = max((chains[o] for o in needs[task]), key=_seconds, default=Chain())
                if report := self._reports.pop((graph, task), None):
                    results[task] = report["result_bytes"]
                    inputs = {(graph, other): results.get(other, 0) for other in needs[task]}
                    chains[task] = chains[task].then(_link(report, inputs))
            self.chain = self.chain.then(max(chains.values(), key=_seconds, default=Chain()))
            self.graphs += 1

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
                "tasks": self.tasks,
                "graphs": self.graphs,
                "chain_seconds": round(self.chain.seconds, 4),
                "chain_tasks": self.chain.tasks,
                "chain_bytes": sum(self.chain.moved.values()),
                "result_bytes": self.result_bytes,
                "dask_bytes": self.dask_bytes,
                "written_bytes": self.traffic.written,
                "read_bytes": self.traffic.read,
                "distinct_read_bytes": sum(self.traffic.files.values()) + self.traffic.pieces,
                "downloaded_bytes": self.traffic.downloaded,
                "peak_memory": sum(self.memory.values()),
                "client_peak_memory": self.memory[client],
            }
