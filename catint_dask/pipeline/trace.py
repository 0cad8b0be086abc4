"""A run's steps in the order that they depend on each other, for a projection to replay."""

import threading
import time
from collections.abc import Iterable, Mapping
from contextvars import Context, ContextVar
from graphlib import TopologicalSorter
from typing import Any

from dask.utils import key_split

from catint_dask.evaluation.replay import Step
from catint_dask.pipeline.meter import Report
from catint_dask.traffic import Traffic

TRACE = "trace.json"

Mark = frozenset[int]


class Trace:
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._files: dict[tuple[str, int], int] = {}  # a number for each name and size
        self._after: ContextVar[Mark] = ContextVar("after", default=frozenset())
        self._start = time.perf_counter()
        self._lock = threading.Lock()

    def mark(self, context: Context | None = None) -> Mark:
        """The steps that this thread of the client, or another, has waited for."""
        return context.run(self._after.get) if context else self._after.get()

    def follow(self, marks: Iterable[Mark]) -> None:
        self._after.set(self.mark().union(*marks))

    def add_client(self, stage: str, traffic: Traffic) -> None:
        """What this thread of the client has done since its last wait."""
        needs = sorted(self.mark())
        ends = (self._steps[need].started + self._steps[need].seconds for need in needs)
        seconds = self.now() - max(ends, default=0.0)
        step = Step(stage, "", needs, self.now() - seconds, seconds)
        self._after.set(frozenset([self._add(step, traffic)]))

    def add_graph(
        self, stage: str, graph: Mapping[Any, Any], reports: Mapping[Any, Report], priority: int
    ) -> None:
        """A graph that has just been computed, with the reports of its tasks by key."""
        needs = {key: getattr(node, "dependencies", ()) for key, node in graph.items()}
        numbers: dict[Any, int] = {}
        for key in TopologicalSorter(needs).static_order():
            earlier = [numbers[other] for other in needs.get(key, ())] or self.mark()
            report = reports.get(key, {})
            seconds, result = report.get("seconds", 0.0), report.get("result_bytes", 0)
            started = report.get("received", 0.0) - seconds
            step = Step(stage, key_split(key), sorted(earlier), started, seconds, result, priority)
            numbers[key] = self._add(step, Traffic(**report.get("traffic", {})))
        last = sorted(numbers[key] for key in set(needs).difference(*needs.values()))
        end = Step(stage, "", last or sorted(self.mark()), self.now(), 0.0)
        self._after.set(frozenset([self._add(end, Traffic())]))

    def now(self) -> float:
        return time.perf_counter() - self._start

    def record(self) -> dict[str, Any]:
        """As JSON."""
        return {"file_bytes": [size for _, size in self._files], "steps": self._steps}

    def _add(self, step: Step, traffic: Traffic) -> int:
        with self._lock:
            files = [self._files.setdefault(f, len(self._files)) for f in traffic.files.items()]
            other = traffic.written + traffic.pieces
            self._steps.append(
                step._replace(files=files, other_bytes=other, requests=traffic.requests)
            )
            return len(self._steps) - 1
