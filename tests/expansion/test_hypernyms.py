"""The sources of hypernyms."""

import zipfile
from pathlib import Path

import nltk
import pyarrow as pa
import pytest

from catint_dask.errors import CatintError
from catint_dask.expansion.hypernyms import BUILTIN, MAX_CHAIN, HypernymGraph

DEBIAN = Path("/usr/share/wordnet")


def above(graph, words):
    found, names = graph.hypernyms(graph.find(pa.array(words, pa.string())))
    assert set(found.data) <= {1}
    return {
        word: set(names.take(found[[row]].indices).to_pylist()) for row, word in enumerate(words)
    }


@pytest.fixture(scope="module")
def builtin():
    return HypernymGraph.builtin()


@pytest.fixture
def tiny_wordnet(tmp_path):
    """WordNet's files for two nouns: a poodle is a dog."""
    folder = tmp_path / "wordnet"
    folder.mkdir()
    for part in ("noun", "verb", "adj", "adv"):
        for name in (f"index.{part}", f"data.{part}", f"{part}.exc"):
            (folder / name).touch()
    dog = "00000000 05 n 02 dog 0 Canis_familiaris 0 000 | barks\n"
    poodle = f"{len(dog):08} 05 n 01 poodle 0 001 @ 00000000 n 0000 | curly\n"
    (folder / "data.noun").write_text(dog + poodle)
    (folder / "index.noun").write_text(f"dog n 1 0 1 0 00000000\npoodle n 1 0 1 0 {len(dog):08}\n")
    return folder


def test_the_papers_example(builtin):
    found = above(builtin, ["output", "signal", "circuit", "input", "frequency"])
    expected = {"signal", "signaling", "sign", "communication", "abstraction", "relation"}
    assert expected <= set().union(*found.values())


def test_inflections_instances_cycles_and_unknown_words(builtin):
    found = above(builtin, ["mouse", "mice", "batteries", "paris", "inhibit", "xyzzy", ""])
    assert found["mice"] == found["mouse"] >= {"rodent", "animal", "entity"}
    assert "electrical device" in above(builtin, ["circuits"])["circuits"]
    assert "national capital" in found["paris"]
    assert "restrain" in found["inhibit"]
    assert found["batteries"]
    assert found["xyzzy"] == found[""] == set()
    assert above(builtin, []) == {}


def test_the_licence_ships_beside_the_table():
    assert "Princeton University" in BUILTIN.with_name("WORDNET-LICENSE").read_text()


@pytest.mark.skipif(not DEBIAN.is_dir(), reason="needs Debian's wordnet-base")
def test_the_builtin_table_answers_as_wordnet_does(builtin):
    words = [*builtin.words.drop_null().to_pylist()[::500], "wolves", "went", "quickly", "glasses"]
    assert above(HypernymGraph.of_wordnet(DEBIAN, words), words) == above(builtin, words)


def test_a_wordnet_folder(tiny_wordnet):
    found = above(HypernymGraph.of_wordnet(tiny_wordnet, ["poodles", "dog"]), ["poodles", "dog"])
    assert found == {"poodles": {"dog", "canis familiaris"}, "dog": set()}


@pytest.mark.parametrize("zipped", [True, False])
def test_nltks_data(tiny_wordnet, tmp_path, monkeypatch, zipped):
    corpora = tmp_path / "nltk_data" / "corpora"
    corpora.mkdir(parents=True)
    monkeypatch.setattr(nltk.data, "path", [str(corpora.parent)])
    with pytest.raises(CatintError, match="downloader wordnet"):
        HypernymGraph.of_wordnet(None, ["poodle"])
    if zipped:
        with zipfile.ZipFile(corpora / "wordnet.zip", "w") as archive:
            archive.mkdir("wordnet")
            for file in tiny_wordnet.iterdir():
                archive.write(file, f"wordnet/{file.name}")
    else:
        tiny_wordnet.rename(corpora / "wordnet")
    assert "dog" in above(HypernymGraph.of_wordnet(None, ["poodle"]), ["poodle"])["poodle"]


def test_a_folder_that_is_not_wordnet(tmp_path):
    with pytest.raises(CatintError, match="Cannot read WordNet"):
        HypernymGraph.of_wordnet(tmp_path, ["dog"])


def test_pairs_are_followed_through_diamonds_and_cycles():
    pairs = [
        ("Pug", "dog"),
        ("pug", "pet"),
        ("dog", "Animal"),
        ("pet", "animal"),
        ("animal", "pug"),
    ]
    assert above(HypernymGraph.of_pairs(pairs * 2), ["pug"]) == {"pug": {"dog", "pet", "animal"}}


def test_the_limit_on_a_chain():
    graph = HypernymGraph.of_pairs((str(step), str(step + 1)) for step in range(MAX_CHAIN + 1))
    assert len(above(graph, ["1"])["1"]) == MAX_CHAIN
    with pytest.raises(CatintError, match="more than 100 steps"):
        above(graph, ["0"])
