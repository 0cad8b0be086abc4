import numpy as np

from catint_dask.placement.review import teaching_order


def order_of(source_category, category, confidence):
    return teaching_order(*map(np.array, (source_category, category, confidence))).tolist()


def test_every_document_comes_once():
    random = np.random.default_rng(0)
    for size in (0, 1, 500):
        categories = random.integers(0, 9, (2, size))
        assert sorted(teaching_order(*categories, random.random(size))) == list(range(size))


def test_large_categories_come_first_but_do_not_crowd_out_the_rest():
    sources = [1] + [2] * 20 + [3] * 30
    asked = [sources[at] for at in order_of(sources, [5] * 51, [0.5] * 51)]
    assert asked[:2] == [3, 2]


def test_one_category_is_asked_about_each_of_its_suggestions():
    suggestions = [7] * 5 + [8] * 4
    assert [suggestions[at] for at in order_of([1] * 9, suggestions, [0.5] * 9)[:2]] == [7, 8]


def test_the_doubtful_come_before_the_nearly_sure_and_the_hopeless():
    assert order_of([1, 2, 3], [1, 2, 3], [0.001, 0.75, 0.3]) == [2, 1, 0]
