"""`evaluate`."""

import csv
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from catint_dask import CatintError, evaluate, integrate, load_settings, train
from catint_dask.evaluation.splits import held_out
from catint_dask.pipeline.placing import place
from catint_dask.pipeline.scratch import scratch_run
from catint_dask.pipeline.study.evaluate import read_pair
from catint_dask.pipeline.study.trial import prepare_trial
from catint_dask.pipeline.training import train_model

SHARED = pa.array([f"d{number}" for number in range(150, 240)])


def split(destination, ids):
    hidden = np.isin(destination["id"], ids)
    return destination.filter(~hidden), destination.filter(hidden)


def placements_in_trial(source, destination, preset, holdout):
    settings = load_settings(preset)
    with scratch_run(None, {}, []) as run:
        trial = prepare_trial(
            run, *read_pair(run, source, destination, settings), "auto", holdout, None
        )
        model = train_model(run, trial.destination, settings.for_model())
        placed = place(run, trial.source, model, settings)
        found = pa.concat_tables(map(placed.placements, trial.source.parts)).drop(["link"])
        return trial.destination.tree().table.to_pylist(), found.to_pylist()


@pytest.mark.parametrize(
    ("preset", "holdout"), [("default", 0.4), ("default", 1), ("kse-me", 1), ("eci-svm", 0.4)]
)
def test_scrambling_the_hidden_labels_changes_no_placement(pair, small_parts, preset, holdout):
    source, destination = pair
    rest, hidden = split(destination, SHARED.filter(held_out(SHARED, holdout)))
    paths = ["Tools", "Animals > Dogs", "Animals > Dogs > Puppy", "Kitten Shop", "Plants"]
    labels = [np.random.default_rng(0).choice(paths, len(hidden))]
    scrambled = pa.concat_tables([rest, hidden.set_column(1, "category", labels)])
    expected = placements_in_trial(source, destination, preset, holdout)
    assert placements_in_trial(source, scrambled, preset, holdout) == expected
    # The same change to rows that are not hidden does show.
    seen = hidden.set_column(0, "id", [[f"new{row}" for row in range(len(hidden))]])
    changed = pa.concat_tables([destination, seen.set_column(1, "category", labels)])
    assert placements_in_trial(source, changed, preset, holdout)[1] != expected[1]


@pytest.mark.parametrize("preset", ["default", "kse-me"])
def test_it_scores_what_integrate_does_without_those_rows(pair, tmp_path, preset):
    source, destination = pair
    rest, hidden = split(destination, SHARED)
    integrate(source, rest, tmp_path, preset=preset)
    truth = {(row["id"], row["category"]) for row in hidden.to_pylist()}
    rows = pq.read_table(tmp_path / "placements.parquet").to_pylist()
    right = [row for row in rows if (row["id"], row["category"]) in truth]
    result = evaluate(source, destination, preset=preset)
    assert result.measures["accuracy"] == sum(row["rank"] == 1 for row in right) / 90
    assert result.measures["top3_accuracy"] == len({r["id"] for r in right if r["rank"] <= 3}) / 90
    assert result.measures["accuracy"] > 0.7

    def steps(pairs):
        return {(key, step) for key, path in pairs for step in (path, path.split(" > ")[0])}

    tested = [row for row in rows if row["accepted"] and row["id"] in SHARED.to_pylist()]
    filed = steps((row["id"], row["category"]) for row in tested)
    assert result.measures["micro_precision"] == len(filed & steps(truth)) / len(filed)
    assert result.measures["micro_recall"] == len(filed & steps(truth)) / len(steps(truth))

    answered = evaluate(source, rest, answers=hidden, preset=preset)
    assert answered.measures == result.measures
    assert ("hopeful" in result.notes[0], answered.notes) == (True, [])


def test_a_share_is_tested_and_the_rest_stay_linked(pair):
    facts = evaluate(*pair, holdout=0.3, preset="eci-me").facts
    assert 15 < facts["test_documents"] == facts["hidden_documents"] < 40
    assert facts["test_documents"] + facts["known_links"] == 90
    assert facts["training_documents"] + facts["hidden_documents"] == 240


