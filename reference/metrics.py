"""Two ways to score probabilities p against labels y of the same shape."""

import numpy as np
from numpy.typing import ArrayLike


def accuracy(p: ArrayLike, y: ArrayLike) -> float:
    """The fraction of right predictions. A tie at 0.5 predicts 0."""
    return float(np.mean((np.asarray(p) > 0.5) == y))


def log_loss(p: ArrayLike, y: ArrayLike) -> float:
    """The mean cross-entropy, in nats."""
    p, y = np.asarray(p), np.asarray(y)
    return float(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
