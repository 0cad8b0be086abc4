import json
import shutil

import pytest

import catint_dask


@pytest.fixture
def model(repository, tmp_path):
    return shutil.copytree(repository / "tests/fixtures/model", tmp_path / "model")


@pytest.mark.parametrize("preset", ["default", "kse-me"])
def test_a_model_places_as_its_catalog_does(catint, examples, tmp_path, preset):
    direct = catint_dask.integrate(
        examples.source, examples.destination, tmp_path / "a", preset=preset
    )
    assert direct.statuses["linked"]
    assert (
        catint("train", examples.destination, "-o", tmp_path / "m", "--preset", preset).status == 0
    )
    assert sorted(path.name for path in (tmp_path / "m").iterdir()) == [
        "catalog",
        "model.json",
        "stages",
    ]
    moved = (tmp_path / "m").rename(tmp_path / "moved")
    saved = catint_dask.integrate(examples.source, moved, tmp_path / "b")
    assert saved.placements() == direct.placements()
    assert saved.mapping() == direct.mapping()
    assert saved.merged() == direct.merged()


def test_the_stored_model_still_works(shop, model):
    """If not, raise saved_model.FORMAT and run tests/fixtures/make_model.py."""
    verdicts = shop.verdicts(shop.run(model))
    expected = ["Food > Fruit", "Food > Bread", "Tools > Saws", "Tools > Drills"]
    assert [verdicts[name][0] for name in ("s0", "s3", "s6", "s9")] == expected


def flip_a_bit(path):
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 1
    path.write_bytes(contents)


@pytest.mark.parametrize(
    "harm", [flip_a_bit, lambda path: path.write_bytes(b""), lambda path: path.unlink()]
)
def test_harm_to_a_file_is_noticed(shop, model, harm):
    files = [path for path in model.rglob("*") if path.is_file()]
    manifest = json.loads((model / "model.json").read_text())
    assert {*manifest["files"], "model.json"} == {str(path.relative_to(model)) for path in files}
    for path in [model / "model.json", model / "catalog/tree-path.arrow", max(files)]:
        contents = path.read_bytes()
        harm(path)
        with pytest.raises(catint_dask.CatintError, match="is damaged"):
            shop.run(model)
        path.write_bytes(contents)


def test_a_newer_model_says_so(shop, model):
    manifest = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(manifest | {"format": manifest["format"] + 1}))
    with pytest.raises(catint_dask.CatintError, match="a newer catint"):
        shop.run(model)


@pytest.mark.parametrize(
    "conflict", [{"language": "german"}, {"preset": "eci-me"}, {"destination_branch": "Food"}]
)
def test_settings_that_training_has_fixed_are_refused(shop, model, conflict):
    with pytest.raises(catint_dask.CatintError, match="trained"):
        shop.run(model, **conflict)


def test_settings_that_agree_or_that_only_placing_uses_are_taken(shop, model):
    result = shop.run(model, language="english", min_confidence=0, exclude=["Food"])
    assert {verdict[0][:5] for verdict in shop.verdicts(result).values()} == {"Tools"}
    assert result.statuses["review"] == 0


def test_training_again_replaces_a_model_but_not_other_folders(shop, model):
    destination = shop.write(shop.folder / "destination.csv", shop.destination)
    assert catint_dask.train(destination, model).kept == []
    assert shop.run(model).record["destination"]["documents"] == len(shop.destination)
    (shop.folder / "catalog").mkdir()
    with pytest.raises(catint_dask.CatintError, match="no record of writing"):
        catint_dask.train(destination, shop.folder)


def test_a_model_is_not_saved_over_a_runs_work(shop):
    result = shop.run()
    with pytest.raises(catint_dask.CatintError, match="result of 'catint integrate'"):
        catint_dask.train(result.merged(), shop.out)
    assert catint_dask.explain(shop.out, "s0")
