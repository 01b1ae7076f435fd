"""Two ways to score probabilities p against labels y of the same shape."""

import numpy as np


def accuracy(p: np.ndarray, y: np.ndarray) -> float:
    """The fraction of right predictions. A tie at 0.5 predicts 0."""
    return float(np.mean((p > 0.5) == y))


def log_loss(p: np.ndarray, y: np.ndarray) -> float:
    """The mean cross-entropy, in nats."""
    return float(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
