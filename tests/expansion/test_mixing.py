import numpy as np
import pytest
from scipy.sparse import csr_array

from catint_dask.expansion.labels import path_labels
from catint_dask.expansion.mixing import Expansion, mix

# The root, then a chain of three categories, each with a label of its own term.
PARENT = np.array([-1, 0, 1, 2], np.int32)


def rows(*values):
    return csr_array(np.array(values, np.float32))


LABELS = rows([0, 0, 0, 0, 0], [1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0, 0])


def test_labels_weigh_half_as_much_at_each_step_up():
    found = path_labels(PARENT, LABELS, np.array([3, 1]), norm=1).toarray()
    assert found == pytest.approx(np.array([[1 / 7, 2 / 7, 4 / 7, 0, 0], [1, 0, 0, 0, 0]]))


def test_eq_3_13_by_hand():
    hypernyms = rows([0] * 5, [0] * 5, [0, 0, 0, 0.75, 0.25], [0] * 5)
    text, membership = rows([0, 0.5, 0, 0, 0.5]), rows([0, 0, 1, 0])
    found = Expansion(PARENT, LABELS, hypernyms, norm=1).expand(text, membership, 0.3, 0.1)
    # L is (1/3, 2/3) times 0.3, H gets 0.7 * 0.1, and F gets 0.7 * 0.9.
    assert found.toarray()[0] == pytest.approx([0.1, 0.2 + 0.315, 0, 0.0525, 0.0175 + 0.315])


def test_an_empty_part_gives_its_share_to_the_others():
    text, labels = rows([1, 0, 0], [0, 0, 0], [0, 0, 0]), rows([0, 1, 0], [0, 1, 0], [0, 0, 0])
    hypernyms = rows([0, 0, 0], [0, 0, 1], [0, 0, 0])
    found = mix(text, labels, hypernyms, 0.5, 0.2, norm=1).toarray()
    assert found == pytest.approx(np.array([[4 / 9, 5 / 9, 0], [0, 5 / 6, 1 / 6], [0, 0, 0]]))
