from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

from catint_dask.madeup.directories import write_pair
from catint_dask.storage import Folder

NAMES = ("source", "destination", "gold")


def pair(folder, entries, **options):
    write_pair(Folder.at(folder), entries, **options)
    return [pq.read_table(folder / f"{name}.parquet").to_pydict() for name in NAMES]


def test_a_seed_decides_the_pair(tmp_path):
    assert pair(tmp_path, 300, seed=1) == pair(tmp_path, 300, seed=1) != pair(tmp_path, 300, seed=2)


def test_it_is_shaped_like_a_web_directory(tmp_path):
    source, destination, _ = pair(tmp_path, 27_000)
    assert (len(source["id"]), len(destination["id"])) == (7000, 27_000)
    sizes = Counter(tuple(path.split(" > ")) for path in destination["category"])
    tree = {path[:depth] for path in sizes for depth in range(1, len(path) + 1)}
    assert len(tree) == 8000
    assert 6.5 < np.mean([len(path) for path in tree]) < 7.5
    assert max(Counter(path[:-1] for path in tree).values()) >= 100
    assert max(sizes.values()) > 50 * np.median([*sizes.values()])
    words = Counter(" ".join(destination["title"] + destination["text"]).lower().split())
    assert 19 < words.total() / 27_000 < 21
    ranks = np.arange(10, 10_000)
    counts = np.sort([*words.values()])[::-1][ranks]
    assert -1.2 < np.polyfit(np.log(ranks), np.log(counts), 1)[0] < -0.8
    assert len({*source["category"]} & {*destination["category"]}) < len({*source["category"]}) / 4


@pytest.mark.parametrize("seed", range(12))
def test_each_source_entry_is_shared_or_has_a_right_answer(tmp_path, seed):
    source, destination, gold = pair(tmp_path, 100 + 37 * seed, words=4 + seed, seed=seed)
    assert len({*source["id"]}) == len(source["id"])
    assert {*gold["id"]} == {*source["id"]} - {*destination["id"]}
    assert {*gold["category"]} <= {*destination["category"]}


def test_pages_hold_their_words_inside_markup(tmp_path):
    from selectolax.lexbor import LexborHTMLParser

    pages = pair(tmp_path, 100, words=300, html=True)[1]["html"]
    texts = [LexborHTMLParser(page).css_first("main").text(separator=" ") for page in pages]
    assert 250 < np.mean([len(text.split()) for text in texts]) < 350
