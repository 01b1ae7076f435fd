"""From raw data to columns of features, and back."""

import numpy as np

ImageShape = tuple[int, int, int]


def add_radius(X: np.ndarray) -> np.ndarray:
    """X with one more row: each example's distance from the origin."""
    return np.vstack([X, np.sqrt(np.sum(X**2, axis=0))])


def flatten_images(images: np.ndarray) -> np.ndarray:
    """(m, h, w, c) to (h·w·c, m): channel fastest, then column, then row."""
    return images.reshape(len(images), -1).T


def pixel_index(row: int, col: int, channel: int, shape: ImageShape) -> int:
    """The row of the flattened data that holds one entry of an image."""
    _, width, channels = shape
    return (row * width + col) * channels + channel


def scale_pixels(X: np.ndarray) -> np.ndarray:
    """Bytes to [0, 1]."""
    return X / 255


def weights_to_image(w: np.ndarray, shape: ImageShape) -> np.ndarray:
    """Put each weight where its pixel came from."""
    return w.reshape(shape)
