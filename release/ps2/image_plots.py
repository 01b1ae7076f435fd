"""The plots that this assignment's figures are made of. There is nothing to edit here."""

from collections.abc import Mapping, Sequence

import numpy as np
from live import Picture
from matplotlib import colormaps
from matplotlib.patches import Rectangle

_CHANNELS = ["#d62728", "#2ca02c", "#1f6fb4"]


class Gallery:
    """Titled 28×28 images in a row. Bytes are grey; weights are red above zero and blue below."""

    def __init__(self, picture: Picture, titles: Sequence[str]) -> None:
        # The images lie side by side in one plot, which is several times quicker than a plot for each.
        count = len(titles)
        ax = picture.panel(0.05, picture.figure.get_figheight() - 1.85, 1.7 * count, 1.5, frame_on=False)
        self._strip = picture.changing(ax.imshow([[0]], extent=(0, count, 0, 1), aspect="auto"))
        for place, title in enumerate(titles):
            ax.text(place + 0.5, 1.04, title, ha="center", va="bottom")

    def draw(self, images: Sequence[np.ndarray], strongest: float = 0) -> None:
        """`strongest` is the weight that gets the deepest colour. By default it is each image's largest."""
        coloured = [_coloured(image.squeeze(), strongest or np.abs(image).max() or 1) for image in images]
        margins = ((0, 0), (2, 2), (0, 0))
        self._strip.set_data(np.hstack([np.pad(each, margins, constant_values=255) for each in coloured]))


def gallery(images: Mapping[str, np.ndarray]) -> None:
    picture = Picture(1.7 * len(images) + 0.1, 1.9)
    Gallery(picture, list(images)).draw(list(images.values()))
    picture.show()


def _coloured(image: np.ndarray, strongest: float) -> np.ndarray:
    if image.dtype == np.uint8:
        return np.dstack([image] * 3)
    return colormaps["RdBu_r"](0.5 + image / strongest / 2, bytes=True)[..., :3]


class Column:
    """A colour image above its flattened column, with lines from one pixel to its three entries."""

    def __init__(self, picture: Picture, image: np.ndarray, column: np.ndarray) -> None:
        self._column, size = column, len(column)
        ax = picture.panel(0.2, 0.55, 8.2, 2.2, frame_on=False, xticks=[*range(0, size, 18), size - 1])
        ax.set(
            xlim=(-0.5, size - 0.5), ylim=(0, 8), xlabel="the column, drawn on its side", autoscale_on=False
        )
        # On this plot a pixel is 2.4 wide and 1 high, which looks square.
        rows, columns, _ = image.shape
        self._left = (size - 1 - 2.4 * columns) / 2
        ax.imshow(image, extent=(self._left, size - 1 - self._left, 8 - rows, 8), aspect="auto")
        entries = (np.resize(np.eye(3), (size, 3)) * column[:, None]).astype(np.uint8)
        ax.imshow(entries[None], extent=(-0.5, size - 0.5, 0, 1), aspect="auto")
        self._lines = [picture.changing(ax.plot([], [], color=colour)[0]) for colour in _CHANNELS]
        outline = {"fill": False, "linewidth": 2, "clip_on": False}
        self._pixel = picture.changing(ax.add_patch(Rectangle((0, 0), 2.4, 1, **outline)))
        self._entries = picture.changing(ax.add_patch(Rectangle((0, 0), 3, 1, edgecolor="gold", **outline)))
        self._where = picture.changing(ax.text(size - 22, 7.3, ""))
        self._values = [
            picture.changing(ax.text(size - 22, 6.4 - 0.9 * i, "", c=_CHANNELS[i])) for i in range(3)
        ]

    def draw(self, pixel: tuple[int, int], places: Sequence[int]) -> None:
        x, y = self._left + 2.4 * pixel[1], 7 - pixel[0]
        self._pixel.set_xy((x, y))
        self._entries.set_x(min(places) - 0.5)
        self._where.set_text("row {}, column {}".format(*pixel))
        for channel, (name, place) in enumerate(zip(["red", "green", "blue"], places, strict=True)):
            self._lines[channel].set_data([x + 0.6 * (channel + 1), place], [y, 1])
            self._values[channel].set_text(f"{name} {self._column[place]:.0f} is entry {place}")


class Bars:
    """The probability of each class, above its logit."""

    def __init__(self, picture: Picture, left: float, title: str, classes: int) -> None:
        ax = picture.panel(left, 0.35, 3, 2, yticks=[0, 0.5, 1], ylim=(0, 1.13), title=title)
        self._bars = [picture.changing(bar) for bar in ax.bar(range(classes), 0)]
        self._above = [picture.changing(ax.text(place, 0, "", ha="center")) for place in range(classes)]
        self._below = [picture.changing(ax.text(place, -0.11, "", ha="center")) for place in range(classes)]

    def draw(self, logits: np.ndarray, probabilities: np.ndarray) -> None:
        for place, (logit, p) in enumerate(zip(logits, probabilities, strict=True)):
            self._bars[place].set_height(np.nan_to_num(p))
            self._above[place].set(text=f"{p:.3f}", y=np.nan_to_num(p) + 0.03)
            self._below[place].set_text(f"{logit:g}")
