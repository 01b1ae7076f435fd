"""`accuracy`."""

import numpy as np

import reference
from graders.common import ONE_SHAPE_ONLY, Array, Cases, Pair, Rng, exercise, variants
from graders.inputs import labels

accuracy = exercise(reference.accuracy)


def _scored(rng: Rng, right: int, m: int, closest: float = 0.001) -> Pair:
    """(p, y) with just this many right, and none nearer to a tie than `closest`."""
    y = labels(rng, m)
    predicted = np.where(rng.permutation(m) < right, y, 1 - y)
    margins = rng.permutation(np.geomspace(closest, 0.49, m))
    return (0.5 + np.where(predicted, margins, -margins)).round(3), y


@accuracy.cases(points=0.75)
def flat(rng: Rng) -> Cases:
    """Arrays of shape (m,)"""
    for right, m in [(5, 7), (2, 9), (9, 13), (6, 6), (1, 1), (0, 1)]:
        yield _scored(rng, right, m)


@accuracy.cases(points=0.75)
def rows(rng: Rng) -> Cases:
    """Arrays of shape (1, m)"""
    for right, m, kind in [(4, 7, int), (3, 11, float), (8, 9, int), (5, 5, int)]:
        p, y = _scored(rng, right, m)
        yield p[None, :], y[None, :].astype(kind)


@accuracy.cases(points=0.5)
def ties(rng: Rng) -> Cases:
    """Probabilities of exactly 0.5"""
    for tied, right, m in [([0], 7, 7), ([1], 1, 8), ([0, 0, 1], 4, 6), ([1, 1, 1, 0], 9, 10)]:
        p, y = _scored(rng, right, m, closest=0.25)
        # Both shapes, so that an answer which suits only one loses the same either way.
        shape = (1, -1) if m % 2 else (-1,)
        yield np.append(p, [0.5] * len(tied)).reshape(shape), np.append(y, tied).reshape(shape)


@accuracy.examples()
def examples(rng: Rng) -> Cases:
    yield np.array([0.9, 0.2, 0.4, 0.7]), np.array([1, 0, 1, 1])
    yield np.array([[0.1, 0.6, 0.8]]), np.array([[0, 0, 1]])
    yield np.array([0.5, 0.5, 0.5, 0.9, 0.3]), np.array([0, 0, 1, 1, 0])


variants(
    accuracy,
    "percent",
    "That is a percentage. Accuracy here is a fraction, between 0 and 1.",
    lambda p, y: 100 * np.mean((p > 0.5) == y),
    lambda p, y: round(100 * np.mean((p > 0.5) == y), 2),
)
variants(
    accuracy,
    "count",
    "That is how many predictions are right. Accuracy is their share of all the examples.",
    lambda p, y: np.sum((p > 0.5) == y),
    lambda p, y: np.sum((p >= 0.5) == y),
)
variants(
    accuracy,
    "tie",
    "A probability of exactly 0.5 predicts 0, so it is right when the label is 0 and wrong when it is 1.",
    lambda p, y: np.mean((p >= 0.5) == y),
    lambda p, y: np.mean(np.abs(p - y) < 0.5),
    lambda p, y: np.mean(np.abs(p - y) <= 0.5),
)
variants(
    accuracy,
    "len-of-row",
    ONE_SHAPE_ONLY,
    lambda p, y: np.sum((p > 0.5) == y) / len(y),
    lambda p, y: np.sum((p > 0.5) == y) / y.shape[1],
)
variants(
    accuracy,
    "error-rate",
    "That is the share of predictions that are wrong.",
    lambda p, y: np.mean((p > 0.5) != y),
)
variants(
    accuracy,
    "no-threshold",
    "No prediction ever counts as right. Turn each probability into a 0 or a 1 before you compare it.",
    lambda p, y: np.mean(p == y),
)


@accuracy.alternative
def by_rounding(p: Array, y: Array) -> float:
    return 1 - np.abs(np.round(p) - y).mean()


@accuracy.alternative
def by_counting(p: Array, y: Array) -> float:
    return sum(label == (chance > 0.5) for chance, label in zip(p.flat, y.flat, strict=True)) / p.size


@accuracy.alternative
def class_by_class(p: Array, y: Array) -> Array:
    return np.array([np.count_nonzero(p[y == 1] > 0.5) + np.count_nonzero(p[y == 0] <= 0.5)]) / y.size
