"""`export`."""

import csv
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from sklearn.datasets import load_svmlight_file

from catint_dask import CatintError, export, inspect
from catint_dask.storage import Folder

PETS = pa.table(
    {
        "id": ["1", "2\n+1 9:9", "2\n+1 9:9", "3", "4"],
        "category": ["Pets > Dogs", "Pets > Cats", "Pets", "Tools", None],
        "text": ["the puppy puppies bone", "kitten", "kitten", "saw", "the"],
    }
)


def read_csv(file):
    with Path(file).open(newline="") as lines:
        return list(csv.DictReader(lines))


def read_vectors(file):
    """Each line's id, label and stems' values, through scikit-learn."""
    stems = [row["stem"] for row in read_csv(f"{file}.vocabulary.csv")]
    vectors, labels = load_svmlight_file(str(file), n_features=len(stems), zero_based=False)
    ids = [line.partition(" # ")[2][0] for line in file.read_text().splitlines()]
    values = [{stems[at]: row[at] for at in np.flatnonzero(row)} for row in vectors.toarray()]
    return sorted(zip(ids, labels.tolist(), values, strict=True), key=lambda line: line[:2])


def test_vectors_are_eq_3_13_as_worked_by_hand(tmp_path):
    (broader := tmp_path / "broader.csv").write_text("puppy,young animal\nbone,animal\n")
    file = tmp_path / "pets.svm"
    export(PETS, file, preset="kse-me", lambda_=0.4, alpha=0.5, hypernyms=str(broader))
    lines = read_vectors(file)
    names = {float(row["label"]): row["category"] for row in read_csv(f"{file}.labels.csv")}
    assert [(key, names.get(label)) for key, label, _ in lines] == [
        ("1", "Pets > Dogs"), ("2", "Pets"), ("2", "Pets > Cats"), ("3", "Tools"), ("4", None)
    ]  # fmt: skip
    labels = {"dog": 0.4 * 2 / 3, "pet": 0.4 / 3}
    hypernyms = {"anim": 0.3 * 3 / 4, "young": 0.3 / 4}
    assert lines[0][2] == pytest.approx(labels | hypernyms | {"puppi": 0.2, "bone": 0.1})
    # With no hypernym, H's 0.3 is shared between L's 0.4 and F's 0.3.
    assert lines[3][2] == pytest.approx({"tool": 4 / 7, "saw": 3 / 7})
    assert lines[4][2] == {}


@pytest.mark.parametrize(
    ("category", "expected"),
    [("Pets", {"1": 1, "2": 1, "3": -1}), ("Pets > Dogs", {"1": 1, "2": -1})],
)
def test_one_categorys_lines_cover_its_parents_documents(tmp_path, category, expected):
    export(PETS, file := tmp_path / "pets.svm", positive=category)
    assert [line[:2] for line in read_vectors(file)] == list(expected.items())
    assert {line[:3] for line in file.read_text().splitlines()} == {"+1 ", "-1 "}


def test_a_source_in_a_destinations_features(tmp_path):
    source = pa.table({"id": ["7"], "category": ["Dogs"], "text": ["bone unheard"]})
    export(PETS, tmp_path / "train.svm", preset="eci-me")
    export(source, tmp_path / "test.svm", preset="eci-me", terms_of=PETS)
    train, test = (read_csv(tmp_path / f"{name}.svm.vocabulary.csv") for name in ("train", "test"))
    assert train == test
    values = read_vectors(tmp_path / "test.svm")[0][2]
    assert set(values) == {"dog", "bone"}
    assert values["dog"] == pytest.approx(0.5)


@pytest.mark.parametrize("name", ["copy.parquet", "copy.csv"])
def test_a_table_reads_again_as_the_same_catalog(pair, small_parts, tmp_path, name):
    empty = pa.table({"category": ["Plants > Moss"], "category_description": ["Soft and green"]})
    catalog = pa.concat_tables([pair[1], empty], promote_options="default")
    assert list(export(catalog, tmp_path / name).values()) == [len(catalog)]
    before, after = inspect(catalog), inspect(tmp_path / name)
    for fact in ("documents", "rows", "tree_categories", "descriptions", "top", "examples"):
        assert before[fact] == after[fact]


def test_guesses_stay_guesses(tmp_path):
    merged = PETS[2:4].append_column("origin", [["destination", "source"]])
    merged = merged.append_column("status", [["original", "auto"]])
    export(merged, tmp_path / "copy.parquet")
    export(tmp_path / "copy.parquet", tmp_path / "copy.svm")
    assert [label for _, label, _ in read_vectors(tmp_path / "copy.svm")] == [1, 0]


def test_cells_and_urls_stay_text(tmp_path):
    urls = ["https://a.example/1", "https://a.example/2\nhttps://b.example/", None]
    catalog = pa.table({"category": ["=A"] * 3, "url": urls, "title": ["@x", "+y", "=1+1"]})
    export(catalog, tmp_path / "copy.csv")
    rows = read_csv(tmp_path / "copy.csv")
    assert {row["title"] for row in rows} == {"'@x", "'+y", "'=1+1"}
    export(catalog, tmp_path / "urls.txt")
    lines = (tmp_path / "urls.txt").read_text().splitlines()
    assert (len(lines), urls[0] in lines) == (2, True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.xyz", {}, "give --to"),
        ("out.csv", {"to": "xml"}, "'xml' is unknown"),
        ("out.csv", {"positive": "Pets"}, "only for SVMlight"),
        ("out.svm", {"positive": "Pet"}, "Did you mean 'Pets'"),
        ("out.svm", {"lambda_": 2}, "lambda cannot be 2"),
        ("out.txt", {}, "has no URLs"),
    ],
)
def test_a_mistake_writes_nothing(tmp_path, name, options, message):
    with pytest.raises(CatintError, match=message):
        export(PETS, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_on_request(catint, examples, tmp_path):
    (file := tmp_path / "list").write_text("mine")
    command = ["export", examples.source, "-o", file, "--to", "urls"]
    assert (catint(*command).status, file.read_text()) == (2, "mine")
    assert catint(*command, "--overwrite").status == 0
    assert file.read_text().startswith("https://")


def test_the_output_and_the_work_folder_on_s3(s3, tmp_path):
    export(PETS, f"{s3}/pets.svm", preset="kse-me", work=f"{s3}/work")
    export(PETS, tmp_path / "pets.svm", preset="kse-me")
    system, bucket = Folder.at(s3).locate()
    assert system.cat_file(f"{bucket}/pets.svm") == (tmp_path / "pets.svm").read_bytes()
    assert len(system.find(bucket)) == 3


@pytest.mark.parametrize("name", ["there", "there/", "new/"])
def test_a_folder_is_not_taken_for_the_file(pair, tmp_path, name):
    (tmp_path / "there").mkdir()
    with pytest.raises(CatintError, match="names a folder"):
        export(pair[1], f"{tmp_path}/{name}", to="csv", overwrite=True)
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == []
