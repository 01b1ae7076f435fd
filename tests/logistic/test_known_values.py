"""Values that can be worked out by hand."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal

import reference
from scripts.course_figures import FIRST_VARIANT
from tests.logistic.notebooks import cells


def solved(*cell_ids):
    names = {"np": np, "sp": sp, **FIRST_VARIANT}
    for cell_id in cell_ids:
        exec(cells("ps1")[cell_id].source, names)
    return names


def test_the_derivation_is_what_sympy_finds():
    answer = solved("symbols", "derivation")
    p, y, z = answer["p"], answer["y"], answer["z"]
    loss, sigma = -(y * sp.log(p) + (1 - y) * sp.log(1 - p)), 1 / (1 + sp.exp(-z))
    dl_dz = loss.subs(p, sigma).diff(z)
    assert sp.simplify(answer["dl_dp"] - loss.diff(p)) == 0
    assert sp.simplify(answer["dp_dz"].subs(p, sigma) - sigma.diff(z)) == 0
    assert sp.simplify(answer["dl_dz"].subs(p, sigma) - dl_dz) == 0
    assert sp.simplify(answer["dl_dz_y1"] - dl_dz.subs(y, 1)) == 0


def test_the_more_accurate_model_has_the_higher_loss():
    answer = solved("your-predictions", "accuracy_vs_loss")
    for model, p, accuracy, loss in [("A", [0.55, 0.55, 0.05], 2 / 3, 1.3971), ("B", [0.45] * 3, 0, 0.7985)]:
        assert reference.accuracy(np.array(p), np.ones(3)) == answer[f"accuracy_{model}"] == accuracy
        assert (
            round(reference.log_loss(np.array(p), np.ones(3)), 4) == round(answer[f"loss_{model}"], 4) == loss
        )


@pytest.mark.parametrize(("shape", "counts"), [((28, 28), (785, 784)), ((64, 64, 3), (12289, 12288))])
def test_parameter_counts(shape, counts):
    assert reference.parameter_counts(shape) == counts


@pytest.mark.parametrize(("place", "index"), [((0, 63, 2), 191), ((1, 0, 0), 192)])
def test_pixel_index(place, index):
    assert reference.pixel_index(*place, (64, 64, 3)) == index


def test_flattening_indexing_and_folding_agree():
    images = np.arange(2 * 3 * 5 * 4).reshape(2, 3, 5, 4)
    X = reference.flatten_images(images)
    assert X.shape == (60, 2)
    for i, *place in np.ndindex(images.shape):
        assert X[reference.pixel_index(*place, (3, 5, 4)), i] == images[i, *place]
    assert_array_equal(reference.weights_to_image(X[:, [1]], (3, 5, 4)), images[1])


def test_a_tie_predicts_zero():
    assert reference.accuracy(np.array([0.5]), np.array([0])) == 1
    assert reference.predict(np.array([[2.0]]), -4.0, np.array([[1, 2, 3]])).tolist() == [[0, 0, 1]]


def test_two_class_softmax_is_the_sigmoid():
    z = np.random.default_rng(0).normal(0, 5, (20, 2))
    assert_allclose(reference.softmax(z)[:, 0], reference.sigmoid(z[:, 0] - z[:, 1]))
