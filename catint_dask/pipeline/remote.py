"""Task graphs on a Dask scheduler's workers. A lost cluster gives a message, never a hang."""

import asyncio
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph
from dask.utils import key_split
from distributed import Client, KilledWorker, Worker, WorkerPlugin, get_worker
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError
from threadpoolctl import threadpool_limits

from catint_dask.pipeline import clients, preflight
from catint_dask.pipeline.engine import ClusterError, Graph, Listener, Stopped
from catint_dask.pipeline.meter import Report
from catint_dask.pipeline.progress import Progress
from catint_dask.storage import Folder

_POLL_SECONDS = 0.5
_RESUME = "The same command resumes from the last finished stage."

_wanted: ContextVar[int | None] = ContextVar("wanted", default=None)


class Workers:
    def __init__(self, client: Client) -> None:
        self.client: Any = client  # its loop and scheduler are typed as if they might be absent
        self.topic = f"catint-{uuid.uuid4().hex}"
        self.patience = clients.patience()
        self.chosen: list[str] | None = None  # the only workers to use, by address
        self.description: dict[str, Any] = {}

    def sender(self, listener: Listener) -> Listener:
        # Events share the stream that announces results, so a task's report arrives first.
        self.client.subscribe_topic(self.topic, lambda event: listener(event[1]))
        return partial(_publish, self.topic)

    def get(self, graph: Graph, keys: list[Any], stop: threading.Event, priority: int) -> Any:
        if stop.is_set():
            raise Stopped
        # Given a plain dictionary, the client would hash all of it.
        layers = HighLevelGraph.from_collections(uuid.uuid4().hex, graph)
        with self.explaining_faults():
            futures = self.client.get(
                layers, keys, workers=self.chosen, sync=False, priority=priority
            )
            results = asyncio.run_coroutine_threadsafe(
                self._gather(futures), self.client.loop.asyncio_loop
            )
            try:
                while not wait([results], _POLL_SECONDS).done:
                    if stop.is_set():
                        raise Stopped
                    self.wait_for_workers()
                return results.result()
            finally:
                for future in flatten([futures]):
                    future.release()

    async def _gather(self, futures: Any) -> Any:
        return await self.client.gather(futures, asynchronous=True)

    def check_readable(self, location: str) -> None:
        with self.explaining_faults():
            preflight.check_readable(self.client, location, self.patience)

    def wait_for_workers(self) -> dict[str, int]:
        """The number of threads of each worker that takes tasks, once there is such a worker."""
        deadline = time.monotonic() + self.patience
        while True:
            if self.client.status != "running":
                raise CommClosedError
            try:
                threads: dict[str, int] = self.client.sync(
                    self.client.scheduler.ncores_running, callback_timeout=self.patience
                )
            except OSError as error:
                raise CommClosedError from error
            if self.chosen:
                threads = {address: threads[address] for address in threads.keys() & self.chosen}
            if threads:
                return threads
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"The scheduler has had no workers that take tasks for {self.patience:g} s. "
                    f"Start some, or give more memory to any that have paused. {_RESUME}"
                )
            time.sleep(_POLL_SECONDS / 5)

    def choose(self, count: int) -> None:
        available = sorted(self.wait_for_workers())
        if len(available) < count:
            raise ClusterError(f"{count} workers are needed, and the cluster has {len(available)}.")
        self.chosen = available[:count]

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise ClusterError(
                f"{error.allowed_failures + 1} workers died on one {key_split(error.task)} task, "
                f"probably for want of memory. Give each worker more. {_RESUME}"
            ) from error
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise ClusterError(
                f"The scheduler was lost. Start the cluster again. {_RESUME}"
            ) from error


@contextmanager
def using_only(workers: int) -> Iterator[None]:
    """Runs that start in this block leave the rest of their cluster idle, to measure scaling."""
    token = _wanted.set(workers)
    try:
        yield
    finally:
        _wanted.reset(token)


@contextmanager
def open_workers(
    connection: AbstractContextManager[Client], work: Folder, progress: Progress
) -> Iterator[Workers]:
    with connection as client:
        workers = Workers(client)
        with workers.explaining_faults():
            if wanted := _wanted.get():
                workers.choose(wanted)
            threads = workers.wait_for_workers()
            preflight.check_versions(client, workers.patience)
            preflight.check_shared(client, work, workers.patience)
            client.register_plugin(_OneCorePerThread(), name="catint")
        count, total = len(threads), sum(threads.values())
        workers.description = {"kind": "cluster", "workers": count, "threads": total}
        progress.say(f"Workers: {count}, threads in all: {total}")
        try:
            yield workers
        finally:
            with suppress(ValueError, ClosedClientError, CommClosedError):
                client.unsubscribe_topic(workers.topic)


_sent: WeakKeyDictionary[Worker, int] = WeakKeyDictionary()


def _publish(topic: str, report: Report) -> None:
    """On a worker: report a task, with the bytes that Dask has sent from here since the last."""
    worker = get_worker()
    total = worker.transfer_outgoing_bytes_total
    report["dask_bytes"] = total - _sent.get(worker, total)
    _sent[worker] = total
    worker.log_event(topic, report)


class _OneCorePerThread(WorkerPlugin):
    """Keeps Arrow and BLAS to a worker's share of its host, on workers that join later too."""

    def setup(self, worker: Worker) -> None:
        pa.set_cpu_count(worker.state.nthreads)
        threadpool_limits(1, "blas")
