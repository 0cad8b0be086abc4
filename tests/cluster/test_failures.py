"""Whatever goes wrong, the same command ends with the placements of an undisturbed run."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pyarrow.parquet as pq
import pytest
from dask.utils import key_split
from distributed import Client, SchedulerPlugin, WorkerPlugin

PLACING = "descend-section"


def check_result(job, out):
    assert pq.read_table(out / "placements.parquet").equals(job.placements)
    for name in ("mapping.csv", "review.csv", "filed.csv"):
        assert (out / name).read_bytes() == (job.out / name).read_bytes()
    return json.loads((out / "run.json").read_text())


def check_resumes(catint, job, out, finished="fit"):
    assert not (out / "run.json").exists()
    assert catint(*job.command(out)).status == 0
    stages = check_result(job, out)["stages"]
    assert finished in {stage["name"] for stage in stages if stage["resumed"]}


def test_local_workers_agree_with_threads(catint, job, tmp_path):
    assert catint(*job.command(tmp_path), "--workers", 2).status == 0
    assert check_result(job, tmp_path)["cluster"] == {"kind": "cluster", "workers": 2, "threads": 2}


def test_killed_workers_cost_only_time(catint, job, scheduler, add_worker, tmp_path):
    kills = tmp_path / "kills"
    kills.mkdir()
    # Passes are let through at first, so that the worker dies holding results that others need.
    spared = {"clean-rows": 0, "iis-pass": 5, "iis-step": 5, "search-section": 0, PLACING: 0}

    class Killer(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            name = key_split(key).replace("_", "-")
            if finish == "executing" and name in spared and not (kills / name).exists():
                spared[name] -= 1
                if spared[name] < 0:
                    (kills / name).touch()
                    os.kill(os.getpid(), signal.SIGKILL)

    add_worker("--nworkers", 2)
    with Client(scheduler.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        client.register_plugin(Killer())
    ran = catint(*job.command(tmp_path / "out"), "--scheduler", scheduler.address)
    assert ran.status == 0, ran.err
    assert {path.name for path in kills.iterdir()} == set(spared)
    check_result(job, tmp_path / "out")


def test_a_lost_scheduler_gives_a_message(catint, job, scheduler, add_worker, tmp_path):
    class Killer(SchedulerPlugin):
        def transition(self, key, start, finish, *_, **__):
            if key_split(key) == PLACING and finish == "processing":
                os.kill(os.getpid(), signal.SIGKILL)

    add_worker("--no-nanny")
    with Client(scheduler.address, set_as_default=False) as client:
        client.register_plugin(Killer())
    ran = catint(*job.command(tmp_path / "out"), "--scheduler", scheduler.address, "--quiet")
    assert ran.status == 2
    assert ran.err.startswith("catint: The scheduler was lost.") and ran.err.count("\n") == 1
    check_resumes(catint, job, tmp_path / "out")


# A local cluster's scheduler lives in the client's process, and loads this as it starts.
STOP_WHILE_PLACING = f"""
import os, signal
from dask.utils import key_split
from distributed import SchedulerPlugin

class Stopper(SchedulerPlugin):
    armed = True
    def transition(self, key, start, finish, *_, **__):
        if self.armed and key_split(key) == "{PLACING}" and finish == "processing":
            self.armed = False
            STOP

def dask_setup(scheduler):
    scheduler.add_plugin(Stopper())
"""


@pytest.mark.parametrize(
    ("stop", "status"),
    [("os.kill(os.getpid(), signal.SIGKILL)", -9), ("os.killpg(0, signal.SIGINT)", 130)],
    ids=["killed", "ctrl-c"],
)
def test_a_stopped_client_takes_its_workers_with_it(
    catint, job, start, until, tmp_path, stop, status
):
    preload = tmp_path / "stopper.py"
    preload.write_text(STOP_WHILE_PLACING.replace("STOP", stop))
    environment = {
        "DASK_DISTRIBUTED__SCHEDULER__PRELOAD": repr([str(preload)]),
        "TMPDIR": str(tmp_path),
    }
    command = ["catint", *job.command(tmp_path / "out"), "--workers", 2, "--quiet"]
    client = start(*command, env=environment, stderr=subprocess.PIPE)
    assert client.wait(120) == status
    until(lambda: not group_of(client))
    if status == 130:
        assert client.stderr.read() == "catint: interrupted\n"
    check_resumes(catint, job, tmp_path / "out")


def test_ctrl_c_while_workers_start(job, start, until, tmp_path):
    preload = tmp_path / "stopper.py"
    preload.write_text("import os, signal\ndef dask_setup(nanny): os.killpg(0, signal.SIGINT)")
    environment = {"DASK_DISTRIBUTED__NANNY__PRELOAD": repr([str(preload)])}
    command = ["catint", *job.command(tmp_path / "out"), "--workers", 1, "--quiet"]
    client = start(*command, env=environment, stderr=subprocess.PIPE)
    assert client.communicate(timeout=120)[1] == "catint: interrupted\n"
    until(lambda: not group_of(client))


def test_workers_start_under_a_long_temporary_path(job, start, tmp_path):
    (temporary := tmp_path / ("long" * 30)).mkdir()
    command = ["catint", *job.command(tmp_path / "out"), "--workers", 1, "--quiet"]
    assert start(*command, env={"TMPDIR": str(temporary)}).wait(120) == 0
    check_result(job, tmp_path / "out")


def group_of(leader):
    """The living processes that were started under this one."""
    found = []
    for process in psutil.process_iter(["status"]):
        with suppress(ProcessLookupError):
            if process.info["status"] != "zombie" and os.getpgid(process.pid) == leader.pid:
                found.append(process)
    return found


def test_ctrl_c_on_threads(catint, job, start, tmp_path):
    script = """
import os, signal, sys
from catint_dask.cli.main import main
once = iter([True])
def watch(event, details):
    if event == "open" and "classifiers-" in str(details[0]) and next(once, False):
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(watch)
sys.exit(main())
"""
    command = [sys.executable, "-c", script, *job.command(tmp_path), "--quiet"]
    client = start(*command, stderr=subprocess.PIPE)
    assert client.communicate(timeout=120)[1] == "catint: interrupted\n"
    assert client.returncode == 130
    check_resumes(catint, job, tmp_path, "vocabulary")


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_a_full_disk_gives_a_message(catint, job, tmp_path):
    needed = sum(path.stat().st_size for path in job.out.rglob("*"))
    small = ["mount", "-t", "tmpfs", "-o", f"size={needed // 2}", "tmpfs", tmp_path]
    if subprocess.run(small).returncode:
        pytest.skip("mounting is not allowed here")
    try:
        ran = catint(*job.command(tmp_path / "out"), "--quiet")
        assert ran.status == 2
        assert ran.err.startswith("catint: The disk is full.") and ran.err.count("\n") == 1
        subprocess.run(["mount", "-o", f"remount,size={needed * 10}", tmp_path], check=True)
        check_resumes(catint, job, tmp_path / "out", "read destination")
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
