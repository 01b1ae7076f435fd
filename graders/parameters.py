"""`parameter_counts`, `your_counts` and `leftover`: what training moves, and what fixes the boundary."""

import math
from typing import Any

import numpy as np

import reference
from fairmark import Question, for_each_variant
from graders.common import Cases, Pair, Rng, exercise, variants

parameter_counts = exercise(reference.parameter_counts)


@parameter_counts.cases(points=1)
def grey(rng: Rng) -> Cases:
    """Grey images, square and not"""
    yield ((28, 28),)
    for _ in range(3):
        yield (tuple(rng.integers(5, 200, 2).tolist()),)


@parameter_counts.cases(points=1)
def with_channels(rng: Rng) -> Cases:
    """Images with any number of channels"""
    yield ((64, 64, 3),)
    for channels in (1, 2, 3, 4):
        yield ((*rng.integers(5, 200, 2).tolist(), channels),)


@parameter_counts.examples()
def examples(rng: Rng) -> Cases:
    for shape in [(2, 5), (4, 4), (3, 2, 3), (2, 2, 4)]:
        yield (shape,)


def _counts(features: int) -> Pair:
    return features + 1, features


def _unpacked(shape: Any, sizes: int) -> Pair:
    """Raises ValueError for any other number of sizes, as `h, w = shape` does."""
    return _counts(math.prod(size for size, _ in zip(shape, range(sizes), strict=True)))


variants(
    parameter_counts,
    "bias-forgotten",
    "Your first count has only the weights. Look at the formula for the score: what else does training move?",
    lambda shape: (math.prod(shape), math.prod(shape) - 1),
    lambda shape: (math.prod(shape), math.prod(shape)),
)
variants(
    parameter_counts,
    "scale-counted",
    "You count a change that does not move the boundary. Compare the lines x₁ + x₂ - 1 = 0 and "
    "2x₁ + 2x₂ - 2 = 0.",
    lambda shape: (math.prod(shape) + 1, math.prod(shape) + 1),
    lambda shape: (math.prod(shape) + 2, math.prod(shape) + 1),
)
variants(
    parameter_counts,
    "channels-forgotten",
    "You allow for the height and the width only. Each channel of each pixel is a feature of its own.",
    lambda shape: _counts(shape[0] * shape[1]),
    lambda shape: _unpacked(shape, 2),
)
variants(
    parameter_counts,
    "channels-assumed",
    "You assume something about the channels. A shape may have none listed, or any number of them.",
    lambda shape: _counts(shape[0] * shape[1] * shape[2]),
    lambda shape: _unpacked(shape, 3),
    lambda shape: _counts(shape[0] * shape[1] * (3 if len(shape) == 3 else 1)),
)
variants(
    parameter_counts,
    "order-swapped",
    "Training cannot move fewer numbers than the boundary needs. Check the order of your pair.",
    lambda shape: _counts(math.prod(shape))[::-1],
)


@parameter_counts.alternative
def by_a_blank_image(shape: tuple[int, ...]) -> list[int]:
    return [np.zeros(shape).size + 1, np.zeros(shape).size]


@parameter_counts.alternative
def by_cases(shape: tuple[int, ...]) -> Pair:
    height, width, channels = (*shape, 1)[:3]
    return _counts(height * width * channels)


@parameter_counts.alternative
def as_floats(shape: tuple[int, ...]) -> np.ndarray:
    return np.prod(shape) + np.array([1.0, 0.0])


@for_each_variant(of=12)
def your_counts(version: int) -> Question:
    height, width, channels = 20 + version, 32, 3  # as in the notebook
    moved, fixing = reference.parameter_counts((height, width, channels))
    question = Question("your_counts", uses=[parameter_counts])
    question.value("numbers_moved", moved, points=0.5)
    question.value("numbers_fixing", fixing, points=0.5)
    question.mistake(
        "bias-forgotten", "Training moves the bias as well as the weights.", numbers_moved=moved - 1
    )
    question.mistake(
        "scale-counted",
        "Doubling every weight and the bias leaves the boundary where it is, so it takes fewer to fix it.",
        numbers_fixing=moved,
    )
    question.mistake(
        "channels-forgotten",
        "Each pixel has one number for every channel.",
        numbers_moved=height * width + 1,
        numbers_fixing=height * width,
    )
    return question


leftover = Question("leftover")
leftover.choice("leftover", "b", options="abcd", points=1)
leftover.mistake(
    "changes-nothing",
    "The boundary is only where the score is zero. Work out the probability of a point off the boundary, "
    "for two choices of w and b that draw the same line.",
    leftover="a",
)
leftover.mistake(
    "changes-predictions",
    "A prediction depends only on which side of the boundary a point is, and we are holding that still.",
    leftover="c",
)
leftover.mistake(
    "moves-boundary",
    "The distance from the origin is one of the numbers that fix the boundary, so it is not left over.",
    leftover="d",
)
