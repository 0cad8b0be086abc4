"""Eqs. 3.11 and 3.12."""

import numpy as np
import pytest
from scipy import sparse

from catint_dask.expansion.keywords import correlation, hypernym_weights, pick_keywords


@pytest.mark.parametrize(
    ("tp", "fn", "fp", "tn", "expected"),
    [
        (3, 1, 1, 5, 14 / 24),  # (15 - 1) / sqrt(4 * 6 * 4 * 6); with a plus it would be 16 / 24
        (2, 0, 3, 5, 0.5),  # 10 / sqrt(2 * 8 * 5 * 5)
        (0, 2, 2, 0, -1),
        (4, 0, 6, 0, 0),  # every document has the term
        (10**6, 0, 0, 2 * 10**6, 1),  # the product of the margins is past 64 bits
    ],
)
def test_eq_3_11_on_worked_tables(tp, fn, fp, tn, expected):
    counts = np.array([[tp], [tp + fn], [tp + fp]], np.int32)
    assert correlation(*counts, tp + fn + fp + tn) == pytest.approx([expected])


@pytest.mark.parametrize("seed", range(10))
def test_keywords_are_the_terms_with_the_highest_corrcoef(seed):
    random = np.random.default_rng(seed)
    inside = random.random((9, 25)) < random.random((9, 1))
    inside[seed % 9] = seed % 2  # a category with nothing, or with everything
    has = random.random((40, 25)) < 0.2
    with np.errstate(invalid="ignore"):
        expected = np.nan_to_num(np.corrcoef(inside, has)[:9, 9:])
    both = sparse.csr_array(inside.astype(int)) @ sparse.csr_array(has.T.astype(int))
    found = pick_keywords(both, inside.sum(axis=1), has.sum(axis=1), 25, count=1 + 3 * seed)
    for category, row in enumerate(expected.round(12)):
        own = [keyword for keyword in found.to_pylist() if keyword["category"] == category]
        terms = [keyword["term"] for keyword in own]
        best = np.sort(row[row > 0])[::-1][: 1 + 3 * seed]
        assert len(set(terms)) == len(terms)
        assert row[terms] == pytest.approx(best)
        assert [keyword["coefficient"] for keyword in own] == pytest.approx(best)


def test_ties_go_to_the_lower_term_in_whatever_order_they_are_stored():
    both = sparse.csr_array(([1, 1, 1], [2, 0, 1], [0, 3]), (1, 3))
    found = pick_keywords(both, np.array([1]), np.ones(3), 2, count=2)
    assert found["term"].to_pylist() == [0, 1]


def test_nothing_to_count_gives_no_keywords():
    assert not pick_keywords(sparse.csr_array((3, 0), dtype=int), np.ones(3), np.ones(0), 3, 5)


def test_eq_3_12_on_a_worked_case():
    # dog: canine, animal. cat: feline, animal. oak: tree. The last word has none.
    hypernyms = sparse.csr_array([[1, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])
    keywords = sparse.csr_array([[1, 1, 0, 1], [1, 0, 1, 0], [0, 0, 0, 1]])
    expected = [[1 / 4, 1 / 4, 2 / 4, 0], [1 / 3, 0, 1 / 3, 1 / 3], [0, 0, 0, 0]]
    assert hypernym_weights(keywords, hypernyms).toarray() == pytest.approx(np.array(expected))
