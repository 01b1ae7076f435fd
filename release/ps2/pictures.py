"""The images for this assignment. There is nothing to edit here.

A set of examples has its images as (m, h, w, c) bytes and its labels as a (1, m) row of 0 and 1.
"""

from pathlib import Path

import numpy as np

SIZE = 28
SHAPE = (SIZE, SIZE, 1)
NOISE = 0.05
RADIUS = 6
THICKNESS = 2

Labelled = tuple[np.ndarray, np.ndarray]


def blobs(m: int, seed: int) -> Labelled:
    """A soft blob in the top half (1) or the bottom half (0)."""
    # RandomState, unlike default_rng, gives the same numbers in every version of NumPy.
    rng = np.random.RandomState(seed)
    labels = np.arange(m) % 2
    rows = rng.uniform(4, 9, m) + SIZE / 2 * (1 - labels)
    distance = _distance_from(rows, rng.uniform(4, SIZE - 5, m))
    return _photograph(np.exp(-(distance**2) / 18), rng), labels[None, :]


def rings_and_discs(m: int, seed: int) -> Labelled:
    """A ring (1) or a disc (0) anywhere in the frame, each with the same total brightness."""
    rng = np.random.RandomState(seed)
    labels = np.arange(m) % 2
    distance = _distance_from(*rng.uniform(RADIUS, SIZE - 1 - RADIUS, (2, m)))
    hole = (distance < RADIUS - THICKNESS) & (labels == 1)[:, None, None]
    ink = (distance <= RADIUS) & ~hole
    return _photograph(55 * ink / ink.sum(axis=(1, 2), keepdims=True), rng), labels[None, :]


def sunset() -> np.ndarray:
    """One (4, 6, 3) colour image."""
    sky, sea = np.linspace([120, 110, 220], [250, 140, 110], 3), [[40, 110, 170]]
    image = np.vstack([sky, sea])[:, None] * np.linspace(0.75, 1, 6)[:, None]
    image[1:3, 3:5] = [[[255, 235, 90], [255, 225, 80]], [[255, 205, 60], [255, 190, 50]]]
    return image.astype(np.uint8)


def cats(folder: str | Path = ".") -> tuple[Labelled, Labelled] | None:
    """The deeplearning.ai cat photographs (training, held out), or None if the folder lacks them."""
    paths = {part: Path(folder) / f"{part}_catvnoncat.h5" for part in ("train", "test")}
    if not all(path.is_file() for path in paths.values()):
        return None
    import h5py

    def read(part: str) -> Labelled:
        with h5py.File(paths[part], "r") as file:
            return file[f"{part}_set_x"][:], file[f"{part}_set_y"][:][None, :]

    return read("train"), read("test")


def _distance_from(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    grid = np.arange(SIZE)
    return np.hypot(grid[:, None] - rows[:, None, None], grid - cols[:, None, None])


def _photograph(light: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    # The grey background keeps the noise from being clipped, which would make discs dimmer than rings.
    noisy = 0.15 + 0.75 * light + NOISE * rng.standard_normal(light.shape)
    return np.round(255 * noisy.clip(0, 1)).astype(np.uint8)[..., None]
