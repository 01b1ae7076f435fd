"""`softmax`. Axis, temperature and stability have groups of their own, so several mistakes can be named."""

import math
from collections.abc import Callable

import numpy as np

import reference
from graders.common import Array, Cases, Rng, exercise, variants
from graders.inputs import signed

softmax = exercise(reference.softmax)


def _logits(rng: Rng, *shape: int) -> Array:
    return signed(rng, 0.1, 3, shape)


@softmax.cases(points=0.5)
def vectors(rng: Rng) -> Cases:
    """One vector, of floats or of integers"""
    yield from (_logits(rng, k) for k in (2, 5))
    yield rng.permutation(7)[:4] - 3


@softmax.cases(points=1)
def batches(rng: Rng) -> Cases:
    """Batches, square and not"""
    # Square ones give values, not an error, when a row is divided by another row's sum.
    yield from (_logits(rng, *shape) for shape in [(3, 3), (4, 4), (2, 5), (4, 3), (1, 4)])


@softmax.cases(points=0.5)
def heated_vectors(rng: Rng) -> Cases:
    """A vector at other temperatures"""
    yield from ((_logits(rng, 4), temperature) for temperature in (0.4, 2, 3.5))


@softmax.cases(points=0.25)
def heated_batches(rng: Rng) -> Cases:
    """A batch at other temperatures"""
    yield _logits(rng, 3, 3), 0.5
    yield _logits(rng, 2, 4), 2.5


@softmax.cases(points=0.75)
def huge(rng: Rng) -> Cases:
    """Logits in the thousands, of either sign"""
    yield _logits(rng, 4) + 3000
    yield _logits(rng, 4) - 3000
    yield _logits(rng, 5) + np.array([-4000, 2000, 2000, 0, 2000])


@softmax.cases(points=0.75)
def far_apart(rng: Rng) -> Cases:
    """Batches of such logits, whose rows may be thousands apart"""
    yield _logits(rng, 2, 2) + 2000
    yield _logits(rng, 3, 3) + np.array([[3000], [0], [-3000]])
    yield _logits(rng, 4, 4) + np.array([[-2000], [4000], [1000], [-5000]])


@softmax.cases(points=0.25)
def huge_and_heated(rng: Rng) -> Cases:
    """Logits in the thousands at other temperatures"""
    yield _logits(rng, 4) + np.array([5000, 5000, -1000, 5000]), 0.25
    yield _logits(rng, 3) + 5000, 3.0


@softmax.examples()
def examples(rng: Rng) -> Cases:
    yield np.array([1, 2, 3])
    yield np.array([[0.0, 1.0], [3.0, 1.0]])
    yield np.array([[0.0, 1.0, 2.0], [1.0, 1.0, 0.0]])
    yield np.array([1.0, 3.0]), 2.0
    yield np.array([[1.0, 3.0], [0.0, -1.0]]), 0.5
    yield np.array([1000.0, 1001.0, -3000.0])
    yield np.array([[2000.0, 2001.0], [-2000.0, -2002.0]])


Reduce = Callable[[Array], Array | float]


def _peak(axis: int | None, keepdims: bool = True) -> Reduce:
    return lambda z: z.max(axis=axis, keepdims=keepdims)


def _total(axis: int | None, keepdims: bool = True, guard: float = 0) -> Reduce:
    return lambda powers: powers.sum(axis=axis, keepdims=keepdims) + guard


def _nothing(z: Array) -> float:
    return 0


def _built(shift: Reduce, total: Reduce) -> Callable[..., Array]:
    """A softmax that subtracts `shift` of the logits and divides by `total` of their exponentials."""

    def built(z: Array, temperature: float = 1.0) -> Array:
        powers = np.exp((z - shift(z)) / temperature)
        return powers / total(powers)

    return built


