"""The pictures for this assignment. There is nothing to edit here."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

Line = tuple[np.ndarray, float]


def panels(count: int = 1) -> list[Axes]:
    """A row of small plots."""
    _, axes = plt.subplots(1, count, figsize=(4.2 * count, 3.1), dpi=80, squeeze=False)
    plt.subplots_adjust(wspace=0.3)
    for ax in axes[0]:
        ax.locator_params(nbins=5)
    return list(axes[0])


def scatter(ax: Axes, X: np.ndarray, Y: np.ndarray, lines: Mapping[str, Line], title: str = "") -> None:
    """Labelled points in the plane, and the boundary of each named (w, b)."""
    for label, style in enumerate(["o", "^"]):
        ax.plot(*X[:, Y[0] == label], style, markersize=4, label=f"y = {label}")
    low, high = ax.get_ylim()
    with_legend = low - 0.2 * (high - low), high
    ax.set(xlim=ax.get_xlim(), ylim=with_legend, xlabel="x₁", ylabel="x₂", title=title)
    for (name, (w, b)), style in zip(lines.items(), ["-", "--", ":"], strict=False):
        normal = np.ravel(w)
        nearest = -np.ravel(b)[0] * normal / (normal @ normal)
        ax.axline(nearest, nearest + normal[::-1] * [-1, 1], color="black", linestyle=style, label=name)
    ax.legend(loc="lower center", ncols=4, fontsize=8, columnspacing=0.8, handletextpad=0.3)


def curve(ax: Axes, x: Sequence[float], y: Sequence[float], xlabel: str, ylabel: str) -> None:
    """One quantity against another."""
    ax.plot(np.ravel(x), np.ravel(y))
    ax.set(xlabel=xlabel, ylabel=ylabel)
