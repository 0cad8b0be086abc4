from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import random_array

from catint_dask.matrices import best_slots, from_slots, unit_rows, values_at
from catint_dask.placement.search import Index, Shortlist, nearest


def table(seed, rows):
    return unit_rows(random_array((rows, 60), density=0.1, format="csr", dtype="f4", rng=seed), 2)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("cuts", [[0, 200], [0, 3, 3, 120, 200]])
def test_with_budget_enough_the_search_is_exact_however_it_is_sharded(seed, cuts):
    rows, queries = table(seed, 200), table(seed + 99, 30)
    shortlist = Shortlist.of(queries, 5)
    for start, stop in pairwise(cuts):
        shortlist.search(queries, Index.of_vectors(rows[start:stop]).postings(), 10**6, start)
    found, cosines = from_slots(shortlist.rows, shortlist.scores, 200), (queries @ rows.T).toarray()
    assert best_slots(found, 5)[1] == pytest.approx(-np.sort(-cosines)[:, :5], abs=1e-6)
    assert found.data == pytest.approx(cosines[found.tocoo().coords], abs=1e-6)


def test_a_small_budget_still_finds_a_documents_twin():
    rows = table(0, 3000)
    rows = rows[np.flatnonzero(np.diff(rows.indptr) > 3)]
    index = Index.of_vectors(rows)
    found = nearest(rows[:200], index, index.postings(), 8, budget=700)
    assert np.mean(best_slots(found, 1)[0][:, 0] == np.arange(200)) > 0.9


def test_an_empty_slot_looks_up_nothing():
    rows = table(1, 20)
    wanted = np.tile(np.array([59, -1, 0], np.int32), (20, 1))
    assert values_at(rows, wanted) == pytest.approx(rows.toarray()[:, [59, 0, 0]] * [1, 0, 1])
