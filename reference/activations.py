"""From scores to probabilities."""

import numpy as np
from numpy.typing import ArrayLike


def sigmoid(z: ArrayLike) -> np.ndarray:
    """1 / (1 + exp(-z)), entry by entry."""
    z = np.asarray(z, dtype=float)
    # Neither exponent is ever positive, so nothing overflows.
    return np.exp(np.minimum(z, 0)) / (1 + np.exp(-np.abs(z)))


def softmax(z: ArrayLike, temperature: float = 1.0) -> np.ndarray:
    """Probabilities in proportion to exp(z / temperature), along the last axis."""
    scaled = np.asarray(z) / temperature
    # The shift cancels in the ratio. Each row needs its own: a shared one underflows the low rows.
    powers = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