def test_answered_documents_are_hidden_with_links_turned_off(pair):
    answers = split(pair[1], SHARED[:30])[1]
    facts = evaluate(*pair, answers=answers, link="none", preset="eci-me").facts
    assert (facts["test_documents"], facts["hidden_documents"], facts["known_links"]) == (30, 30, 0)


def test_a_second_listing_under_the_same_url_is_hidden_too(pair):
    source, destination = (
        table.append_column("url", [[f"https://a.example/{key}" for key in table["id"]]])
        for table in pair
    )
    twin = pa.Table.from_pylist([destination.to_pylist()[200] | {"id": "twin"}])
    facts = evaluate(source, pa.concat_tables([destination, twin]), preset="eci-me").facts
    assert (facts["hidden_documents"], facts["known_links"]) == (91, 0)


def test_only_a_category_that_is_listed_by_itself_outlives_its_hidden_documents(pair):
    source, destination = pair
    rows = destination.to_pylist()
    rows[200]["category"], rows[201]["category"] = "Listed", "Unlisted"
    destination = pa.Table.from_pylist([*rows, {"category": "Listed"}])
    paths = {row["path"] for row in placements_in_trial(source, destination, "eci-me", 1)[0]}
    assert paths & {"Listed", "Unlisted"} == {"Listed"}
    scores = evaluate(source, destination, preset="eci-me").categories.to_pylist()
    assert [(r["documents"], r["recall"]) for r in scores if r["category"] == "Unlisted"] == [
        (1, 0)
    ]


def test_a_file_of_answers(pair, tmp_path):
    (file := tmp_path / "answers.csv").write_text(
        "ID;category;Correct category\nd245;x;tools\nd246;x;Moon\nd247;x;\nnobody;x;Tools\n"
        "d155;x;Tools\n"
    )
    result = evaluate(*pair, answers=file)
    assert (result.facts["test_documents"], result.facts["hidden_documents"]) == (3, 1)
    assert result.measures["accuracy"] == pytest.approx(2 / 3)
    assert result.confusions["category"].to_pylist() == ["Moon"]
    assert "1 ids" in result.notes[0]
    assert "'Moon'" in result.notes[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": 0}, "holdout cannot be"),
        ({"holdout": float("nan")}, "holdout cannot be"),
        ({"holdout": 1e-9}, "takes none of the 90"),
        ({"link": "none"}, "nothing to test on.*--answers"),
        ({"answers": pa.table({"id": ["d245"]})}, "needs the columns"),
        ({"answers": pa.table({"id": ["d245"], "category": ["Moon"]})}, "names no category"),
        ({"answers": pa.table({"id": ["x"], "category": ["Tools"]})}, "No id of the answers"),
    ],
)
def test_mistakes(pair, options, message):
    with pytest.raises(CatintError, match=message):
        evaluate(*pair, **options)


def test_hiding_everything_is_refused(pair):
    with pytest.raises(CatintError, match="none is left to learn"):
        evaluate(pair[1], pair[1])


def test_a_saved_model_is_refused(pair, tmp_path):
    train(pair[1], tmp_path, preset="eci-me")
    with pytest.raises(CatintError, match="Give its catalog"):
        evaluate(pair[0], tmp_path)


def test_the_command(catint, pair_files, tmp_path):
    out = tmp_path / "out"
    shown = catint("evaluate", *pair_files, "-o", out).out
    found = json.loads(catint("evaluate", *pair_files, "--json", "-o", out).out)
    averages = [f"{a}_{b}" for a in ("micro", "macro") for b in ("precision", "recall", "f1")]
    for name in ["accuracy", *averages]:
        low, high = found["intervals"][name]
        assert 0 <= low <= found[name] <= high <= 1
        assert f"{found[name]:.3f}  {low:.3f} to {high:.3f}" in shown
    assert "hopeful" in shown
    names = {file.name for file in out.iterdir()}
    assert names == {"evaluation.json", "categories.csv", "confusions.csv"}
    rows = list(csv.DictReader((out / "categories.csv").read_text().splitlines()))
    assert np.mean([float(row["f1"]) for row in rows]) == pytest.approx(found["macro_f1"])
