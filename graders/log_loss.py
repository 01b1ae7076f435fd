"""`log_loss`."""

import math
from functools import partial

import numpy as np

import reference
from graders.common import ONE_SHAPE_ONLY, Array, Cases, Pair, Rng, exercise, variants
from graders.inputs import labels

# A guard of 1e-7 moves ln(0.001) by 1e-4. The relative part lets a guarded sum be recognised as a sum.
log_loss = exercise(reference.log_loss, atol=2e-4, rtol=2e-5)


def _ordinary(rng: Rng, m: int) -> Pair:
    return rng.uniform(0.05, 0.95, m).round(2), labels(rng, m)


@log_loss.cases(points=0.5)
def one_example(rng: Rng) -> Cases:
    """One example, with either label"""
    for label in (0, 1):
        for low in (0.1, 0.6):
            yield rng.uniform(low, low + 0.3, 1).round(2), np.array([label])


@log_loss.cases(points=1)
def flat(rng: Rng) -> Pair:
    """Arrays of shape (m,)"""
    return _ordinary(rng, int(rng.integers(4, 10)))


@log_loss.cases(points=1)
def rows(rng: Rng) -> Cases:
    """Arrays of shape (1, m)"""
    for m, kind in [(5, int), (8, float), (11, int)]:
        p, y = _ordinary(rng, m)
        yield p[None, :], y[None, :].astype(kind)


@log_loss.cases(points=0.5, draws=2)
def confident(rng: Rng) -> Pair:
    """Probabilities as extreme as 0.001 and 0.999"""
    p, y = _ordinary(rng, 3)
    # Rows, as `one_example` is flat: an answer that suits only one shape loses the same either way.
    return np.append(p, [0.001, 0.999, 0.001, 0.999])[None, :], np.append(y, [1, 0, 0, 1])[None, :]


@log_loss.examples()
def examples(rng: Rng) -> Cases:
    yield np.array([0.8, 0.3]), np.array([1, 0])
    yield np.array([0.9, 0.6, 0.2]), np.array([1, 0, 1])
    yield np.array([[0.25, 0.5, 0.99]]), np.array([[0, 1, 0]])


def _each(p: Array, y: Array) -> Array:
    return -(y * np.log(p) + (1 - y) * np.log(1 - p))


def _swapped_and_clipped(p: Array, y: Array, guard: float) -> float:
    return _each(np.clip(y, guard, 1 - guard), p).mean()


def _swapped_and_padded(p: Array, y: Array, guard: float) -> float:
    return -np.mean(p * np.log(y + guard) + (1 - p) * np.log(1 - y + guard))


_GUARDS = [1e-7, 1e-8, 1e-9, 1e-10, 1e-12, 1e-15, float(np.finfo(float).eps)]

variants(
    log_loss,
    "summed",
    "That is the total over the examples, which grows with their number. The loss is a mean.",
    lambda p, y: _each(p, y).sum(),
)
variants(
    log_loss,
    "len-of-row",
    ONE_SHAPE_ONLY,
    lambda p, y: _each(p, y).sum() / len(y),
    lambda p, y: _each(p, y).sum() / y.shape[1],
)
variants(
    log_loss,
    "sign-dropped",
    "Your loss is negative. The logarithm of a probability is below zero, and worse must score higher.",
    lambda p, y: -_each(p, y).mean(),
    lambda p, y: -_each(p, y).sum(),
)
variants(
    log_loss,
    "sign-on-one-term",
    "One class adds to your loss and the other takes away from it. Does the minus sign reach both terms?",
    lambda p, y: np.mean((2 * y - 1) * _each(p, y)),
    lambda p, y: np.mean((1 - 2 * y) * _each(p, y)),
)
variants(
    log_loss,
    "one-term",
    "Your formula covers only one of the two labels. Every example is charged by the probability of its "
    "own label, whether that is 1 or 0.",
    lambda p, y: np.mean(y * _each(p, y)),
    lambda p, y: np.mean((1 - y) * _each(p, y)),
    lambda p, y: np.sum(y * _each(p, y)),
    lambda p, y: -np.mean(np.log(p)),
    lambda p, y: -np.log(p[y == 1]).mean(),
    lambda p, y: -np.mean(np.log(1 - p)),
)
variants(
    log_loss,
    "not-reduced",
    "You return a value for each example. The loss of a data set is one number.",
    _each,
    lambda p, y: _each(p, y) / y.size,
    lambda p, y: _each(p, y) / len(y),
)
variants(
    log_loss,
    "wrong-log-base",
    "Your loss is off by a constant factor, from the base of the logarithm. We use the natural one.",
    lambda p, y: _each(p, y).mean() / math.log(2),
    lambda p, y: _each(p, y).mean() / math.log(10),
)
variants(
    log_loss,
    "arguments-swapped",
    "You take the logarithm of the labels, and ln 0 is not finite. The probabilities are the first argument, "
    "and they are what goes inside the logarithm.",
    lambda p, y: _each(y, p).mean(),
    *(partial(_swapped_and_clipped, guard=guard) for guard in _GUARDS),
    *(partial(_swapped_and_padded, guard=guard) for guard in _GUARDS),
)
log_loss.mistake("arguments-swapped", constant=(1e-40, 1e-2))(
    lambda p, y, constant: _swapped_and_padded(p, y, constant)
)
variants(
    log_loss,
    "labels-flipped",
    "Your loss rewards the wrong label. `p` is the probability that the label is 1.",
    lambda p, y: _each(p, 1 - y).mean(),
)


@log_loss.alternative
def padded(p: Array, y: Array) -> float:
    return -np.mean(y * np.log(p + 1e-7) + (1 - y) * np.log(1 - p + 1e-7))


@log_loss.alternative
def clipped_choice(p: Array, y: Array) -> float:
    return -np.log(np.where(y == 1, p, 1 - p).clip(1e-7, 1 - 1e-7)).mean()


@log_loss.alternative
def from_the_likelihood(p: Array, y: Array) -> float:
    return -math.log(math.prod(abs(1 - label - q) for q, label in zip(p.flat, y.flat, strict=True))) / y.size
