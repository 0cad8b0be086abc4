"""One job's stages: Dask tasks that hand over through a work folder."""

import hashlib
import itertools
import json
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

import dask.bag
import dask.base
from dask._task_spec import convert_legacy_graph
from dask.task_spec import Task
from dask.utils import funcname

from catint_dask.pipeline.compiling import NOTICE, on_compiling
from catint_dask.pipeline.engine import Engine, Graph, Stopped
from catint_dask.pipeline.meter import Meter, Metered, Report, watching_memory
from catint_dask.pipeline.progress import Progress
from catint_dask.pipeline.trace import Mark, Trace
from catint_dask.pipeline.versions import code_digest
from catint_dask.storage import Folder
from catint_dask.traffic import Traffic, counting, drain

Facts = dict[str, Any]
_Result = TypeVar("_Result")

_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)
_priority: ContextVar[int] = ContextVar("priority", default=0)

# For a long chain of tasks that all else will wait for, and for work that fills gaps.
URGENT, SPARE = 1, -1


@contextmanager
def prioritised(priority: int) -> Iterator[None]:
    """For the tasks that are sent in this block."""
    token = _priority.set(priority)
    try:
        yield
    finally:
        _priority.reset(token)


@dataclass(frozen=True)
class Stage:
    """A finished stage: its files, the fingerprint of what made them, and a few facts as JSON."""

    folder: Folder
    key: str
    facts: Facts


