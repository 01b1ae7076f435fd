"""`gradient`, with no Python loop."""

from functools import partial
from typing import Any

import numpy as np

import reference
from graders.common import Array, Cases, Pair, Rng, exercise, variants
from graders.inputs import problem
from graders.sigmoid import sigmoid
from graders.wrong_gradients import WRONG_GRADIENTS

gradient = exercise(reference.gradient, uses=[sigmoid])


@gradient.cases(points=1, draws=3)
def one_example(rng: Rng) -> Any:
    """One example"""
    return problem(rng, int(rng.integers(2, 6)), 1)


@gradient.cases(points=1)
def no_bias(rng: Rng) -> Cases:
    """Several examples, with a bias of 0"""
    for d, m in [(2, 5), (6, 3), (4, 4)]:
        yield problem(rng, d, m, bias=False)


@gradient.cases(points=2)
def tall_and_wide(rng: Rng) -> Cases:
    """More features than examples, fewer, and as many"""
    for d, m in [(7, 3), (3, 8), (5, 5), (1, 4)]:
        yield problem(rng, d, m)


@gradient.cases(points=1)
def integers(rng: Rng) -> Cases:
    """Features that are integers"""
    for d, m in [(2, 6), (5, 3)]:
        yield problem(rng, d, m, whole=True)


@gradient.examples()
def examples(rng: Rng) -> Cases:
    yield from [problem(rng, 2, 3, whole=True), problem(rng, 3, 2), problem(rng, 2, 1)]


@gradient.no_loops
def growing(rng: Rng, n: int) -> Any:
    return problem(rng, n, n + 1)


def _negated(w: Array, b: float, X: Array, Y: Array, *, signs: tuple[int, int]) -> Pair:
    dw, db = reference.gradient(w, b, X, Y)
    return signs[0] * dw, signs[1] * db


for _id, (_message, _wrong) in WRONG_GRADIENTS.items():
    variants(gradient, _id, _message, *_wrong)
variants(
    gradient,
    "sign-flipped",
    "A slope has the wrong sign. The gradient points uphill: a probability that is too high means that "
    "raising the score raises the loss.",
    *(partial(_negated, signs=signs) for signs in [(-1, -1), (-1, 1), (1, -1)]),
)
variants(
    gradient,
    "order-swapped",
    "Both slopes are right, but they are returned in the wrong order.",
    lambda *case: reference.gradient(*case)[::-1],
)


@gradient.alternative
def by_broadcasting(w: Array, b: float, X: Array, Y: Array) -> list[Array]:
    errors = 1 / (1 + np.exp(-(w * X).sum(axis=0) - b)) - Y[0]
    return [(X * errors).mean(axis=1), errors.mean(keepdims=True)]


@gradient.alternative
def with_a_row_of_ones(w: Array, b: float, X: Array, Y: Array) -> Pair:
    extended = np.vstack([X, np.ones(Y.shape)])
    errors = reference.sigmoid(np.append(w, b) @ extended) - Y
    both = np.einsum("ji,ki->jk", extended, errors) / Y.size
    return both[:-1], both[-1]


@gradient.alternative
def by_margins(w: Array, b: float, X: Array, Y: Array) -> Pair:
    signs = 2 * Y - 1
    pulls = -signs / (1 + np.exp(signs * (w.T @ X + b))) / Y.size
    return pulls @ X.T, pulls.sum()
