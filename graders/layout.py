"""`flatten_images`, `pixel_index` and `weights_to_image`: three views of one order of pixels."""

import math

import numpy as np

import reference
from graders.common import Array, Cases, Rng, exercise, variants
from graders.inputs import oblong, pixels, signed

Shape = tuple[int, int, int]

flatten_images = exercise(reference.flatten_images)
pixel_index = exercise(reference.pixel_index, uses=[flatten_images])
weights_to_image = exercise(reference.weights_to_image, uses=[pixel_index])

# An answer with one of these built in is right on it alone, which is how that mistake is recognised.
_FAMILIAR = [(64, 64, 3), (28, 28, 1)]
_HARD_CODED = "It works for some sizes of image only. Read every size from the arguments, and type none in."
_CHANNELS_FIRST = (
    "You treat the image as one whole channel after another. Here the channel changes fastest: "
    "the numbers of one pixel are neighbours."
)


@flatten_images.cases(points=1)
def square_batches(rng: Rng) -> Cases:
    """Square colour images"""
    for m, side in [(2, 4), (5, 2), (3, 3)]:
        yield pixels(rng, m, side, side, 3)


@flatten_images.cases(points=1)
def oblong_batches(rng: Rng) -> Cases:
    """Images that are not square, with any number of channels"""
    for m, channels in [(2, 3), (3, 2), (4, 4)]:
        yield pixels(rng, m, *oblong(rng, channels))


@flatten_images.cases(points=1)
def large_and_small(rng: Rng) -> Cases:
    """Full-sized images, grey images, many images and one image"""
    for shape in _FAMILIAR:
        yield pixels(rng, 2, *shape)
    yield pixels(rng, 209, 1, 2, 2)
    yield rng.random((1, 2, 3, 2)).round(2)


@flatten_images.examples()
def batches(rng: Rng) -> Cases:
    for shape in [(2, 1, 2, 3), (2, 2, 3, 2), (3, 2, 2, 1)]:
        yield np.arange(math.prod(shape)).reshape(shape)


def _flatten_as(images: Array, *axes: int) -> Array:
    return reference.flatten_images(images.transpose(0, *axes))


variants(
    flatten_images,
    "scrambled",
    "The shape is right, but each column mixes pixels from several images. `reshape` keeps the entries in "
    "order and fills its result row by row, so it cannot by itself turn the first axis into the last.",
    lambda images: images.reshape(-1, len(images)),
    lambda images: images.reshape(-1, len(images), order="F"),
    lambda images: images.reshape(12288, -1),
)
variants(
    flatten_images,
    "examples-in-rows",
    "Each image is flattened correctly, but into a row. This course keeps one column per example.",
    lambda images: images.reshape(len(images), -1),
)
variants(
    flatten_images,
    "channels-first",
    _CHANNELS_FIRST,
    lambda images: _flatten_as(images, 3, 1, 2),
    lambda images: _flatten_as(images, 3, 2, 1),
)
variants(
    flatten_images,
    "row-column-swapped",
    "You read each image down its columns. Read it like a page, finishing one row before the next.",
    lambda images: _flatten_as(images, 2, 1, 3),
)
variants(
    flatten_images,
    "hard-coded-size",
    _HARD_CODED,
    lambda images: images.reshape(len(images), 12288).T,
    lambda images: images.reshape(len(images), 784).T,
    lambda images: images.reshape(209, -1).T,
    lambda images: images.reshape(len(images), images.shape[1] * images.shape[2] * 3).T,
    lambda images: images.reshape(-1, images.shape[1] * images.shape[2] * 3).T,
    lambda images: images.reshape(len(images), images.shape[1] * images.shape[2]).T,
    lambda images: images.reshape(len(images), images.shape[1] ** 2 * images.shape[3]).T,
    lambda images: images.reshape(len(images), images.shape[1] ** 2 * 3).T,
)
variants(
    flatten_images,
    "scaled-too",
    "The order is right, but you also rescale the values. That is another function's job.",
    lambda images: reference.flatten_images(images) / 255,
)


flatten_images.equivalent("1 -> 2", "NumPy works out any negative size, so -2 means what -1 does.")


@flatten_images.alternative
def by_stacking(images: Array) -> Array:
    return np.column_stack([image.ravel() for image in images])


@flatten_images.alternative
def by_moving_an_axis(images: Array) -> Array:
    return np.moveaxis(images, 0, -1).reshape(-1, len(images)).astype(float)


@flatten_images.alternative
def by_indexing(images: Array) -> Array:
    rows, cols, channels = np.unravel_index(np.arange(images[0].size), images.shape[1:])
    return images[:, rows, cols, channels].T


def _places(rng: Rng, shape: Shape) -> Cases:
    """Two entries off the diagonal, where exchanging the row and the column shows."""
    row, col = rng.choice(np.arange(1, min(shape[:2])), 2, replace=False).tolist()
    yield row, col, shape[2] - 1, shape
    yield col, row, 0, shape