class Run:
    """Made by `cluster.open_run`. Its methods may be called from several threads at once."""

    def __init__(self, work: Folder, engine: Engine, progress: Progress) -> None:
        self.work = work
        self.engine = engine
        self.progress = progress
        self.stages: list[Facts] = []  # what each stage cost, in the order that they ended
        self.trace = Trace()
        self._stop = threading.Event()
        self._seal = uuid.uuid4().hex
        self._building: dict[str, threading.Lock] = {}
        self._finished: dict[str, tuple[Stage, Mark]] = {}
        self._graph_numbers = itertools.count()
        self._computing: dict[int, tuple[Meter, list[Report]]] = {}  # by graph
        self._said_compiling = threading.Lock()
        self._send = engine.sender(self._receive)

    def stage(self, name: str, inputs: Any, build: Callable[[Folder], Facts]) -> Stage:
        """Build a stage into its own folder, unless it was finished before from equal `inputs`.

        `inputs` is JSON: the keys of earlier stages and the settings that this one depends on.
        """
        recipe = json.dumps([code_digest(), name, inputs], sort_keys=True)
        key = hashlib.sha256(recipe.encode()).hexdigest()[:20]
        folder = self.work / key
        with self._current_meter().waiting(), self._building.setdefault(key, threading.Lock()):
            if key not in self._finished:
                with self.step(name) as entry:
                    entry.update(key=key, resumed=folder.exists("done.json"))
                    if not entry["resumed"]:
                        folder.remove()
                        folder.write_json("done.json", build(folder))
                    facts = folder.read_json("done.json")
                self._finished[key] = (
                    Stage(folder.sealed(self._seal), key, facts),
                    self.trace.mark(),
                )
            stage, mark = self._finished[key]
        self.trace.follow([mark])
        return stage

    @contextmanager
    def step(self, name: str) -> Iterator[Facts]:
        """Show and measure a piece of work. Unlike a stage, it keeps nothing for a later run."""
        meter, start = Meter(name), time.perf_counter()
        entry: Facts = {"started": round(self.trace.now(), 4), "resumed": False}
        self.progress.update(meter)
        self._count_client()
        with self._current_meter().waiting():
            token = _meter.set(meter)
            try:
                with (
                    counting(Traffic()),
                    watching_memory() as peak,
                    on_compiling(self._say_compiling),
                ):
                    yield entry
                    self._count_client()
            finally:
                _meter.reset(token)
        summary = meter.summary(time.perf_counter() - start, peak.resident) | entry
        self.stages.append(summary)
        self.progress.finish(meter, summary)

    def map(
        self, task: Callable[[Any], _Result], items: Iterable[Any], name: str = ""
    ) -> list[_Result]:
        """Run `task` on each item, as a bag with one item to a partition. Results must be small.

        Items start in the order given. Dask expects tasks of one `name` to take equally long. By
        default it is the function's, with `-` for `_`.
        """
        items = list(items)
        if not items:
            return []
        # A random name spares Dask from hashing the arguments.
        name = f"{name or funcname(task).strip('_<>').replace('_', '-')}-{uuid.uuid4().hex}"
        # Dask starts unrelated tasks in descending order of their keys as text.
        places = sorted(range(len(items)), key=str, reverse=True)
        graph: Graph = {
            (name, place): Task((name, place), _partition, task, [item])
            for place, item in zip(places, items, strict=True)
        }
        bag = dask.bag.Bag(graph, name, len(items))
        partitions = self._get(bag, bag.__dask_keys__())
        return [partitions[place][0] for place in places]

    def compute(self, *graphs: Any) -> tuple[Any, ...]:
        """Compute Dask collections together."""
        return tuple(dask.base.compute(*graphs, scheduler=self._get))

    def together(self, *jobs: Callable[[], Any]) -> list[Any]:
        """Call independent jobs side by side, and return their results in order.

        Their tasks share the run's cores. If one job fails the whole run stops, with its error.
        """
        self._count_client()
        contexts = [copy_context() for _ in jobs]
        with self._current_meter().waiting(), ThreadPoolExecutor(len(jobs) or 1) as pool:
            futures = [pool.submit(own.run, job) for own, job in zip(contexts, jobs, strict=True)]
            try:
                wait(futures, return_when=FIRST_EXCEPTION)
            finally:
                if not all(future.done() for future in futures):
                    self._stop.set()
        for future in futures:
            if (error := future.exception()) and not isinstance(error, Stopped):
                raise error
        self.trace.follow(map(self.trace.mark, contexts))
        return [future.result() for future in futures]

    def _current_meter(self) -> Meter:
        return _meter.get() or Meter("")

    def _count_client(self) -> None:
        meter, traffic = self._current_meter(), drain()
        meter.add_client(traffic)
        self.trace.add_client(meter.name, traffic)

    def _get(self, expression: Any, keys: list[Any]) -> Any:
        return self.get(convert_legacy_graph(dict(expression.__dask_graph__())), keys)

    def get(self, graph: dict[Any, Any], keys: list[Any]) -> Any:
        """Compute some keys of a graph of Dask tasks."""
        meter, number, priority = self._current_meter(), next(self._graph_numbers), _priority.get()
        places = {key: place for place, key in enumerate(graph)}
        # Subclasses of Task, such as a data frame's shuffle barrier, have to stay as they are.
        tasks = {
            key: Task(key, Metered(t.func, self._send, number, places[key]), *t.args, **t.kwargs)
            for key, t in graph.items()
            if type(t) is Task
        }
        meter.expect(len(tasks))
        self._count_client()
        reports: list[Report] = []
        self._computing[number] = meter, reports
        try:
            with meter.waiting():
                results = self.engine.get(graph | tasks, keys, self._stop, priority)
        finally:
            del self._computing[number]
        names = list(graph)
        by_key = {names[report["task"]]: report for report in reports}
        self.trace.add_graph(meter.name, graph, by_key, priority)
        return results

    def _receive(self, report: Report) -> None:
        if "compiling" in report:
            self._say_compiling()
        elif computing := self._computing.get(report["graph"]):
            meter, reports = computing
            reports.append(report | {"received": self.trace.now()})
            meter.add(report)
            if meter.name:
                self.progress.update(meter)

    def _say_compiling(self) -> None:
        if self._said_compiling.acquire(blocking=False):
            self.progress.say(NOTICE)


def _partition(task: Callable[[Any], _Result], items: list[Any]) -> list[_Result]:
    return [task(item) for item in items]
