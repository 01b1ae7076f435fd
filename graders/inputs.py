"""Seeded inputs that several graders use. Values are rounded, so that feedback can print them exactly."""

import numpy as np

from graders.common import Array, Rng


def signed(rng: Rng, low: float, high: float, shape: int | tuple[int, ...] = ()) -> Array:
    """Numbers of either sign that keep away from zero, where mistakes hide."""
    return (rng.choice([-1, 1], shape) * rng.uniform(low, high, shape)).round(2)


def labels(rng: Rng, m: int) -> Array:
    """m labels, of both classes if m > 2, and never evenly split, so the bias has a slope at once."""
    rare = np.arange(m) < (m - 1) // 2
    return rng.permutation(rare ^ (rng.random() < 0.5)).astype(int)


def dataset(rng: Rng, d: int, m: int, *, whole: bool = False) -> tuple[Array, Array]:
    """(X, Y). With `whole`, X holds integers and Y floats; otherwise the other way round."""
    Y = labels(rng, m)[None, :]
    if whole:
        return signed(rng, 1, 4, (d, m)).astype(int), Y.astype(float)
    return signed(rng, 0.2, 2, (d, m)), Y


def mirrored(rng: Rng, d: int, pairs: int) -> tuple[Array, Array]:
    """(X, Y) where each point has an opposite with the other label. A bias of 0 then has no slope."""
    X, Y = dataset(rng, d, pairs)
    return np.hstack([X, -X]), np.hstack([Y, 1 - Y])


def problem(
    rng: Rng, d: int, m: int, *, whole: bool = False, bias: bool = True
) -> tuple[Array, float, Array, Array]:
    """(w, b, X, Y), with scores small enough that the sigmoid is not flat."""
    w = (signed(rng, 0.3, 1.2, (d, 1)) / np.sqrt(d)).round(2)
    return w, float(signed(rng, 0.3, 1.5)) if bias else 0, *dataset(rng, d, m, whole=whole)


def oblong(rng: Rng, channels: int) -> tuple[int, int, int]:
    """An image shape whose three sizes all differ."""
    height, width = rng.choice([5, 6, 7, 8], 2, replace=False).tolist()
    return height, width, channels


def pixels(rng: Rng, *shape: int) -> Array:
    return rng.integers(0, 256, shape, dtype=np.uint8)
