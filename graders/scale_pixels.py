"""`scale_pixels`. The default tolerance already admits float32."""

import numpy as np

import reference
from graders.common import Array, Cases, Rng, exercise, variants
from graders.inputs import pixels

scale_pixels = exercise(reference.scale_pixels)


@scale_pixels.cases(points=0.5)
def full_range(rng: Rng) -> Cases:
    """Bytes from 0 to 255, stored as uint8, integers and floats"""
    for kind in (np.uint8, int, float):
        X = pixels(rng, 5, 3)
        X[0, 0], X[1, 1] = 0, 255
        yield X.astype(kind)


@scale_pixels.cases(points=0.5)
def narrow_range(rng: Rng) -> Cases:
    """Dark and washed-out pictures"""
    yield pixels(rng, 4, 3) // 4 + 1
    yield pixels(rng, 6, 1) // 4 + 150
    yield rng.permutation(np.arange(12, dtype=np.uint8) % 2).reshape(3, 4)


@scale_pixels.examples()
def examples(rng: Rng) -> Cases:
    yield np.array([[0, 51], [255, 102]], dtype=np.uint8)
    yield np.array([[10, 20, 51]], dtype=np.uint8)
    yield np.array([[17.0], [204.0]])


variants(
    scale_pixels,
    "integer-division",
    "Your results are whole numbers, so every shade of grey is lost. Both `//` and an integer array drop "
    "the fractions.",
    lambda X: X // 255,
    lambda X: (X / 255).astype(X.dtype),
    lambda X: np.round(X / 255),
)
variants(
    scale_pixels,
    "divided-by-256",
    "Full brightness comes out just under 1. A byte has 256 values, but they start at 0.",
    lambda X: X / 256,
)
variants(
    scale_pixels,
    "divided-by-max",
    "You scale by the values that happen to be in X, which makes a dark picture bright. The same byte must "
    "always become the same number.",
    lambda X: X / X.max(),
    lambda X: X / X.max(axis=0),
    lambda X: X / X.max(axis=1, keepdims=True),
    lambda X: (X - X.min()) / np.ptp(X),
)


@scale_pixels.alternative
def single_precision(X: Array) -> Array:
    return X.astype(np.float32) * np.float32(1 / 255)


@scale_pixels.alternative
def by_interpolation(X: Array) -> Array:
    return np.interp(X, [0, 255], [0, 1])


@scale_pixels.alternative
def by_a_table(X: Array) -> Array:
    return np.linspace(0, 1, 256)[X.astype(int)]
