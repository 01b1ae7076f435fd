"""The data for this assignment, and a search over every line. There is nothing to edit here."""

import numpy as np


def two_clusters(seed: int = 22, spread: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """60 points in two clusters, which overlap more as `spread` grows: X is (2, 60) and Y is (1, 60)."""
    # RandomState, unlike default_rng, gives the same numbers in every version of NumPy.
    rng = np.random.RandomState(seed)
    Y = np.repeat([[0, 1]], 30, axis=1)
    centres = np.where(Y == 1, [[1.6], [1.1]], [[-0.2], [-0.3]])
    return centres + spread * rng.standard_normal((2, 60)), Y


def enclosed(seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """60 points, with class 1 in a band around class 0."""
    rng = np.random.RandomState(seed)
    Y = np.repeat([[0, 1]], 30, axis=1)
    angle = rng.uniform(0, 2 * np.pi, 60)
    reach = np.concatenate([rng.uniform(0.2, 1.1, 30), rng.uniform(1.8, 2.6, 30)])
    return reach * np.array([np.cos(angle), np.sin(angle)]), Y


def candidate_lines(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Angles (n,) and offsets (n, m + 1) of lines that make every split of the points that a line can.

    The order of the points along a direction changes only where two of them are level. So one angle
    between each two such directions, and one offset between each two neighbours, covers everything.
    """
    first, second = np.triu_indices(X.shape[1], k=1)
    dx, dy = X[:, first] - X[:, second]
    level = np.arctan2(dx, -dy) % np.pi
    level = np.sort(np.concatenate([level, level + np.pi]))
    angles = (level + np.append(level[1:], level[0] + 2 * np.pi)) / 2
    along = np.sort(np.column_stack([np.cos(angles), np.sin(angles)]) @ X, axis=1)
    fenced = np.column_stack([along[:, 0] - 1, along, along[:, -1] + 1])
    return angles, (fenced[:, :-1] + fenced[:, 1:]) / 2


def best_line(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, float]:
    """The (w, b) of a line with as many points on their own side as any line has."""
    angles, offsets = candidate_lines(X)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    labels = Y[0][np.argsort(normals @ X, axis=1)]
    # Sliding the line past a point gains one if its label is 0, and loses one if it is 1.
    gained = np.pad(np.cumsum(1 - 2 * labels, axis=1), ((0, 0), (1, 0)))
    angle, offset = np.unravel_index(gained.argmax(), gained.shape)
    return normals[angle][:, None], float(-offsets[angle, offset])
