import subprocess
import sys
import threading
import time

import dask
import dask.system
import numpy as np
import pytest

from catint_dask.errors import CatintError
from catint_dask.pipeline import run as run_module
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.compiling import NOTICE
from catint_dask.storage import Folder


@pytest.fixture
def work(tmp_path):
    return Folder.at(tmp_path / "work")


@pytest.fixture
def run(work):
    with open_run(work, Where()) as run:
        yield run


def test_threads_open_no_socket_and_do_not_import_distributed(tmp_path):
    script = """
import sys
sys.addaudithook(lambda event, _: event == "socket.__new__" and print("a socket"))
import dask
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.storage import Folder
with open_run(Folder.at(sys.argv[1]), Where()) as run:
    print(run.map(abs, [-1, -2]), run.compute(dask.delayed(abs)(-3)), "distributed" in sys.modules)
"""
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert said == "[1, 2] (3,) False\n"


def test_items_start_and_return_in_the_order_given(work, monkeypatch):
    monkeypatch.setattr(dask.system, "CPU_COUNT", 1)
    begun = []
    with open_run(work, Where()) as run:
        results = run.map(lambda item: begun.append(item) or (item,), range(120))
    assert begun == list(range(120))
    assert results == [(item,) for item in range(120)]


def test_items_that_look_like_tasks_are_left_alone(run):
    items = [(len, "abc"), [1, [2]], {"a": (abs, -1)}, None]
    assert run.map(lambda item: item, items) == items


def test_a_stage_is_built_again_only_for_other_inputs_or_other_code(work, monkeypatch):
    def stage(inputs):
        with open_run(work, Where()) as run:
            for _ in range(2):
                run.stage("count", inputs, lambda folder: {})
        [entry] = run.stages
        return entry["resumed"]

    assert [stage([1]), stage([1]), stage([2])] == [False, True, False]
    monkeypatch.setattr(run_module, "code_digest", lambda: "a later release")
    assert not stage([1])


def test_what_an_unfinished_stage_left_is_gone_when_it_is_built_again(run):
    def fail(folder):
        folder.write_json("left.json", 1)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run.stage("count", [], fail)
    stage = run.stage("count", [], lambda folder: {"found": folder.exists("left.json")})
    assert stage.facts == {"found": False}


def test_one_stage_asked_for_twice_at_once_is_built_once(run):
    builds = []

    def job():
        return run.stage("count", [], lambda folder: builds.append(time.sleep(0.05)) or {})

    first, second = run.together(job, job)
    assert first == second
    assert len(builds) == 1


def test_jobs_overlap_but_share_the_cores_and_keep_their_own_figures(work, monkeypatch):
    monkeypatch.setattr(dask.system, "CPU_COUNT", 2)
    both = threading.Barrier(2, timeout=30)

    def job(name, tasks):
        with run.step(name):
            both.wait()
            return run.map(lambda _: time.sleep(0.002) or threading.get_ident(), range(tasks))

    with open_run(work, Where()) as run:
        few, many = run.together(lambda: job("few", 9), lambda: job("many", 20))
    assert len({*few, *many}) <= 2
    assert {stage["name"]: stage["tasks"] for stage in run.stages} == {"few": 9, "many": 20}


def test_a_failed_job_stops_the_others_and_gives_its_own_error(run):
    def endless():
        while True:
            run.map(abs, range(4))

    def fail(_):
        raise CatintError("the cause")

    with pytest.raises(CatintError, match="the cause"):
        run.together(endless, lambda: run.map(fail, [0]))


def test_a_stage_counts_its_traffic(run):
    def build(folder):
        write = dask.delayed(lambda: folder.write_arrays("a", {"x": np.zeros(1000)}))()
        read = dask.delayed(lambda _: len(folder.read_arrays("a")))
        run.compute(*(read(write) for _ in range(3)))
        return {}

    run.stage("count", [], build)
    [stage] = run.stages
    assert stage["distinct_read_bytes"] == 8064
    assert stage["read_bytes"] == 3 * 8064
    assert stage["written_bytes"] == 8064 + len("{}")
    assert stage["peak_memory"] == stage["client_peak_memory"] > 10e6


def test_the_trace_orders_what_waited_and_nothing_else(run):
    def stage(name, *earlier):
        def build(folder):
            run.map(lambda _: folder.write_arrays("a", {"x": np.zeros(10)}), [0], name)
            run.map(lambda each: each.folder.read_arrays("a"), earlier, "read")
            return {}

        return run.stage(name, [], build)

    # One thread finds the first stage already built by the other.
    run.together(lambda: stage("left", stage("first")), lambda: stage("right", stage("first")))
    stage("last")
    trace = run.trace.record()
    steps, before = trace["steps"], []
    for step in steps:
        before.append(set().union(*(before[need] | {steps[need].task} for need in step.needs)))
    waited = {step.task: found - {"", "read"} for step, found in zip(steps, before, strict=True)}
    assert waited["left"] == waited["right"] == {"first"}
    assert waited["last"] == {"first", "left", "right"}
    assert [step.files for step in steps if step.task == "read"] == [[0], [0]]
    assert trace["file_bytes"] == [192]


def test_progress_goes_to_standard_error_and_tells_of_compiling_once(work, capsys):
    import numba

    for _ in range(2):
        with open_run(work, Where(), progress=True) as run:
            run.stage("count", [], lambda _: {"n": run.map(numba.njit(lambda n: n), [1, 0.5])})
    out, err = capsys.readouterr()
    notice, built, resumed = err.splitlines()
    assert (out, notice, resumed.split()) == ("", NOTICE, ["count", "resumed"])
    assert built.startswith("count") and built.endswith(" s")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "--workers must be"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
        ({"scheduler": "tcp://127.0.0.1:1", "tls_ca": __file__}, "tls://"),
        ({"scheduler": "tls://127.0.0.1:1", "tls_ca": __file__}, "mutual"),
        ({"scheduler": "tls://127.0.0.1:1", "tls_ca": __file__, "tls_cert": "gone"}, "--tls-cert"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(CatintError, match=message):
        Where(**options)
