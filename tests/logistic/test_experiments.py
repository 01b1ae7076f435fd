"""What each experiment claims, checked on the notebooks' own cells."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
from tests.logistic.notebooks import run_experiments


@pytest.fixture(scope="module")
def ps1():
    return run_experiments("ps1")


@pytest.fixture(scope="module")
def ps2():
    return run_experiments("ps2")


def held_out(ps2, model, images, Y):
    return ps2.fraction_right(model, ps2.as_columns(images), Y)


@pytest.mark.parametrize("seed", range(4))
def test_no_line_beats_the_search(ps1, seed):
    X, Y = ps1.points.two_clusters(seed)
    # Some best line can be slid and turned until it touches two points, which may then take either side.
    first, second = np.nonzero(~np.eye(60, dtype=bool))
    dx, dy = X[:, first] - X[:, second]
    scores = dx[:, None] * (X[1] - X[1, first, None]) - dy[:, None] * (X[0] - X[0, first, None])
    most = (((scores > 0) == Y) | (np.abs(scores) < 1e-12)).sum(axis=1).max()
    assert np.sum(reference.predict(*ps1.points.best_line(X, Y), X) == Y) == most


def test_training_ends_a_little_under_the_best_line(ps1):
    trained, best = (ps1.measure(line, ps1.cluster_X, ps1.cluster_Y) for line in ps1.rivals.values())
    assert len(ps1.cluster_path) == 241
    assert 0 < best[0] - trained[0] < 0.06
    assert trained[1] < best[1]


def test_scaling_moves_the_loss_and_no_prediction(ps1):
    assert np.ptp(ps1.scaled_losses) > 0.1
    assert (ps1.scaled_predictions == reference.predict(*ps1.cluster_path[-1], ps1.cluster_X)).all()


def test_the_loss_always_falls_and_accuracy_sometimes_does(ps1):
    assert (np.diff(ps1.step_losses) < 0).all()
    assert (np.diff(ps1.step_accuracies) < 0).any()


def test_only_the_radius_separates_an_enclosed_class(ps1):
    assert ps1.straight_accuracy < 0.8
    assert ps1.lifted_accuracy == 1


def test_permuting_features_permutes_the_weights(ps2):
    assert_allclose(ps2.shuffled_model[0], ps2.blob_model[0][ps2.shuffle], rtol=0, atol=1e-13)
    assert not ps2.changed.any()


def test_loop_and_matrix_gradients_agree(ps2):
    assert ps2.gap < 1e-15


def test_the_blob_is_learnt_and_the_weights_show_it(ps2):
    assert held_out(ps2, ps2.blob_model, *ps2.pictures.blobs(200, seed=1)) == 1
    template = reference.weights_to_image(ps2.blob_model[0], ps2.pictures.SHAPE)
    assert (template[3:11, 3:-3] > 0).all()
    assert (template[17:25, 3:-3] < 0).all()


def test_rings_are_memorised_and_not_learnt(ps2):
    assert held_out(ps2, ps2.ring_model, ps2.ring_images, ps2.ring_Y) >= 0.99
    assert 0.6 <= held_out(ps2, ps2.ring_model, ps2.new_ring_images, ps2.new_ring_Y) <= 0.8


def test_brightness_does_not_tell_a_ring_from_a_disc(ps2):
    brightness = ps2.ring_X.sum(axis=0)
    rings, discs = brightness[ps2.ring_Y[0] == 1], brightness[ps2.ring_Y[0] == 0]
    assert abs(rings.mean() - discs.mean()) < 0.3 * brightness.std()


def test_the_ring_weights_look_like_no_ring(ps2):
    rings = ps2.ring_X[:, ps2.ring_Y[0] == 1]
    assert np.abs(np.corrcoef(ps2.ring_model[0].T, rings.T)[0, 1:]).max() < 0.3


def test_scikit_learn_meets_the_same_ceiling(ps2):
    assert ps2.fraction_right(ps2.ring_model, ps2.new_ring_X, ps2.library_labels[None, :]) > 0.95
    assert np.corrcoef(ps2.ring_model[0].T, ps2.library_model.coef_)[0, 1] > 0.95


def test_only_the_bare_softmax_overflows(ps2):
    with np.errstate(all="ignore"):
        assert np.isfinite(np.exp(709.78)) and np.isinf(np.exp(709.79))
        assert np.isnan(np.exp(ps2.logits + 1000) / np.exp(ps2.logits + 1000).sum()).all()
    assert_allclose(reference.softmax(ps2.logits + 1000), reference.softmax(ps2.logits))


def test_temperature_flattens_and_keeps_the_order(ps2):
    cold, plain, hot = (reference.softmax(ps2.logits, heat) for heat in (0.1, 1, 3))
    assert cold.max() > plain.max() > hot.max()
    assert cold.argsort().tolist() == plain.argsort().tolist() == hot.argsort().tolist()


def test_the_cat_loader_needs_both_files(ps2, tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (5, 64, 64, 3), dtype=np.uint8)
    for part, count in [("train", 5), ("test", 2)]:
        assert ps2.pictures.cats(tmp_path) is None
        with h5py.File(tmp_path / f"{part}_catvnoncat.h5", "w") as file:
            file[f"{part}_set_x"], file[f"{part}_set_y"] = images[:count], np.arange(count) % 2

    training, unseen = ps2.pictures.cats(tmp_path)
    assert_array_equal(training[0], images)
    assert unseen[1].tolist() == [[0, 1]]
    assert ps2.study(training, unseen, 0.005, 10)[0].shape == (12288, 1)
