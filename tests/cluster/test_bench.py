import json

import pytest
from distributed import Client

import catint_dask
from catint_dask.evaluation import scaling

STAGE = {
    "name": "fit",
    "started": 1.0,
    "seconds": 650.0,
    "client_seconds": 2.0,
    "task_seconds": 648.0,
    "tasks": 1000,
    "graphs": 1,
    "chain_seconds": 8.0,
    "chain_tasks": 1,
    "chain_bytes": 0,
    "result_bytes": 0,
    "written_bytes": 0,
    "read_bytes": 1000 * 125e6,  # every task reads one file, which takes a second to fetch
    "distinct_read_bytes": 125e6,
}


def test_the_projection_agrees_with_a_case_worked_by_hand():
    run = {"seconds": 654.0, "stages": [STAGE]}
    on_16, on_256 = scaling.project(run, 16), scaling.project(run, 256)
    assert on_16["causes"] == {
        "shared work": 40.0,
        "the client": 2.0,
        "the slowest chain of tasks": 8.0,
        "scheduling": 1.03,
        "traffic": 1.0,
        "start and end": 4.0,
    }
    assert (on_16["seconds"], on_16["limit"]) == (56.03, "shared work")
    assert (on_256["seconds"], on_256["limit"]) == (18.53, "the slowest chain of tasks")


def test_stages_that_overlap_leave_the_right_time_outside_them():
    spans = [(1, 5), (2, 2), (5, 3), (9, 1)]
    stages = [{**STAGE, "started": start, "seconds": seconds} for start, seconds in spans]
    assert scaling.project({"seconds": 11, "stages": stages}, 16)["causes"]["start and end"] == 3


def test_bench_on_part_of_a_cluster(catint, scheduler, add_worker, tmp_path):
    add_worker("--nworkers", 2)
    with Client(scheduler.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
    command = ["bench", "-o", tmp_path / "out", "--entries", 100, "--scheduler", scheduler.address]
    assert "the cluster has 2" in catint(*command, "--workers", "1,3").err
    ran = catint(*command)
    assert ran.status == 0, ran.err
    assert "A projection, not measured" in ran.out
    result = json.loads((tmp_path / "out" / "bench.json").read_text())
    points = [(run["entries"], run["workers"], run["threads"]) for run in result["runs"]]
    assert points == [(100, 1, 1), (100, 2, 2), (200, 2, 2)]
    assert not any(stage["resumed"] for run in result["runs"] for stage in run["stages"][:2])
    one, _, double = result["runs"]
    assert result["weak"][1]["efficiency"] == round(one["seconds"] / double["seconds"], 3)
    assert [row["workers"] for row in result["projection"]["projected"]] == [16, 64, 256]
    files = {path.name: path for path in (tmp_path / "out").iterdir()}
    assert set(files) == {"bench.json", "scaling.png", "stages.png"}
    assert files["scaling.png"].read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "options", [{"workers": [0]}, {"entries": [5]}, {"entries": [10**10]}, {"repeats": 0}]
)
def test_counts_that_cannot_work_are_refused(options, tmp_path):
    with pytest.raises(catint_dask.CatintError, match="--entries"):
        catint_dask.bench(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
