"""The contingency array, and `keywords` from a catalog to readable words."""

import json

import dask.array as da
import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from catint_dask import CatintError, keywords, load_settings
from catint_dask.pipeline import contingency
from catint_dask.pipeline.keywords import expand_keywords
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.scratch import scratch_run
from catint_dask.pipeline.terms import count_terms

PLAIN = {"language": "none"}
PETS = pa.table(
    {
        "category": ["Pets", "Pets", "Tools", "Tools"],
        "text": ["dogs cats", "dogs dog cats", "hammer organization", "hammer organization"],
    }
)


def random_catalog(seed):
    """Documents at inner categories, in several categories, and in none."""
    random = np.random.default_rng(seed)
    paths = [" > ".join(random.choice(list("abc"), random.integers(1, 5))) for _ in range(1 + seed)]
    rows = []
    for number in range(150):
        text = " ".join(f"word{letter}" for letter in random.choice(list("klmnopqrtuv"), 4))
        for path in list(random.choice(paths, random.integers(3))) or [None]:
            rows.append({"id": str(number), "category": path, "text": text})
    return rows


def marks(rows, paths, words):
    """For the filed documents: which each category holds, and which have each word."""
    filed = [row for row in rows if row["category"]]
    texts = {row["id"]: row["text"].split() for row in filed}
    held = [
        {row["id"] for row in filed if not path or f"{row['category']} ".startswith(f"{path} ")}
        for path in paths
    ]
    inside = np.array([[key in ids for key in texts] for ids in held], int)
    return inside, np.array([[word in text for text in texts.values()] for word in words], int)


@pytest.mark.parametrize("seed", [0, 3, 8, 20])
def test_the_array_counts_each_document_once_in_any_chunks(seed, small_parts, monkeypatch):
    monkeypatch.setattr(contingency, "COUNTS_PER_CHUNK", 100)
    rows, settings = random_catalog(seed), load_settings(**PLAIN)
    with scratch_run(None, {}, []) as run:
        catalog = read_catalog(run, pa.Table.from_pylist(rows), settings.source, "source")
        terms = count_terms(run, catalog, settings)
        array = contingency.contingency(run, terms, run.work / "counts")
        chunks = run.compute(*array.to_delayed()[:, 0])
        paths, words = catalog.tree().paths.to_pylist(), terms.vocabulary()["word"].to_pylist()
    inside, has = marks(rows, paths, words)
    assert isinstance(array, da.Array)
    assert len(catalog.parts) > 1
    assert len(chunks) > 2
    assert all(map(sparse.issparse, chunks))
    expected = np.column_stack([inside @ has.T, inside.sum(axis=1)])
    assert sparse.vstack(chunks).toarray().tolist() == expected.tolist()


def test_coefficients_are_numpys_and_do_not_depend_on_chunks(request, monkeypatch):
    rows = random_catalog(6)
    found = keywords(pa.Table.from_pylist(rows), **PLAIN).to_pylist()
    assert sum(len(row["keywords"]) for row in found) > 10
    for row in found:
        inside, has = marks(rows, [row["category"]], [each["word"] for each in row["keywords"]])
        expected = [np.corrcoef(inside[0], column)[0, 1] for column in has]
        assert [each["coefficient"] for each in row["keywords"]] == pytest.approx(expected)
    request.getfixturevalue("small_parts")
    monkeypatch.setattr(contingency, "COUNTS_PER_CHUNK", 100)
    assert keywords(pa.Table.from_pylist(rows), **PLAIN).to_pylist() == found


def weights(row):
    return {entry["word"]: entry["weight"] for entry in row["hypernyms"]}


def test_wordnet_is_asked_about_written_forms():
    pets, tools = keywords(PETS, preset="kse-me").to_pylist()
    assert {entry["word"] for entry in pets["keywords"]} == {"dogs", "cats"}
    assert weights(pets)["carnivore"] == pytest.approx(2 * weights(pets)["canine"])
    assert sum(weights(pets).values()) == pytest.approx(1)
    assert "social group" in weights(tools)  # of "organization"
    assert "body part" not in weights(tools)  # of its stem, "organ"


@pytest.mark.parametrize(
    "content",
    [
        "term,broader term\nDog,canine\ncat,feline\ncanine,animal\n\nfeline,animal\n",
        "dog\tcanine\r\ncat\tfeline\r\ncanine\tanimal\r\nfeline\tanimal",
    ],
)
def test_a_users_own_broader_terms(tmp_path, content):
    (file := tmp_path / "broader.txt").write_text(content)
    pets, tools = keywords(PETS, preset="kse-me", hypernyms=str(file)).to_pylist()
    assert weights(pets) == {"animal": 0.5, "canine": 0.25, "feline": 0.25}
    assert weights(tools) == {}


def test_an_edited_hypernym_file_is_read_again(tmp_path):
    settings = load_settings("kse-me", hypernyms=str(file := tmp_path / "broader.csv"))
    with scratch_run(None, {}, []) as run:
        terms = count_terms(run, read_catalog(run, PETS, settings.source, "source"), settings)
        for broader in ("pet", "mammal"):
            file.write_text(f"dog,{broader}\n")
            table = expand_keywords(run, terms, settings).folder.read_table("hypernyms.arrow")
            assert table["word"].to_pylist() == [broader]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "give builtin, nltk"), ("a,b\nc,d,e\n", "row 2"), ("term,broader\n", "no rows")],
)
def test_a_bad_hypernym_source(tmp_path, content, message):
    if content:
        (tmp_path / "broader.csv").write_text(content)
    with pytest.raises(CatintError, match=message):
        keywords(PETS, hypernyms=str(tmp_path / "broader.csv"))


@pytest.mark.parametrize(
    "columns",
    [{"category": ["A", "A > B"]}, {"category": ["A"], "title": ["x"]}],
    ids=["a taxonomy", "one category"],
)
def test_catalogs_with_nothing_to_tell_apart(columns):
    found = keywords(pa.table(columns), preset="kse-me").to_pylist()
    assert [(row["category"], row["keywords"]) for row in found] == [
        (path, []) for path in columns["category"]
    ]


def test_the_command(catint, tmp_path):
    file = tmp_path / "catalog.csv"
    file.write_text("category,title\nPets > Dogs\x1b[2J,puppy\nPets > Cats,kitten\nTools,saw\n")
    shown = catint("keywords", file, "--under", "pets", "--keywords", "1").out
    assert "Pets > Cats\n  keywords:  kitten 1.000\n  hypernyms: " in shown
    assert "Tools" not in shown
    assert "\x1b" not in shown
    assert len(json.loads(catint("keywords", file, "--json").out)) == 4
    wrong = catint("keywords", file, "--under", "Tool")
    assert (wrong.status, "Did you mean 'Tools'" in wrong.err) == (2, True)
