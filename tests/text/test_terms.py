import math
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st

from catint_dask.arrays import hash_strings
from catint_dask.errors import CatintError
from catint_dask.text import vocabulary
from catint_dask.text.analyzer import Analyzer, language_of
from catint_dask.text.grams import grams_of
from catint_dask.text.languages import language_named
from catint_dask.text.weights import Space

SEEDED = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def strings(*texts):
    return pa.array(texts, pa.large_string())


def named(table, hashes, forms):
    stem = dict(zip(forms["hash"].to_pylist(), forms["stem"].to_pylist(), strict=True))
    return [{stem[hashes[at]]: row[at] for at in row.nonzero()[0]} for row in table.toarray()]


def terms(text, language="english", stemmer="snowball"):
    counts, forms = Analyzer(language, stemmer).count([strings(text)])
    return named(counts.matrix, counts.hashes, forms)[0]


def test_stop_words_go_and_the_rest_are_stemmed():
    assert terms("The runner was Running, and runs.") == {"runner": 1, "run": 2}


def test_irregular_plurals_meet_their_singulars():
    assert terms("knives shelves mice") == terms("knife shelf mouse")


def test_porter_is_the_original_algorithm():
    assert terms("generously dying", stemmer="porter") == {"gener": 1, "dy": 1}
    assert terms("generously dying") == {"generous": 1, "die": 1}


def test_camel_case_gives_its_parts_and_the_whole():
    assert terms("myPhotoEditor x", "none").keys() == {
        "my",
        "photo",
        "editor",
        "myphotoeditor",
        "x",
    }


def test_case_accents_width_and_punctuation_make_no_difference():
    assert terms("CAFÉ\N{EM DASH}cafe\u0301 «\uff43afe» ca\xadfe", "none") == {"cafe": 4}


def test_unspaced_text_gives_characters_and_pairs_within_a_phrase():
    assert set(terms("手机壳、4K电视", "chinese")) == {
        *"手机壳电视", "手机", "机壳", "电视", "4k",
    }  # fmt: skip


@SEEDED
@given(st.lists(st.text("abc019 ,-_", max_size=40), min_size=1, max_size=8))
def test_counts_agree_with_a_regular_expression(texts):
    counts, forms = Analyzer("none").count([strings(*texts)])
    expected = [Counter(re.findall("[a-z0-9]+", text)) for text in texts]
    assert named(counts.matrix, counts.hashes, forms) == expected


def test_many_distinct_words_stay_apart():
    words = [f"w{number}" for number in range(30_000)]
    assert terms(" ".join(words * 2), "none") == dict.fromkeys(words, 2)


@pytest.mark.parametrize("stemmer", ["snowball", "porter"])
@SEEDED
@given(text=st.text(max_size=60) | st.sampled_from(["y" * 100_000, "aA" * 5000, "\0", "s's", "ß"]))
def test_no_token_breaks_a_stemmer(stemmer, text):
    found = terms(f"{text} walking", stemmer=stemmer)
    assert "walk" in found
    assert max(map(len, found)) < 200


@pytest.mark.parametrize("language", Stemmer.algorithms())
def test_every_language_takes_odd_tokens(language):
    assert terms("y" * 9999 + " \u0301 ǅ İ ﷺ 𝒳 ё ’ 😀 7", language)["7"] == 1  # noqa: RUF001


def test_eq_3_10_is_each_count_over_the_documents_total():
    counts, forms = Analyzer("english", "porter").count(
        [strings("the cat chased cats and a dog", "")]
    )
    space = Space(counts.hashes, np.ones(3), 2, "frequency")
    assert named(space.weigh(counts), counts.hashes, forms) == [
        {"cat": 0.5, "chase": 0.25, "dog": 0.25},
        {},
    ]


def test_tfidf_counts_unknown_terms_in_the_length_and_then_drops_them():
    counts, _ = Analyzer("none").count([strings("cat cat zebra")])
    space = Space(hash_strings(strings("cat")), np.array([4]), 9, "tfidf")
    cat, zebra = (1 + math.log(2)) * (1 + math.log(10 / 5)), 1 + math.log(10)
    assert space.weigh(counts).toarray()[0] == pytest.approx([cat / math.hypot(cat, zebra)])


def test_the_vocabulary_does_not_depend_on_the_batches():
    texts = ["running runs", "runs cats", "cat runs", "dogs cat"]

    def merged(*batches):
        forms = [Analyzer("english").count([strings(*batch)])[1] for batch in batches]
        return vocabulary.vocabulary_of(vocabulary.merge_forms(pa.concat_tables(forms)))

    whole = merged(texts)
    assert whole.equals(merged(texts[3:], texts[:1], texts[1:3]))
    assert {(row["word"], row["documents"]) for row in whole.to_pylist()} == {
        ("runs", 3), ("cat", 3), ("dogs", 1),
    }  # fmt: skip


def test_past_its_bound_the_vocabulary_keeps_the_commonest(monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_WORDS", 2)
    forms = Analyzer("none").count([strings("a b b c c c")])[1]
    assert set(vocabulary.merge_forms(forms)["word"].to_pylist()) == {"b", "c"}
    assert vocabulary.merge_forms(forms, shares=2)["word"].to_pylist() == ["c"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("english", "A guide to the birds of the coast"),
        ("german", "Ein Führer für die Vögel der Küste"),
        ("spanish", "Aceite de oliva con hierbas para ensalada"),
        ("russian", "Чайник электрический стальной белый большой"),
        ("english", "XJ-900 4K L"),
    ],
)
def test_the_language_is_found(language, text):
    assert language_of(strings(text)) == language


def test_languages_go_by_name_or_code():
    assert {language_named(name) for name in ("de", "German", "de-AT")} == {"german"}
    with pytest.raises(CatintError, match="klingon"):
        language_named("klingon")


def test_grams_are_of_characters_and_ignore_case_and_punctuation():
    grams = grams_of(strings("Wi-Fi", "wi  fi!", "чай", "кофе", ""))
    rows = [set(row.nonzero()[0]) for row in grams.toarray()]
    assert rows[0] == rows[1]
    assert [len(row) for row in rows[1:]] == [5, 3, 4, 0]
