"""`predict`. Random inputs hide its mistakes, so each case is built around chosen scores."""

import numpy as np

import reference
from graders.common import Array, Cases, Rng, exercise, variants
from graders.sigmoid import sigmoid

predict = exercise(reference.predict, uses=[sigmoid])


def _scoring(rng: Rng, scores: list[float], b: float, d: int) -> tuple[Array, float, Array]:
    """(w, b, X) with these scores, shuffled. All are binary fractions, so no sum is rounded."""
    w = rng.choice([-2, -1.5, -0.5, 0.5, 1.5, 2], (d, 1))
    w[0] = rng.choice([-1, 1])
    X = rng.integers(-3, 4, (d, len(scores))).astype(float)
    X[0] += (rng.permutation(scores) - (w.T @ X + b)[0]) * w[0]
    return w, b, X


@predict.cases(points=0.5)
def clear(rng: Rng) -> Cases:
    """Points far from the boundary, with a bias"""
    for b, d in [(3.0, 2), (-3.0, 3), (4.0, 6), (-4.0, 8)]:
        yield _scoring(rng, [-7, -2, -1, 1, 2, 6], b, d)
    w, b, X = _scoring(rng, [-9, -1.5, 1.5, 9], 0.0, 3)
    yield w, b, np.round(4 * X).astype(int)


@predict.cases(points=0.5)
def close(rng: Rng) -> Cases:
    """Points close to the boundary"""
    for d in (1, 3, 9):
        yield _scoring(rng, [-1, -0.375, -1 / 1024, 1 / 1024, 0.125, 0.4375, 0.5625], 0, d)


@predict.cases(points=0.5)
def close_with_a_bias(rng: Rng) -> Cases:
    """Points close to the boundary, with a bias, and one point alone"""
    for b in (0.75, -0.75, 1.75, -1.75):
        yield _scoring(rng, [-2, -0.375, -0.125, 0.125, 0.4375, 0.5625, 2.25], b, 3)
        yield _scoring(rng, [b / 16], b, 2)


@predict.cases(points=0.5)
def ties(rng: Rng) -> Cases:
    """Points exactly on the boundary"""
    for b in (2.0, -2.0, 0):
        yield _scoring(rng, [-1, 0, 0, 0.25, 0.4375, 0.5625], b, 2)


@predict.examples()
def examples(rng: Rng) -> Cases:
    yield np.array([[1.0], [-1.0]]), -2.0, np.array([[5, 1, 0], [1, 0, 3]])
    yield np.array([[2.0]]), 0.0, np.array([[-1, -0.125, 0.125, 0.3125]])
    yield np.array([[1.0], [0.5]]), 1.0, np.array([[-2.0, -1.0, -3.0], [2.0, 2.0, 0.0]])


variants(
    predict,
    "tie",
    "A point exactly on the boundary has probability 0.5, and a tie predicts 0.",
    lambda w, b, X: w.T @ X + b >= 0,
    lambda w, b, X: (np.sign(w.T @ X + b) + 1) / 2,
)
variants(
    predict,
    "no-sigmoid",
    "You compare the raw score with 0.5. That threshold is for the probability, which is another scale.",
    lambda w, b, X: w.T @ X + b > 0.5,
)
variants(
    predict,
    "bias-ignored",
    "Your predictions are those of a model whose bias is 0. The bias is part of every score.",
    lambda w, b, X: w.T @ X > 0,
    lambda w, b, X: w.T @ X >= 0,
)
variants(
    predict,
    "bias-outside",
    "You add the bias to the probability. It belongs to the score, before the sigmoid.",
    lambda w, b, X: reference.sigmoid(w.T @ X) + b > 0.5,
)
variants(
    predict,
    "probabilities",
    "Those are the probabilities. A prediction commits to one label, 0 or 1.",
    lambda w, b, X: reference.sigmoid(w.T @ X + b),
)
variants(
    predict,
    "inverted",
    "Your labels are the wrong way round. The probability is that of the label 1.",
    lambda w, b, X: w.T @ X + b < 0,
    lambda w, b, X: w.T @ X + b <= 0,
)


@predict.alternative
def by_the_sign(w: Array, b: float, X: Array) -> Array:
    return np.heaviside(w.T @ X + b, 0)


@predict.alternative
def by_rounding(w: Array, b: float, X: Array) -> Array:
    return np.round(1 / (1 + np.exp(-(X.T @ w + b))))


@predict.alternative
def point_by_point(w: Array, b: float, X: Array) -> list[int]:
    return [int(np.argmax([0, x @ w[:, 0] + b])) for x in X.T]
