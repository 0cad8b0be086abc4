import os
import shutil
import signal
import socket
import time

import dask
import psutil
import pyarrow as pa
import pytest
from distributed import Client
from threadpoolctl import threadpool_info

from catint_dask.errors import CatintError
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.engine import ClusterError
from catint_dask.storage import Folder


@pytest.fixture
def work(tmp_path):
    return Folder.at(tmp_path / "work")


def impatient():
    return dask.config.set({"distributed.comm.timeouts.connect": "1s"})


def joined(scheduler):
    with Client(scheduler.address, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=60)
    return Where(scheduler=scheduler.address)


def listening(processes):
    found = [link for process in processes for link in process.net_connections()]
    return {link.laddr for link in found if link.status == psutil.CONN_LISTEN}


def test_local_workers(work):
    def cores(_):
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return os.getpid(), max(pa.cpu_count(), *blas)

    def fail(_):
        raise CatintError("the cause")

    client = psutil.Process()
    environment, earlier = dict(os.environ), listening([client])
    with open_run(work, Where(workers=2)) as run:
        with run.step("count"):
            threads = dict(run.map(lambda item: time.sleep(0.05) or cores(item), range(12)))
        assert list(threads.values()) == [1, 1]
        assert run.stages[0]["peak_memory"] > run.stages[0]["client_peak_memory"]
        assert run.stages[0]["task_seconds"] >= 12 * 0.05
        addresses = listening([client, *map(psutil.Process, threads)]) - earlier
        assert {address.ip for address in addresses} == {"127.0.0.1"}
        with pytest.raises(CatintError, match=r"^the cause$"):
            run.map(fail, [0])
    assert not any(map(psutil.pid_exists, threads))
    assert {**os.environ, "PYTEST_CURRENT_TEST": ""} == {**environment, "PYTEST_CURRENT_TEST": ""}


def test_the_callers_client_is_used_and_left_open(work, scheduler, add_worker):
    worker = add_worker("--no-nanny")
    with Client(scheduler.address) as client:
        with open_run(work, Where()) as run:
            assert run.map(lambda _: os.getpid(), [0]) == [worker.pid]
        assert client.submit(abs, -1).result() == 1


def test_a_scheduler_that_refuses_or_never_answers_gives_a_message(work):
    with socket.socket() as server, impatient():
        server.bind(("127.0.0.1", 0))
        where = Where(scheduler=f"tcp://127.0.0.1:{server.getsockname()[1]}")
        for _ in range(2):
            with pytest.raises(ClusterError, match="Cannot connect"), open_run(work, where):
                pass
            server.listen()


@pytest.mark.parametrize("address", ["", "ftp://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_an_address_that_is_none_gives_a_message(work, address):
    with pytest.raises(CatintError, match="scheduler"), open_run(work, Where(scheduler=address)):
        pass


def test_a_scheduler_with_no_workers_gives_a_message(work, scheduler, add_worker):
    where = Where(scheduler=scheduler.address)
    with impatient(), pytest.raises(ClusterError, match="no workers"), open_run(work, where):
        pass
    add_worker("--no-nanny")
    joined(scheduler)
    with impatient(), open_run(work, where) as run, pytest.raises(ClusterError, match="no workers"):
        run.map(lambda _: os._exit(1), [0])


@pytest.mark.parametrize("fate", [signal.SIGTERM, signal.SIGSTOP])
def test_a_scheduler_that_closes_or_freezes_gives_a_message(work, scheduler, add_worker, fate):
    add_worker("--no-nanny")
    where, pid = joined(scheduler), scheduler.pid
    with impatient(), pytest.raises(ClusterError, match="was lost"), open_run(work, where) as run:
        run.map(lambda _: os.kill(pid, fate) or time.sleep(30), [0])


def test_a_worker_with_other_code_is_named(work, scheduler, add_worker, repository, tmp_path):
    copy = shutil.copytree(repository / "catint_dask", tmp_path / "other" / "catint_dask")
    with (copy / "errors.py").open("a") as file:
        file.write("# a later commit\n")
    add_worker("--no-nanny", env={"PYTHONPATH": str(copy.parent)}, cwd=tmp_path)
    message = r"worker at tcp://127.0.0.1:\d+ has catint-dask .* same versions"
    with pytest.raises(ClusterError, match=message), open_run(work, joined(scheduler)):
        pass
