import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def until():
    """Wait for a condition, and give its value."""

    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture
def start():
    """Start a command in a process group of its own, which is killed after the test."""
    started = []

    def popen(*command, env=(), **options):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        process = subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, "PATH": path, **dict(env)},
            start_new_session=True,
            text=True,
            **options,
        )
        started.append(process)
        return process

    yield popen
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def scheduler(start, until, tmp_path):
    """A scheduler process on loopback, with `.address`, and no workers."""
    file = tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    process = start("dask", "scheduler", *loopback, "--no-dashboard", "--scheduler-file", file)
    until(lambda: file.exists() and file.read_text().endswith("}"))
    process.address = json.loads(file.read_text())["address"]
    return process


@pytest.fixture
def add_worker(start, scheduler):
    def add(*options, **popen):
        loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command = ["dask", "worker", scheduler.address, "--nthreads", "1", *loopback, *options]
        return start(*command, **popen)

    return add


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """A made-up pair, options that cut it into many tasks, and its result on threads."""
    import catint_dask
    from catint_dask.madeup.directories import write_pair
    from catint_dask.storage import Folder

    folder = tmp_path_factory.mktemp("job")
    write_pair(Folder.at(folder), 2000)
    files = folder / "source.parquet", folder / "destination.parquet"
    result = catint_dask.integrate(*files, folder / "out", task_size=15_000)
    return SimpleNamespace(
        files=files,
        options=["--task-size", 15_000],
        command=lambda out: ["integrate", *files, "-o", out, "--task-size", 15_000],
        out=folder / "out",
        placements=result.placements(),
    )
