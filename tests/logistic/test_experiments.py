"""What each experiment claims, checked on the notebooks' own cells."""

import re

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


@pytest.fixture(scope="module")
def lines(ps1):
    return ps1["search-experiment"].experiments


@pytest.fixture(scope="module")
def images(ps2):
    return ps2["ring-experiment"].experiments


@pytest.fixture(scope="module")
def yours(ps2):
    return ps2["ring-experiment"].yours


def numbers(cell):
    return [float(text) for text in re.findall(r"\d+(?:\.\d+)?(?:e[-+]\d+)?", cell.printed)]


def test_in_grading_each_figure_is_one_still_picture(ps1, ps2):
    figures = [cell for name, cell in (ps1 | ps2).items() if "experiment" in name and "cats" not in name]
    assert len(figures) == 11
    assert [[list(output) for output in cell.shown] for cell in figures] == [[["image/png"]]] * 11


@pytest.mark.parametrize("seed", range(4))
def test_no_line_beats_the_search(lines, seed):
    X, Y = lines.points.two_clusters(seed)
    # Some best line can be slid and turned until it touches two points, which may then take either side.
    first, second = np.nonzero(~np.eye(60, dtype=bool))
    dx, dy = X[:, first] - X[:, second]
    scores = dx[:, None] * (X[1] - X[1, first, None]) - dy[:, None] * (X[0] - X[0, first, None])
    most = (((scores > 0) == Y) | (np.abs(scores) < 1e-12)).sum(axis=1).max()
    assert np.sum(reference.predict(*lines.points.best_line(X, Y), X) == Y) == most


def test_the_knobs_start_badly_and_can_reach_the_best_line(lines):
    X, Y = lines.points.two_clusters()
    along = np.hstack([lines.line_at(angle, 0)[0] for angle in lines.ANGLE.values]).T @ X
    reachable = ((along[:, None] > np.array(lines.OFFSET.values)[:, None]) == Y).mean(axis=2).max()
    assert reachable == np.mean(reference.predict(*lines.best_line(1.0), X) == Y)
    assert np.mean(reference.predict(*lines.line_at(lines.ANGLE.start, lines.OFFSET.start), X) == Y) < 0.6


def test_spread_merges_the_clusters(lines):
    def best(spread):
        X, Y = lines.points.two_clusters(spread=spread)
        return np.mean(reference.predict(*lines.best_line(spread), X) == Y)

    assert best(lines.SPREAD.values[0]) == 1 > best(1.0) > best(lines.SPREAD.values[-1])


def along_the_way(lines):
    """The loss and the accuracy at each step, and the best accuracy."""
    X, Y = lines.points.two_clusters()
    own = lines.Yours(reference.sigmoid, reference.accuracy, reference.log_loss, reference.update)
    path = lines.training(own)
    losses = np.array([own.loss_of(line, X, Y) for line in path])
    accuracies = np.array([own.accuracy_of(line, X, Y) for line in path])
    return losses, accuracies, own.accuracy_of(lines.best_line(1.0), X, Y)


def test_training_ends_a_little_under_the_best_line(lines):
    _, accuracies, best = along_the_way(lines)
    assert 0 < best - accuracies[-1] < 0.06


def test_the_loss_always_falls_and_accuracy_sometimes_does(lines):
    losses, accuracies, _ = along_the_way(lines)
    assert (np.diff(losses) < 0).all()
    assert (np.flatnonzero(np.diff(accuracies) < 0) + 1).tolist() == [32, 121]


def test_the_figure_does_not_print_the_answers_to_the_questions_above_it(ps1):
    assert numbers(ps1["search-experiment"]) == []


def test_scaling_moves_the_loss_and_no_prediction(lines):
    X, Y = lines.points.two_clusters()
    own = lines.Yours(reference.sigmoid, reference.accuracy, reference.log_loss, reference.update)
    w, b = lines.training(own)[-1]
    scaled = [(scale * w, scale * b) for scale in lines.SCALE.values]
    assert np.ptp([own.loss_of(line, X, Y) for line in scaled]) > 0.1
    assert all((reference.predict(*line, X) == reference.predict(w, b, X)).all() for line in scaled)


def test_only_the_radius_separates_an_enclosed_class(ps1):
    straight, lifted = numbers(ps1["radius-experiment"])
    assert straight < 80
    assert lifted == 100


def test_permuting_features_permutes_the_weights(ps2):
    gap, changed = numbers(ps2["shuffle-experiment"])
    assert gap < 1e-13
    assert changed == 0


def test_loop_and_matrix_gradients_agree(ps2):
    assert numbers(ps2["timing-experiment"])[0] < 1e-15


def test_the_blob_is_learnt_and_the_weights_show_it(ps2, images, yours):
    assert numbers(ps2["blob-experiment"]) == [100, 100]
    template = yours.template(images.study(yours, images.BLOB).model(200)[0])
    assert (template[3:11, 3:-3] > 0).all()
    assert (template[17:25, 3:-3] < 0).all()


def test_rings_are_memorised_and_not_learnt(ps2):
    training, held_out = numbers(ps2["ring-experiment"])
    assert training >= 99
    assert 60 <= held_out <= 80


def test_brightness_does_not_tell_a_ring_from_a_disc(images, yours):
    X, Y = images.study(yours, images.RING).training
    brightness = X.sum(axis=0)
    assert abs(brightness[Y[0] == 1].mean() - brightness[Y[0] == 0].mean()) < 0.3 * brightness.std()


def test_the_ring_weights_look_like_no_ring(images, yours):
    rings = images.study(yours, images.RING)
    X, Y = rings.training
    assert np.abs(np.corrcoef(rings.model(1200)[0].T, X[:, Y[0] == 1].T)[0, 1:]).max() < 0.3


def test_scikit_learn_meets_the_same_ceiling(ps2):
    _, library, agreement = numbers(ps2["library-experiment"])
    assert 60 <= library <= 80
    assert agreement > 95


def test_only_the_bare_softmax_overflows(images):
    logits = images.LOGITS
    with np.errstate(all="ignore"):
        assert np.isfinite(np.exp(709.78)) and np.isinf(np.exp(709.79))
        assert np.isnan(np.exp(logits + 1000) / np.exp(logits + 1000).sum()).all()
    assert_allclose(reference.softmax(logits + 1000), reference.softmax(logits))


def test_temperature_flattens_and_keeps_the_order(images):
    cold, plain, hot = (reference.softmax(images.LOGITS, heat) for heat in (0.1, 1, 3))
    assert cold.max() > plain.max() > hot.max()
    assert cold.argsort().tolist() == plain.argsort().tolist() == hot.argsort().tolist()


def test_the_cat_loader_needs_both_files(images, yours, tmp_path, capsys):
    photographs = np.random.default_rng(0).integers(0, 256, (5, 8, 8, 3), dtype=np.uint8)
    for part, count in [("train", 5), ("test", 2)]:
        assert images.pictures.cats(tmp_path) is None
        with h5py.File(tmp_path / f"{part}_catvnoncat.h5", "w") as file:
            file[f"{part}_set_x"], file[f"{part}_set_y"] = photographs[:count], np.arange(count) % 2

    training, unseen = images.pictures.cats(tmp_path)
    assert_array_equal(training[0], photographs)
    assert unseen[1].tolist() == [[0, 1]]
    images.cats(yours, (training, unseen))
    assert "Rate 0.005, 2000 steps: training 100.00%" in capsys.readouterr().out
