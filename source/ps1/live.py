"""Figures with knobs. There is nothing to edit here.

In grading, and where ipywidgets is not installed, a figure is one still picture.
"""

import base64
import io
import os
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from IPython.display import display
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image


class Picture:
    """Drawing axes and their labels is slow, so that is done once. A move draws only what can change."""

    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure((width, height), dpi=90, facecolor="white")
        self._canvas = FigureCanvasAgg(self.figure)
        self._changing: list[Artist] = []
        self._background = None

    def panel(self, left: float, bottom: float, width: float, height: float, **settings: Any) -> Axes:
        """A plot, placed in inches. It has no axis on a side whose ticks are not given."""
        box = np.divide([left, bottom, width, height], np.tile(self.figure.get_size_inches(), 2))
        ax = self.figure.add_axes(tuple(box))
        ax.update(settings)
        ax.xaxis.set_visible("xticks" in settings)
        ax.yaxis.set_visible("yticks" in settings)
        return ax

    def changing(self, artist: Artist) -> Any:
        artist.set_animated(True)
        self._changing.append(artist)
        return artist

    def caption(self, ax: Axes) -> Any:
        """A title that can change."""
        return self.changing(ax.text(0.5, 1.03, "", transform=ax.transAxes, ha="center", va="bottom"))

    def png(self) -> bytes:
        if self._background is None:
            self._canvas.draw()
            self._background = self._canvas.copy_from_bbox(self.figure.bbox)
        self._canvas.restore_region(self._background)
        for artist in self._changing:
            self.figure.draw_artist(artist)
        file = io.BytesIO()
        Image.fromarray(np.asarray(self._canvas.buffer_rgba())[..., :3]).save(file, "png", compress_level=1)
        return file.getvalue()

    def show(self) -> None:
        display({"image/png": base64.b64encode(self.png()).decode()}, raw=True)


# Each kind of knob builds its controls, and returns the widget that holds its value and the one to show.


class Slider(NamedTuple):
    values: Sequence[float]
    start: float

    def build(self, widgets: Any, label: str) -> tuple[Any, Any]:
        options = [(f"{value:g}", value) for value in self.values]
        slider = widgets.SelectionSlider(options=options, value=self.start, description=label)
        slider.layout.width, slider.style.description_width = "460px", "90px"
        return slider, slider


class Player(NamedTuple):
    """A slider that can also run through its values by itself."""

    values: Sequence[int]
    start: int
    milliseconds: int

    def build(self, widgets: Any, label: str) -> tuple[Any, Any]:
        slider, _ = Slider(self.values, self.start).build(widgets, label)
        play = widgets.Play(slider.index, max=len(self.values) - 1, interval=self.milliseconds)
        widgets.jslink((play, "value"), (slider, "index"))
        return slider, widgets.HBox([slider, play])


class Switch(NamedTuple):
    values: Sequence[str]
    start: str

    def build(self, widgets: Any, label: str) -> tuple[Any, Any]:
        buttons = widgets.ToggleButtons(options=self.values, value=self.start)
        return buttons, buttons


Knob = Slider | Player | Switch


def show(
    picture: Picture,
    move: Callable[..., None],
    knobs: Mapping[str, Knob],
    *,
    still: Mapping[str, Any] | None = None,
    only_with: Mapping[str, str] | None = None,
    prepare: Callable[[], object] = lambda: None,
) -> None:
    """Show a picture under its knobs. `move` is given each knob's value by name, and updates the picture.

    `still` has the values that differ for a still picture. `only_with` hides a knob unless a switch is at the
    given value. `prepare` does slow work ahead of the first move, and is left out for a still picture.
    """
    start = {name: knob.start for name, knob in knobs.items()}
    widgets = _widgets()
    if widgets is None:
        move(**{**start, **(still or {})})
        picture.show()
        if not os.environ.get("NBGRADER_EXECUTION"):
            print("This is a still picture. For its knobs, `pip install ipywidgets`, and restart Jupyter.")
        return
    prepare()
    move(**start)
    built = {name: knob.build(widgets, name) for name, knob in knobs.items()}
    image = widgets.Image(value=picture.png(), format="png", layout={"align_self": "flex-start"})
    trouble = widgets.Label()

    def settle() -> dict[str, Any]:
        values = {name: control.value for name, (control, _) in built.items()}
        for name, position in (only_with or {}).items():
            built[name][1].layout.display = None if position in values.values() else "none"
        return values

    def redraw(_change: object) -> None:
        try:
            move(**settle())
            image.value, trouble.value = picture.png(), ""
        except Exception as error:  # a notebook would show nothing of an error raised here
            trouble.value = f"This move failed with {type(error).__name__}: {error}"

    settle()
    for control, _ in built.values():
        control.observe(redraw, "value")
    # A saved notebook keeps no widget, so a still picture follows. While the widget lives, it hides that.
    name = f"still-{image.model_id}"
    hiding = widgets.HTML(f"<style>.{name} {{ display: none }}</style>")
    display(widgets.VBox([*(shown for _, shown in built.values()), image, trouble, hiding]))
    still_picture = f'<img src="data:image/png;base64,{base64.b64encode(image.value).decode()}">'
    advice = "<p>This is a still picture. For its knobs, run the cells above, and then this one again.</p>"
    display({"text/html": f'<div class="{name}">{still_picture}{advice}</div>'}, raw=True)


def _widgets() -> Any:
    if os.environ.get("NBGRADER_EXECUTION"):
        return None
    try:
        # By name, because a grader loads ahead whatever an import statement mentions.
        return import_module("ipywidgets")
    except ImportError:
        return None
