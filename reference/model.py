"""Logistic regression, trained by gradient descent."""

import math

import numpy as np

from reference.activations import sigmoid


def parameter_counts(shape: tuple[int, ...]) -> tuple[int, int]:
    """How many numbers training moves, and how many fix the boundary."""
    moved = math.prod(shape) + 1
    # Scaling w and b together leaves the boundary where it is.
    return moved, moved - 1


def gradient(w: np.ndarray, b: float, X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, float]:
    """The derivatives of the mean loss in w and in b."""
    errors = sigmoid(w.T @ X + b) - Y
    return X @ errors.T / X.shape[1], float(errors.mean())


def update(w: np.ndarray, b: float, X: np.ndarray, Y: np.ndarray, eta: float) -> tuple[np.ndarray, float]:
    """One step of gradient descent."""
    dw, db = gradient(w, b, X, Y)
    return w - eta * dw, b - eta * db


def train(X: np.ndarray, Y: np.ndarray, learning_rate: float, steps: int) -> tuple[np.ndarray, float]:
    """Gradient descent from zeros."""
    w, b = np.zeros((X.shape[0], 1)), 0.0
    for _ in range(steps):
        w, b = update(w, b, X, Y, learning_rate)
    return w, b


def predict(w: np.ndarray, b: float, X: np.ndarray) -> np.ndarray:
    """A (1, m) row of 0 and 1. A tie is 0."""
    return (sigmoid(w.T @ X + b) > 0.5).astype(int)
