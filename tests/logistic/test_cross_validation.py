"""The reference against scikit-learn, SciPy and finite differences."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

import reference
from tests.logistic.notebooks import ROOT


def overlapping(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(4, 300))
    chance = scipy.special.expit(rng.normal(size=(1, 4)) @ X + 0.7)
    return X, (rng.random((1, 300)) < chance).astype(int)


def library_fit(X, Y, l2, solver="lbfgs"):
    C = 1 / (l2 * X.shape[1]) if l2 else np.inf
    return LogisticRegression(C=C, tol=1e-12, max_iter=10_000, solver=solver).fit(X.T, Y[0])


def assert_same_model(w, b, model):
    assert_allclose(w.T, model.coef_, rtol=0, atol=1e-6)
    assert_allclose(b, model.intercept_[0], rtol=0, atol=1e-6)


def test_the_reference_loads_neither_scipy_nor_scikit_learn():
    probe = "import sys, reference; print(sorted({'scipy', 'sklearn', 'sympy'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=ROOT, text=True).strip() == "[]"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("l2", [0, 0.01, 1])
def test_fit_finds_the_same_coefficients(seed, l2):
    X, Y = overlapping(seed)
    assert_same_model(*reference.fit(X, Y, l2), library_fit(X, Y, l2))


@pytest.mark.parametrize("seed", range(3))
def test_plain_gradient_descent_gets_there_too(seed):
    X, Y = overlapping(seed)
    assert_same_model(*reference.train(X, Y, 2.0, 1000), library_fit(X, Y, 0))


def test_separable_data_has_no_unpenalised_optimum():
    X, Y = np.array([[-2.0, -1, 1, 2]]), np.array([[0, 0, 1, 1]])
    with pytest.raises(ArithmeticError, match="Separable"):
        reference.fit(X, Y)
    assert_same_model(*reference.fit(X, Y, 0.1), library_fit(X, Y, 0.1))


def threes_and_eights():
    rows, digits = datasets.load_digits(return_X_y=True)
    keep = np.isin(digits, [3, 8])
    return rows[keep], (digits[keep] == 8).astype(int)


@pytest.mark.parametrize(
    "load",
    [lambda: datasets.load_breast_cancer(return_X_y=True), threes_and_eights],
    ids=["cancer", "digits"],
)
def test_five_folds_agree(load):
    rows, labels = load()
    for seen, unseen in StratifiedKFold(5, shuffle=True, random_state=0).split(rows, labels):
        X = StandardScaler().fit(rows[seen]).transform(rows).T
        w, b = reference.fit(X[:, seen], labels[None, seen], l2=0.05)
        model = library_fit(X[:, seen], labels[None, seen], l2=0.05)

        assert_array_equal(reference.predict(w, b, X[:, unseen])[0], model.predict(X[:, unseen].T))
        p = reference.sigmoid(w.T @ X[:, unseen] + b)[0]
        theirs = metrics.log_loss(labels[unseen], model.predict_proba(X[:, unseen].T))
        assert reference.log_loss(p, labels[unseen]) == pytest.approx(theirs, abs=1e-6)
        assert reference.accuracy(p, labels[unseen]) == model.score(X[:, unseen].T, labels[unseen])


def test_softmax_is_multinomial_predict_proba():
    rows, labels = datasets.load_iris(return_X_y=True)
    model = LogisticRegression(max_iter=1000).fit(rows, labels)
    assert_allclose(reference.softmax(model.decision_function(rows)), model.predict_proba(rows), rtol=1e-12)


@pytest.mark.parametrize("temperature", [0.1, 1, 3])
def test_softmax_is_scipys(temperature):
    z = np.random.default_rng(0).normal(size=(3, 5)) + np.array([[-4000], [0], [4000]])
    assert_allclose(reference.softmax(z, temperature), scipy.special.softmax(z / temperature, axis=-1))


def test_sigmoid_is_scipys_and_never_overflows():
    z = np.linspace(-1000, 1000, 4001)
    with np.errstate(over="raise", invalid="raise"):
        assert_allclose(reference.sigmoid(z), scipy.special.expit(z), rtol=1e-12, atol=1e-300)


def test_log_loss_is_scikit_learns():
    rng = np.random.default_rng(0)
    p, y = rng.uniform(0.001, 0.999, 50), rng.integers(0, 2, 50)
    assert reference.log_loss(p, y) == pytest.approx(metrics.log_loss(y, p), rel=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_gradient_matches_central_differences(seed):
    X, Y = overlapping(seed)
    theta = np.random.default_rng(seed).normal(size=5)

    def loss(at):
        return reference.log_loss(reference.sigmoid(at[None, :4] @ X + at[4]), Y)

    slopes = [(loss(theta + nudge) - loss(theta - nudge)) / 2e-5 for nudge in 1e-5 * np.eye(5)]
    assert_allclose(
        np.append(*reference.gradient(theta[:4, None], theta[4], X, Y)), slopes, rtol=0, atol=1e-8
    )
