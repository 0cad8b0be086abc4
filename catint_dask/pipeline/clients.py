"""Dask clients: for a new local cluster, for a scheduler's address, or the caller's own."""

import asyncio
import atexit
import gc
import logging
import os
import signal
import ssl
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

import dask
from dask.utils import parse_timedelta
from distributed import Client, LocalCluster, Security, default_client
from distributed.comm import core as comm
from distributed.utils import silence_logging_cmgr
from distributed.versions import VersionMismatchWarning

from catint_dask.pipeline.engine import ClusterError

_CLOSE_SECONDS = 5
_LOCAL = {
    # Dask's HTTP servers cannot be turned off, but they can be left with nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Every task on a dead worker is a suspect, so Dask's 3 would soon condemn an innocent one.
    "distributed.scheduler.allowed-failures": 10,
    # Tasks of one name differ a hundredfold in length, so an idle worker has to take some soon.
    "distributed.scheduler.work-stealing-interval": "50ms",
    "distributed.scheduler.bandwidth": "1GB",  # a first guess; Dask's own is for a network
    # Diagnostics that nobody sees here, and that take cores from the work.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "5s",
    # Most of a worker's resident memory is mapped files, which the system drops when it is
    # short. Judged by that figure, workers would pause for ever. Results still spill to disk.
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
    # Dask's default makes every large NumPy array fault its pages in afresh.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


def callers() -> AbstractContextManager[Client] | None:
    """The caller's client, which is left open."""
    try:
        return nullcontext(default_client())
    except ValueError:
        return None


@contextmanager
def start_local(workers: int) -> Iterator[Client]:
    """One-thread worker processes that listen on loopback only and end when this process does."""
    with (
        dask.config.set(_LOCAL),
        _restoring_environment(),
        tempfile.TemporaryDirectory(prefix="catint-", ignore_cleanup_errors=True) as scratch,
        _local_cluster(workers, scratch) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def _local_cluster(workers: int, scratch: str) -> Iterator[LocalCluster]:
    with ExitStack() as stack:
        # Dask cannot close half a cluster, so it starts where Ctrl-C does not reach it.
        with ThreadPoolExecutor(1) as pool:
            starting = pool.submit(lambda: stack.enter_context(_new_cluster(workers, scratch)))
            cluster = starting.result()
        yield cluster


def _new_cluster(workers: int, scratch: str) -> LocalCluster:
    try:
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=scratch,
            silence_logs=logging.CRITICAL,
            preload=[__name__],
        )
    except RuntimeError as error:
        raise ClusterError(
            f"The workers did not start ({error.__cause__ or error}). A script that asks for "
            "workers must do so under `if __name__ == '__main__':`."
        ) from error


def dask_setup(worker: object) -> None:
    """Dask calls this in each local worker."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches them all, but is the client's
    gc.set_threshold(200_000)  # collections would walk all that the libraries import
    atexit.register(os._exit, 0)  # the client would wait while Python unloads its libraries


@contextmanager
def _restoring_environment() -> Iterator[None]:
    """Dask sets its workers' variables in the process that starts them."""
    before = set(os.environ)
    try:
        yield
    finally:
        for name in set(os.environ) - before:
            del os.environ[name]


@contextmanager
def connect(
    address: str, ca: str | Path | None, cert: str | Path | None, key: str | Path | None
) -> Iterator[Client]:
    """With no files given, TLS follows Dask's own configuration."""
    files = {"tls_ca_file": ca, "tls_client_cert": cert, "tls_client_key": key}
    with ExitStack() as stack:
        # Faults reach the user as one message, so Dask's own account of them is not wanted.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        try:
            security = Security(**{name: str(file) for name, file in files.items() if file})
            if (
                address.startswith("tls://")
                and not security.get_tls_config_for_role("client")["cert"]
            ):
                raise ClusterError(
                    f"The scheduler at {address} needs a certificate: "
                    "give --tls-ca, --tls-cert and --tls-key."
                )
            with ThreadPoolExecutor(1) as pool:  # this thread may have an event loop already
                pool.submit(asyncio.run, _knock(address, security)).result()
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client = Client(address, security=security, set_as_default=False)
        except (OSError, ValueError, TypeError, ImportError) as error:
            raise ClusterError(_refusal(address, error)) from error
        try:
            yield client
        finally:
            with suppress(OSError):
                client.close(timeout=_CLOSE_SECONDS)


def patience() -> float:
    """How many seconds to wait for a scheduler or for workers: Dask's own setting."""
    return float(parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"), "seconds"))


async def _knock(address: str, security: Security) -> None:
    """A client would wait for ever on a port that is open and never answers."""
    connecting = comm.connect(address, **security.get_connection_args("client"))
    await (await asyncio.wait_for(connecting, patience() + 1)).close()


def _refusal(address: str, error: BaseException) -> str:
    while isinstance(error.__cause__, Exception):
        error = error.__cause__
    advice = "Check the address, and that the scheduler is running"
    if address.startswith("tls://") or isinstance(error, ssl.SSLError):
        advice += " and has the same certificate authority as --tls-ca and --tls-cert"
    return f"Cannot connect to the scheduler at {address} ({str(error) or 'no answer'}). {advice}."