@pixel_index.cases(points=1)
def square_places(rng: Rng) -> Cases:
    """Square colour images"""
    for side in (64, 5, 9):
        yield from _places(rng, (side, side, 3))


@pixel_index.cases(points=1)
def oblong_places(rng: Rng) -> Cases:
    """Images that are not square, with any number of channels"""
    for channels in (1, 2, 3, 4):
        yield from _places(rng, oblong(rng, channels))


@pixel_index.examples()
def places(rng: Rng) -> Cases:
    yield from [(1, 0, 2, (2, 3, 3)), (0, 2, 1, (2, 3, 3)), (2, 1, 0, (3, 4, 2))]


variants(
    pixel_index,
    "row-column-swapped",
    "Rows and columns are mixed up. Moving down by one row skips a whole row of pixels, and the length of a "
    "row is the image's width.",
    lambda row, col, channel, shape: (col * shape[0] + row) * shape[2] + channel,
    lambda row, col, channel, shape: (col * shape[1] + row) * shape[2] + channel,
    lambda row, col, channel, shape: (row * shape[0] + col) * shape[2] + channel,
)
variants(
    pixel_index,
    "channels-first",
    _CHANNELS_FIRST,
    lambda row, col, channel, shape: (channel * shape[0] + row) * shape[1] + col,
    lambda row, col, channel, shape: (channel * shape[1] + col) * shape[0] + row,
)
variants(
    pixel_index,
    "hard-coded-size",
    _HARD_CODED,
    lambda row, col, channel, shape: (row * 64 + col) * 3 + channel,
    lambda row, col, channel, shape: (row * shape[1] + col) * 3 + channel,
)
variants(
    pixel_index,
    "counted-from-one",
    "You are one too high. Everything counts from 0.",
    lambda *place: reference.pixel_index(*place) + 1,
)


@pixel_index.alternative
def by_numpy(row: int, col: int, channel: int, shape: Shape) -> np.intp:
    return np.ravel_multi_index((row, col, channel), shape)


@pixel_index.alternative
def by_numbering(row: int, col: int, channel: int, shape: Shape) -> float:
    return np.arange(float(math.prod(shape))).reshape(shape)[row, col, channel]


@pixel_index.alternative
def by_marking(row: int, col: int, channel: int, shape: Shape) -> Array:
    image = np.zeros(shape)
    image[row, col, channel] = 1
    return np.flatnonzero(image)


def _weights(rng: Rng, shape: Shape) -> tuple[Array, Shape]:
    return signed(rng, 0.01, 3, (math.prod(shape), 1)), shape


@weights_to_image.cases(points=0.5)
def square_weights(rng: Rng) -> Cases:
    """Square images"""
    for shape in [*_FAMILIAR, (4, 4, 3)]:
        yield _weights(rng, shape)


@weights_to_image.cases(points=0.5)
def oblong_weights(rng: Rng) -> Cases:
    """Images that are not square, with any number of channels"""
    for channels in (1, 2, 3):
        yield _weights(rng, oblong(rng, channels))


@weights_to_image.examples()
def weights(rng: Rng) -> Cases:
    for shape in [(2, 3, 1), (2, 2, 3), (3, 2, 2)]:
        yield np.arange(math.prod(shape))[:, None] - 2.5, shape


variants(
    weights_to_image,
    "transposed",
    "Your image has its axes exchanged, so weights land on the wrong pixels. Flattening it should give back "
    "the very same column.",
    lambda w, shape: w.reshape(shape).T,
    lambda w, shape: w.reshape(shape).swapaxes(0, 1),
    lambda w, shape: w.reshape(shape[1], shape[0], shape[2]),
    lambda w, shape: w.reshape(shape[1], shape[0], shape[2]).swapaxes(0, 1),
    lambda w, shape: w.reshape(shape, order="F"),
    lambda w, shape: w.reshape(shape[::-1]),
)
variants(
    weights_to_image,
    "channels-first",
    _CHANNELS_FIRST,
    lambda w, shape: w.reshape(shape[2], *shape[:2]).transpose(1, 2, 0),
    lambda w, shape: w.reshape(shape[2], *shape[:2]),
)
variants(
    weights_to_image,
    "hard-coded-size",
    _HARD_CODED,
    lambda w, shape: w.reshape(64, 64, 3),
    lambda w, shape: w.reshape(28, 28, 1),
    lambda w, shape: w.reshape(*shape[:2], 3),
)


@weights_to_image.alternative
def by_splitting(w: Array, shape: Shape) -> Array:
    return np.array([np.split(row, shape[1]) for row in np.split(w[:, 0], shape[0])])


@weights_to_image.alternative
def by_filling(w: Array, shape: Shape) -> Array:
    image = np.empty(shape)
    image.flat[:] = w[:, 0]
    return image


@weights_to_image.alternative
def by_looking_up(w: Array, shape: Shape) -> Array:
    rows, cols, channels = np.indices(shape)
    return w[reference.pixel_index(rows, cols, channels, shape), 0]
