"""The plots that this assignment's figures are made of. There is nothing to edit here."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from live import Picture
from matplotlib.colors import LinearSegmentedColormap

Line = tuple[np.ndarray, float]

_LABELS = [("o", "●", "#1f6fb4"), ("^", "▲", "#d9650b")]
_SHADES = LinearSegmentedColormap.from_list("probability", ["#a9cdee", "white", "#fbc99b"])


class Plane:
    """Labelled points and a boundary, on a background that runs from blue at p = 0 to orange at p = 1."""

    def __init__(self, picture: Picture, left: float = 0.1, frame: Sequence[float] = (-4.6, 7.2, -3.6, 4.8)):
        ax = picture.panel(left, 0.1, 4.4, 3.15, frame_on=False)
        ax.set(xlim=frame[:2], ylim=frame[2:], autoscale_on=False)
        self._grid = np.array(np.meshgrid(np.linspace(*frame[:2], 84), np.linspace(*frame[2:], 60)))
        shading = ax.imshow([[0]], _SHADES, vmin=0, vmax=1, extent=frame, origin="lower", aspect="auto")
        self._shading = picture.changing(shading)
        self._side = picture.changing(ax.fill([0], [0], color=_SHADES(0.8))[0])
        # Two lines through the origin stand in for numbered axes, which are slow to draw.
        x0, x1, y0, y1 = frame
        cross = [x0, x1, np.nan, 0, 0], [0, 0, np.nan, y0, y1]
        picture.changing(ax.plot(*cross, color="grey", linewidth=0.7)[0])
        picture.changing(ax.text(x1, 0.1, "x₁ ", ha="right", va="bottom"))
        picture.changing(ax.text(0, y1 - 0.1, " x₂", va="top"))
        self._boundary = picture.changing(ax.plot([], [], color="black")[0])
        self._points = []
        for label, (marker, symbol, colour) in enumerate(_LABELS):
            self._points.append(picture.changing(ax.plot([], [], marker, color=colour, markersize=4)[0]))
            key = ax.text(0.86, 0.11 - 0.07 * label, f"{symbol} y = {label}", transform=ax.transAxes)
            picture.changing(key).set(color=colour, fontsize=9)
        self._caption = picture.caption(ax)

    def draw(
        self, X: np.ndarray, Y: np.ndarray, caption: str, line: Line | None, p: Callable | None = None
    ) -> None:
        """`p` gives the probabilities at (2, m) points. Without it, the line's positive side is tinted."""
        self._caption.set_text(caption)
        for label, dots in enumerate(self._points):
            dots.set_data(*X[:, Y[0] == label])
        self._shading.set_visible(p is not None)
        if p is not None:
            self._shading.set_data(p(self._grid.reshape(2, -1).copy()).reshape(self._grid.shape[1:]))
        has_line = line is not None and bool(line[0].any())
        self._boundary.set_visible(has_line)
        self._side.set_visible(has_line and p is None)
        if has_line:
            w, b = line[0].ravel(), line[1]
            nearest, far = -b * w / (w @ w), 50 * w / np.hypot(*w)
            ends = np.array([nearest + far[::-1] * [-1, 1], nearest - far[::-1] * [-1, 1]])
            self._boundary.set_data(*ends.T)
            self._side.set_xy(np.vstack([ends, ends[::-1] + far]))


class Curve:
    """One quantity against another, with a dot on it. Unless `whole`, it is drawn only up to the dot."""

    def __init__(
        self,
        picture: Picture,
        bottom_and_height: tuple[float, float],
        x: Sequence[float],
        y: Sequence[float],
        whole: bool = False,
        **settings: Any,
    ) -> None:
        bottom, height = bottom_and_height
        self.ax = picture.panel(5.15, bottom, 3.3, height, **settings)
        self._x, self._y, self._whole = x, y, whole
        self._curve = picture.changing(self.ax.plot(x, y)[0])
        self._dot = picture.changing(self.ax.plot([], [], "o", color="black", markersize=4)[0])
        self._caption = picture.caption(self.ax)

    def draw(self, caption: str, place: int | None) -> None:
        self._caption.set_text(caption)
        end = 0 if place is None else place + 1
        self._dot.set_data(self._x[:end][-1:], self._y[:end][-1:])
        if not self._whole:
            self._curve.set_data(self._x[:end], self._y[:end])

    def draw_level(self, value: float) -> None:
        """In place of the curve, for a value that takes no steps. One off the scale stays at its edge."""
        low, high = self.ax.get_ylim()
        margin = (high - low) / 50
        level = min(max(value, low + margin), high - margin)
        self._curve.set_data([self._x[0], self._x[-1]], [level, level])
