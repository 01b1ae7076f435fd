"""`sigmoid`, which both assignments ask for."""

import math
from typing import Any

import numpy as np

import reference
from graders.common import Cases, Rng, exercise, variants
from graders.inputs import signed

sigmoid = exercise(reference.sigmoid)


@sigmoid.cases(points=0.5)
def numbers(rng: Rng) -> Cases:
    """Single numbers"""
    for sign in (1, -1):
        yield sign * round(rng.uniform(0.2, 5), 2)
        yield sign * int(rng.integers(2, 12))
    yield 0


@sigmoid.cases(points=1)
def arrays(rng: Rng) -> Cases:
    """Arrays of several shapes, of floats and of integers"""
    for shape in [(6,), (1, 5), (3, 4), (2, 3, 2)]:
        yield signed(rng, 0.1, 6, shape)
    yield signed(rng, 1, 6, (2, 4)).astype(int)


@sigmoid.cases(points=0.5)
def extremes(rng: Rng) -> Cases:
    """Scores as far out as ±1000"""
    far = round(rng.uniform(800, 999), 1)
    yield far
    yield -far
    # The middling scores keep a step function from earning this group.
    yield np.array([-1000, -far, -40, -13, *signed(rng, 0.1, 3, 2), 13, 40, far, 1000])


@sigmoid.examples()
def examples(rng: Rng) -> Cases:
    yield from [1, -0.125, np.array([-2, 0, 3]), np.array([[0.5, -1.5], [2.0, 4.0]])]
    yield from [1000.0, -1000.0, np.array([-1000.0, 1000.0])]


def _by_sign(z: Any, exp: Any = math.exp) -> Any:
    return 1 / (1 + exp(-z)) if z >= 0 else exp(z) / (1 + exp(z))


variants(
    sigmoid,
    "sign-flipped",
    "Your curve falls where it should rise: a large score must give a probability near 1. "
    "Look at the sign in the exponent.",
    lambda z: 1 / (1 + np.exp(z)),
)
variants(
    sigmoid,
    "missing-brackets",
    "Your values go above 1. Python divides before it adds, so a denominator with two terms needs brackets.",
    lambda z: 1 / 1 + np.exp(-z),
    lambda z: 1 / 1 + math.exp(-z),
    lambda z: 1 / 1 + np.exp(z),
    lambda z: np.exp(z) / 1 + np.exp(z),
)
variants(
    sigmoid,
    "minus-in-denominator",
    "Your values are outside 0 to 1, as the denominator can reach zero. Look at the sign between its terms.",
    lambda z: 1 / (1 - np.exp(-z)),
)
variants(
    sigmoid,
    "scalar-only",
    "It works for one number, but not for an array. The `math` module, `float`, `max` and `if` each take "
    "a single value; NumPy's functions work on every entry.",
    lambda z: 1 / (1 + math.exp(-z)),
    lambda z: math.exp(z) / (1 + math.exp(z)),
    lambda z: float(reference.sigmoid(z)),
    _by_sign,
    lambda z: _by_sign(z, np.exp),
)
variants(
    sigmoid,
    "overflow",
    "It fails far from zero, where the exponential is too large for a float. NumPy then gives `inf`, and "
    "`inf / inf` or `0 * inf` is `nan`; plain Python raises an error. Try your formula at 1000 and -1000.",
    lambda z: np.exp(z) / (1 + np.exp(z)),
    lambda z: 1 - np.exp(-z) / (1 + np.exp(-z)),
    lambda z: 1 / (1 + math.e**-z),
    lambda z: math.e**z / (1 + math.e**z),
    np.vectorize(lambda z: 1 / (1 + math.exp(-z))),
)


@sigmoid.mistake("integer-output", "For integers your result is cut to whole numbers. Build it from floats.")
def like_the_input(z: Any) -> Any:
    return reference.sigmoid(z).astype(np.asarray(z).dtype)


@sigmoid.mistake("integer-output")
def like_an_input_array(z: Any) -> Any:
    return like_the_input(z) if np.ndim(z) else reference.sigmoid(z)


@sigmoid.alternative
def plain(z: Any) -> Any:
    return 1 / (1 + np.exp(-z))


@sigmoid.alternative
def by_tanh(z: Any) -> Any:
    return (1 + np.tanh(z / 2)) / 2


@sigmoid.alternative
def entry_by_entry(z: Any) -> Any:
    return np.reshape([_by_sign(entry) for entry in np.ravel(z)], np.shape(z)).tolist()
