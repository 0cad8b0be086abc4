"""What tasks and stages cost: time, memory and bytes moved."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import psutil
from dask.sizeof import sizeof

from catint_dask.pipeline.compiling import on_compiling
from catint_dask.traffic import Traffic, counting

Report = dict[str, Any]
_SAMPLE_SECONDS = 0.05


@dataclass(eq=False)
class Peak:
    resident: int = 0


class _Watcher:
    """One thread samples for all of a process's tasks, and ends once none is being watched."""

    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self.name = f"{pid}@{self._process.create_time()}"  # differs between hosts too
        self._peaks: set[Peak] = set()
        self._is_sampling = False
        self._lock = threading.Lock()

    @contextmanager
    def watching(self) -> Iterator[Peak]:
        with self._lock:
            self._peaks.add(peak := Peak())
            if not self._is_sampling:
                threading.Thread(target=self._keep_sampling, daemon=True).start()
            self._is_sampling = True
        try:
            yield peak
        finally:
            with self._lock:
                self._sample()
                self._peaks.remove(peak)

    def _keep_sampling(self) -> None:
        while True:
            time.sleep(_SAMPLE_SECONDS)
            with self._lock:
                if not self._peaks:
                    self._is_sampling = False
                    return
                self._sample()

    def _sample(self) -> None:
        resident = self._process.memory_info().rss
        for peak in self._peaks:
            peak.resident = max(peak.resident, resident)


_watcher_of = cache(_Watcher)  # by process id, as a forked process needs its own


def watching_memory() -> AbstractContextManager[Peak]:
    """Sample this process's resident memory, which includes the mapped files that it touched."""
    return _watcher_of(os.getpid()).watching()


def this_process() -> str:
    return _watcher_of(os.getpid()).name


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


@dataclass
class Meter:
    """The running costs of one stage."""

    name: str
    tasks: int = 0
    finished: int = 0
    task_seconds: float = 0.0
    dask_bytes: int = 0
    result_bytes: int = 0
    waited: float = 0.0
    traffic: Traffic = field(default_factory=Traffic)
    memory: dict[str, int] = field(default_factory=dict)  # for each process
    _waits: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def expect(self, tasks: int) -> None:
        with self._lock:
            self.tasks += tasks

    def add(self, report: Report) -> None:
        process, seconds = report["process"], report["seconds"]
        with self._lock:
            self.finished += 1
            self.task_seconds += seconds
            self.dask_bytes += report.get("dask_bytes", 0)
            self.traffic.add(Traffic(**report["traffic"]))
            self.result_bytes += report["result_bytes"]
            self.memory[process] = max(self.memory.get(process, 0), report["memory"])

    def add_client(self, traffic: Traffic) -> None:
        with self._lock:
            self.traffic.add(traffic)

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

    def summary(self, seconds: float, client_memory: int) -> Report:
        """The stage's entry in run.json. docs/cluster.md explains each key."""
        with self._lock:
            client = this_process()
            self.memory[client] = max(self.memory.get(client, 0), client_memory)
            return {
                "name": self.name,
                "seconds": round(seconds, 4),
                "client_seconds": round(seconds - self.waited, 4),
                "task_seconds": round(self.task_seconds, 4),
                "tasks": self.tasks,
                "result_bytes": self.result_bytes,
                "dask_bytes": self.dask_bytes,
                "written_bytes": self.traffic.written,
                "read_bytes": self.traffic.read,
                "distinct_read_bytes": sum(self.traffic.files.values()) + self.traffic.pieces,
                "downloaded_bytes": self.traffic.downloaded,
                "peak_memory": sum(self.memory.values()),
                "client_peak_memory": self.memory[client],
            }
