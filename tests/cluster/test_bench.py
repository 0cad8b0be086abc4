import json

import pytest
from distributed import Client

import catint_dask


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