variants(
    softmax,
    "no-shift",
    "The exponential of a large logit is `inf`, and that of a very negative one is 0, so you get `nan`. "
    "Adding a constant to a row changes none of its probabilities: use that before you exponentiate.",
    _built(_nothing, _total(-1)),
    _built(_nothing, _total(-1, guard=1e-12)),
    _built(_nothing, _total(1)),
)
variants(
    softmax,
    "global-shift",
    "You shift the whole batch by one number. A row far below the others then underflows to all zeros. "
    "Each row needs a shift of its own.",
    _built(_peak(None), _total(-1)),
    _built(_peak(None), _total(-1, guard=1e-12)),
    _built(_peak(None), _total(1)),
)
variants(
    softmax,
    "weak-shift",
    "Your shift can leave a logit far above zero, where it still overflows. Choose one that cannot.",
    _built(lambda z: z.mean(axis=-1, keepdims=True), _total(-1)),
)
variants(
    softmax,
    "clipped",
    "Clipping makes different large logits equal, which changes the probabilities. Only their differences "
    "matter, so keep those.",
    lambda z, temperature=1.0: reference.softmax(np.clip(z / temperature, -500, 500)),
)
variants(
    softmax,
    "wrong-axis",
    "You work down the columns of a batch. Each row is one example, and is shifted and normalised by itself.",
    *(_built(shift, _total(0)) for shift in (_peak(0), _peak(None), _peak(-1))),
    _built(_peak(0), _total(-1)),
)
variants(
    softmax,
    "wrong-axis",
    "You ask for axis 1, which a single vector does not have. Use the last axis, however many there are.",
    _built(_peak(1), _total(1)),
)
variants(
    softmax,
    "whole-array",
    "Your whole batch adds up to 1. Each row is one example, and must add up to 1 by itself.",
    *(_built(shift, _total(None)) for shift in (_peak(None), _peak(-1))),
)
variants(
    softmax,
    "no-keepdims",
    "A sum or maximum over the last axis loses that axis, and broadcasting then lines its values up with the "
    "columns, not the rows. Look at its shape, and at `keepdims`.",
    *(_built(shift, _total(-1, False)) for shift in (_peak(-1, False), _peak(-1), _peak(None))),
    _built(_peak(-1, False), _total(-1)),
    *(_built(shift, _total(1, False)) for shift in (_peak(1, False), _peak(1), _peak(None))),
    _built(_peak(1, False), _total(1)),
)
variants(
    softmax,
    "temperature-ignored",
    "The temperature has no effect on your result. It must act on the logits, before the exponential.",
    lambda z, temperature=1.0: reference.softmax(z),
    lambda z: reference.softmax(z),
    lambda z, temperature=1.0: reference.softmax(z, temperature if z.ndim == 1 else 1),
)
variants(
    softmax,
    "temperature-multiplied",
    "Your temperature works backwards: a higher one should flatten the probabilities, not sharpen them.",
    lambda z, temperature=1.0: reference.softmax(z * temperature),
)


@softmax.mistake(
    "shift-not-scaled",
    "Your shift is on the scale of the logits before the temperature acts, so it does not cancel them.",
)
def unscaled_shift(z: Array, temperature: float = 1.0) -> Array:
    powers = np.exp(z / temperature - z.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


@softmax.alternative
def by_log_sum_exp(z: Array, temperature: float = 1.0) -> Array:
    return np.exp(z / temperature - np.logaddexp.reduce(z / temperature, axis=-1, keepdims=True))


@softmax.alternative
def by_differences(z: Array, temperature: float = 1.0) -> Array:
    return 1 / np.exp((z[..., None, :] - z[..., :, None]) / temperature).sum(axis=-1)


@softmax.alternative
def row_by_row(z: Array, t: float = 1) -> list[object]:
    if z.ndim == 2:
        return [row_by_row(row, t) for row in z]
    powers = [math.exp((logit - max(z)) / t) for logit in z]
    return [power / sum(powers) for power in powers]
