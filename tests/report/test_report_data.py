import json
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from catint_dask import integrate
from catint_dask.catalog.tree import Tree
from catint_dask.output.report.tally import BINS, EXAMPLES, Plan, branches, tally, total
from catint_dask.pipeline.stored import STATUSES


@pytest.mark.parametrize("seed", range(5))
def test_parts_add_up_to_a_plain_count(seed):
    random = np.random.default_rng(seed)
    size = 300
    source, destination = random.integers(0, 12, size), random.integers(1, 9, size)
    confidence = np.append(random.random(size - 2), [0, 1]).astype(np.float32)
    status = random.integers(0, len(STATUSES), size).astype(np.int8)
    shown = np.array([2, 3, 7, 11])
    plan = Plan(STATUSES, (0.5,), shown, np.array([0, 1, 6]), np.array([0, 1, 4]))
    parts = [*np.array_split(np.arange(size), seed + 1), np.arange(0)]
    columns = source, destination, confidence, status
    found = total([tally(plan, n, *(c[rows] for c in columns)) for n, rows in enumerate(parts)])

    assert found.spread.sum(axis=1).tolist() == np.bincount(status).tolist()
    assert found.spread.sum(axis=0).tolist() == np.histogram(confidence, BINS, (0, 1))[0].tolist()
    assert found.reaching[0] == ((confidence >= 0.5) & (status < 2)).sum()
    pairs = zip(source.tolist(), destination.tolist(), strict=True)
    assert dict(found.flow.todok()) == Counter(((s > 0) + (s > 5), 1 + (d > 3)) for s, d in pairs)
    for slot, category in enumerate(shown):
        inside = np.flatnonzero(source == category)
        assert found.statuses[slot].tolist() == np.bincount(status[inside], minlength=5).tolist()
        chosen = [parts[e["part"]][e["row"]] for e in found.examples if e["slot"] == slot]
        assert chosen == inside[np.argsort(-confidence[inside])][:EXAMPLES].tolist()


def test_a_branch_that_holds_most_of_the_catalog_is_opened():
    names = ["", "Top", "Arts", "Film", "Music", "Sport", "Golf", "World"]
    columns = {
        "parent": [-1, 0, 1, 2, 2, 1, 5, 0],
        "end": [8, 7, 5, 4, 5, 7, 7, 8],
        "documents": [0, 0, 0, 2, 2, 0, 4, 1],
    }
    assert [names[c] for c in branches(Tree(pa.table(columns)))[1:]] == [
        "Top",
        "Arts",
        "Sport",
        "World",
    ]


def test_long_ids_shorten_the_queue_and_not_the_ids(examples, tmp_path):
    ids = [f"{number:04}" + "<" * 1_500 for number in range(1_500)]
    source = pa.table({"id": ids, "title": ["thing"] * len(ids), "category": ["A"] * len(ids)})
    integrate(source, examples.destination, tmp_path / "out", min_confidence=1)
    page = (tmp_path / "out/report.html").read_bytes()
    assert len(page) < 10_000_000
    queued = json.loads(re.search(rb'application/json">(.*?)</script>', page)[1])["queue"]["id"]
    assert 0 < len(queued) < len(ids)
    assert set(queued) < set(ids)
