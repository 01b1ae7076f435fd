"""The pictures for this assignment. There is nothing to edit here."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np


def gallery(images: Mapping[str, np.ndarray]) -> None:
    """Titled one-channel images in a row. Bytes are grey; weights are red above zero and blue below."""
    _, axes = plt.subplots(1, len(images), figsize=(1.7 * len(images), 1.9), dpi=80, squeeze=False)
    for ax, (title, image) in zip(axes[0], images.items(), strict=True):
        image = np.asarray(image).squeeze()
        if image.dtype == np.uint8:
            ax.imshow(image, cmap="gray", vmin=0, vmax=255)
        else:
            ax.imshow(image, cmap="RdBu_r", vmin=-np.abs(image).max(), vmax=np.abs(image).max())
        ax.set_title(title, fontsize=10)
        ax.set_axis_off()
    plt.show()


def flattening() -> None:
    """A 2×3 colour image, and the order in which its 18 numbers are laid out."""
    _, ax = plt.subplots(figsize=(7, 2.2), dpi=80)
    tints = ["#f4a6a6", "#a9dba9", "#a9c4f0"]
    for place, (row, col, channel) in enumerate(np.ndindex(2, 3, 3)):
        for x, y in [(4 + 3.5 * col + channel, 3.9 - 1.3 * row), (place, 0)]:
            ax.add_artist(plt.Rectangle((x, y), 1, 1, facecolor=tints[channel], edgecolor="white"))
            ax.text(x + 0.5, y + 0.45, str(place), ha="center", va="center")
    for row in range(2):
        ax.text(3.7, 4.35 - 1.3 * row, f"row {row}", ha="right", va="center")
    for col in range(3):
        ax.text(5.5 + 3.5 * col, 5.1, f"column {col}", ha="center")
    ax.text(9, 1.3, "↓ one column of X, drawn on its side", ha="center")
    ax.set(xlim=(0, 18), ylim=(0, 5.7))
    ax.set_axis_off()
    plt.show()


def bars(distributions: Mapping[str, np.ndarray]) -> None:
    """Named probability distributions over the same classes, side by side."""
    _, ax = plt.subplots(figsize=(5, 2.5), dpi=80)
    width = 0.8 / len(distributions)
    for place, (name, probabilities) in enumerate(distributions.items()):
        classes = np.arange(np.size(probabilities))
        ax.bar(classes - 0.4 + (place + 0.5) * width, np.ravel(probabilities), width, label=name)
    ax.set(xticks=classes, yticks=[0, 0.5, 1], xlabel="class", ylabel="probability")
    ax.legend(loc="upper right")
    plt.show()
