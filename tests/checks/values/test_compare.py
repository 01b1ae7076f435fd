import numpy as np
import pandas as pd
import pytest

from fairmark.checks.values.tolerance import Tolerance
from tests.checks.values.words import told


def differs(got, expected):
    return told(got, expected, Tolerance())


def forms(vector):
    return [vector, vector[None], vector[:, None], vector.tolist(), tuple(vector), vector[:, None].tolist()]


def test_every_form_of_a_vector_agrees_until_a_value_moves():
    rng = np.random.default_rng(0)
    for _ in range(100):
        vector = rng.normal(size=rng.integers(1, 7)) * 10.0 ** rng.integers(-2, 8)
        moved = vector.copy()
        moved[rng.integers(vector.size)] += 1e-5 * abs(vector).max() + 1e-8
        for expected in forms(vector)[:3]:
            assert not any(differs(got, expected) for got in forms(vector * (1 + 5e-7)))
            assert all(differs(got, expected) for got in forms(moved))


def test_the_number_of_a_tables_row_does_not_matter():
    table = pd.DataFrame({"a": [1, 5], "b": [2, 3]})
    assert not differs(table.nlargest(1, "a").reset_index(drop=True).iloc[0], table.loc[1])
    assert "named" not in differs(table.loc[0], table.loc[1]) != ""


def test_a_matrix_must_have_its_shape():
    rng = np.random.default_rng(1)
    for _ in range(50):
        matrix = rng.normal(size=rng.integers(2, 5, 2))
        assert not differs(matrix.tolist(), matrix)
        assert all(differs(wrong, matrix) for wrong in (matrix.T, matrix.ravel(), matrix[None], matrix[0]))


@pytest.mark.parametrize("got", [3, 3.0, np.int8(3), np.array(3.0), np.array([[3]]), [3]])
def test_forms_of_a_number(got):
    assert not differs(got, 3.0)
    assert differs(got, 3.1)


def test_labels_may_be_bool_int_or_float():
    for kind in (bool, int, float):
        assert not differs(np.array([1, 0], kind), np.array([[1, 0]]))


def test_a_large_count_is_exact():
    assert differs(10**7 + 1, 10**7)
    assert differs(10**7 + 1.0, 10**7)
    for large in (3**35, 3**50):
        assert differs(float(large), large) and differs([float(large), 1], [large, 1])
    assert not differs(2.0**60, 2**60) and not differs(np.array([2.0**60, 1]), np.array([2**60, 1]))


@pytest.mark.parametrize(
    ("got", "expected", "words"),
    [
        (None, 1.0, "is None, but should be a single number"),
        ("1", 1.0, "is text, but should be a single number"),
        (np.ones(3), 1.0, "is an array of shape (3,), but should be a single number"),
        (1.0, np.ones(3), "should be an array of shape (3,)"),
        (np.array([1, np.nan]), np.ones(2), "at [1] it holds nan"),
        ((1, 2, 3), (1, 2), "has 3 items"),
        ((np.ones(2), 5), (np.ones((2, 1)), 2), "Part 2 of the result is 5"),
        ({"a": 1}, {"b": 1}, "has the keys"),
        ([[1], [2, 3]], np.ones(2), "is a list of 2 items"),
        (["a"], ["b"], "should be 'b'"),
    ],
)
def test_it_says_what_differs(got, expected, words):
    assert words in differs(got, expected)
