import numpy as np
from numpy.random import Generator

import reference
from fairmark import Exercise, Question, Wrong, as_array

mean = Exercise(reference.mean)


@mean.cases(points=2)
def ordinary(rng: Generator) -> np.ndarray:
    """Right on samples of several sizes"""
    return rng.normal(5, 2, size=rng.integers(2, 7)).round(1)


@mean.mistake("total", "That is the total. A mean shares it out among the values.")
def total(x: np.ndarray) -> float:
    return x.sum()


@mean.mistake("one-too-few", "You divided by n - 1. That belongs to the variance, not to the mean.")
def one_too_few(x: np.ndarray) -> float:
    return x.sum() / (len(x) - 1)


variance = Exercise(reference.variance, uses=[mean])


@variance.cases(points=2)
def real_numbers(rng: Generator) -> np.ndarray:
    """Right on samples of several sizes"""
    return ordinary(rng)


@variance.cases(points=1)
def whole_numbers(rng: Generator) -> np.ndarray:
    """Right on whole numbers"""
    return rng.permutation(20)[:4]


@variance.mistake("population", "You divided by n. One degree of freedom has gone into the mean.")
def population(x: np.ndarray) -> float:
    return x.var()


@variance.alternative
def by_numpy(x: np.ndarray) -> float:
    return np.var(x, ddof=1)


outlier = Question("outlier")
outlier.choice("outlier", "b", options="abc", points=1)
outlier.mistake(
    "mean-only", "The variance squares each distance, so a far value counts heavily.", outlier="a"
)

skewed = Question("skewed")


@skewed.form
def some_numbers(skewed: object) -> None:
    sample = as_array(skewed, "skewed")
    if sample.size == 0 or not np.isfinite(sample).all():
        raise Wrong("`skewed` should be a list of ordinary numbers, with at least one in it.")


@skewed.holds(points=1)
def mean_above_median(skewed: object) -> None:
    """The sample's mean is above its median"""
    sample = as_array(skewed, "skewed")
    # By more than rounding, which puts the mean of [0.1, 0.1, 0.1] above 0.1.
    if sample.mean() - np.median(sample) <= 1e-12 * np.abs(sample).max():
        raise Wrong("The mean of your sample is not above its median.")
