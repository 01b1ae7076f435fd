"""`add_radius`."""

import math

import numpy as np

import reference
from graders.common import Array, Cases, Rng, exercise, variants
from graders.inputs import signed

add_radius = exercise(reference.add_radius)


@add_radius.cases(points=1)
def in_the_plane(rng: Rng) -> Cases:
    """Points in the plane"""
    for m in (1, 2, 5, 8):
        yield signed(rng, 0.2, 4, (2, m))


@add_radius.cases(points=0.5)
def any_size(rng: Rng) -> Cases:
    """Any number of features"""
    for shape in [(1, 4), (3, 3), (3, 6), (5, 2)]:
        yield signed(rng, 0.2, 4, shape)


@add_radius.cases(points=0.5, draws=2)
def integers(rng: Rng) -> Array:
    """Features that are integers"""
    return signed(rng, 1, 9, (2, 6)).astype(int)


@add_radius.examples()
def examples(rng: Rng) -> Cases:
    yield np.array([[3.0, 0.0, -5.0], [4.0, 2.0, 12.0]])
    yield np.array([[1, 2], [-1, 3]])
    yield np.array([[1.0, 2.0], [2.0, 3.0], [2.0, 6.0]])


def _norms(X: Array, axis: int) -> Array:
    return np.linalg.norm(X, axis=axis)


variants(
    add_radius,
    "squared",
    "Your last row is the square of the distance. The point (3, 4) is 5 from the origin, not 25.",
    lambda X: np.vstack([X, _norms(X, 0) ** 2]),
)
variants(
    add_radius,
    "wrong-axis",
    "You work along the wrong axis. Each column is one example: its distance combines the entries of that "
    "column, and goes at the bottom of it.",
    lambda X: np.vstack([X, _norms(X, 1)]),
    lambda X: np.column_stack([X, _norms(X, 1)]),
    lambda X: np.column_stack([X, _norms(X, 1) ** 2]),
    lambda X: np.hstack([X, _norms(X, 0)[None, :]]),
    lambda X: np.column_stack([X, _norms(X, 0)]),
    lambda X: np.column_stack([X.T, _norms(X, 0)]),
)
variants(
    add_radius,
    "two-features-only",
    "Your distance uses just two features. X may have any number of rows, and all of them count.",
    lambda X: np.vstack([X, np.hypot(X[0], X[1])]),
    lambda X: np.vstack([X[0], X[1], np.hypot(X[0], X[1])]),
)
variants(
    add_radius,
    "truncated",
    "When X holds integers, your distances are cut to whole numbers. The result must hold floats.",
    lambda X: reference.add_radius(X).astype(X.dtype),
)
variants(
    add_radius,
    "radius-first",
    "The distances are right, but they belong in the last row.",
    lambda X: np.vstack([_norms(X, 0), X]),
)


@add_radius.alternative
def by_the_norm(X: Array) -> Array:
    return np.append(X, np.linalg.norm(X, axis=0, keepdims=True), axis=0)


@add_radius.alternative
def as_lists(X: Array) -> list[list[float]]:
    return [*X.tolist(), [math.hypot(*x) for x in X.T]]


@add_radius.alternative
def by_dot_products(X: Array) -> Array:
    lifted = np.pad(X.astype(float), ((0, 1), (0, 0)))
    lifted[-1] = np.diag(X.T @ X) ** 0.5
    return lifted
