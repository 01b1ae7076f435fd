"""The right answers. Students never get this folder."""

import numpy as np


def mean(x: np.ndarray) -> float:
    return np.sum(x) / len(x)


def variance(x: np.ndarray) -> float:
    return np.sum((x - mean(x)) ** 2) / (len(x) - 1)
