"""`sweep`."""

import csv
import json
from collections import Counter

import pytest

from catint_dask import CatintError, evaluate, load_settings, sweep
from catint_dask.evaluation.grid import TABLES


def test_the_papers_grid(catint, pair_files, tmp_path):
    out = tmp_path / "out"
    done = catint("sweep", *pair_files, "-o", out)
    assert (done.status, "The best of 99 settings" in done.out) == (0, True)
    record = json.loads((out / "sweep.json").read_text())
    built = Counter(stage["name"] for stage in record["stages"])
    # The source is counted twice, as only hypernyms need its written forms.
    assert (built["count terms"], built["pick keywords"], built["fit"]) == (3, 2, 9)

    tables = {
        name: list(csv.DictReader((out / f"{name}.csv").read_text().splitlines()))
        for name in TABLES
    }
    systems = ("eci-svm", "eci-me", "kse-me")
    columns = [f"{system} at {value}" for value in (0, 0.01, 0.05) for system in systems]
    alone = evaluate(*pair_files, preset="kse-me", source_lambda=0.3, destination_lambda=0.01)
    for name, rows in tables.items():
        assert list(rows[0]) == ["source lambda", *columns]
        assert [float(row["source lambda"]) for row in rows] == [step / 10 for step in range(11)]
        assert float(rows[3]["kse-me at 0.01"]) == alone.measures[name]
    assert (out / "tables.md").read_text().count("\n| 0.3 | ") == 6
    for name in ("precision", "recall", "f1"):
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")

    best = max(float(row[column]) for row in tables["micro_f1"] for column in columns)
    assert evaluate(*pair_files, config=out / "best.toml").measures["micro_f1"] == best
    assert not (out / ".catint").exists()


def test_another_grid_on_worker_processes(pair_files, tmp_path):
    grid = {"source_lambda": 0.2, "destination_lambdas": [0.05], "alphas": [0, 0.3]}
    result = sweep(*pair_files, tmp_path / "threads", best_by="accuracy", **grid)
    names = ["eci-svm", "eci-me", "kse-me alpha 0.3"]
    assert [(point.system, point.source_lambda) for point in result.points] == [
        (name, 0.2) for name in names
    ]
    assert result.best.measures["accuracy"] == max(p.measures["accuracy"] for p in result.points)
    assert load_settings(config=tmp_path / "threads" / "best.toml") == result.settings
    assert sweep(*pair_files, tmp_path / "workers", workers=2, **grid).points == result.points


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"systems": ["kse"]}, "no preset 'kse'"),
        ({"source_lambdas": [0, 1.5]}, "source_lambda cannot be 1.5"),
        ({"source_lambdas": []}, "not empty"),
        ({"alpha": 0.2, "alphas": [0.1]}, "one alpha"),
        ({"classifier": "svm"}, "eci-svm and eci-me are the same system"),
        ({"best_by": "speed"}, "best_by cannot be"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(CatintError, match=message):
        sweep("absent.csv", "absent.csv", tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_persons_file_is_not_overwritten(catint, pair_files, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    assert catint("sweep", *pair_files, "-o", tmp_path).status == 2
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_stopped_sweep_resumes(pair_files, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    grid = {"preset": "eci-me", "source_lambdas": [0, 0.5], "destination_lambda": 0}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("catint_dask.pipeline.study.sweep.measure", interrupt)
        sweep(*pair_files, tmp_path / "out", **grid)
    sweep(*pair_files, tmp_path / "out", **grid)
    built = [
        stage["name"] for stage in json.loads((tmp_path / "out/sweep.json").read_text())["stages"]
    ]
    assert (built.count("fit"), built.count("place")) == (0, 1)
