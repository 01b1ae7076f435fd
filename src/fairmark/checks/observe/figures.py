"""Following the Matplotlib figures that a call or a cell makes, in the student's process."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import Any

from ..values.handlers.plots import Plot
from ..values.plots.axes import Axes
from ..values.plots.reading import read_figure
from ..values.plots.tags import tag_from_now_on

_drawings: list[Drawing] = []


class Drawing:
    """Collects the figures made from now until `finish`, even those that are shown and closed meanwhile."""

    def __init__(self, figures: Sequence[Any] = ()) -> None:
        self.figures = list(figures)
        self._cleared: dict[int, list[Axes]] = {}
        _drawings.append(self)
        if not _follow_figures():
            sys.meta_path.insert(0, self)

    def find_spec(self, *_: Any) -> None:
        """Called at each import, until Matplotlib has arrived. Importing it ourselves would be slow."""
        _follow_figures()

    def before_clearing(self, figure: Any) -> None:
        if figure in self.figures:
            self._cleared.setdefault(id(figure), []).extend(read_figure(figure))

    def finish(self, close: bool = False) -> Plot:
        _drawings.remove(self)
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        drawn: list[Axes] = []
        for figure in self.figures:
            drawn += self._cleared.get(id(figure), ())
            drawn += read_figure(figure)
        plot = Plot(drawn)
        if close:
            for figure in self.figures:
                _close(figure)
        return plot


def start_drawing() -> Drawing:
    """For one call. It may draw on a figure that is still blank, but not add to what an earlier call drew."""
    blank = [figure for figure in open_figures() if not read_figure(figure)]
    close_figures(spare=blank)
    return Drawing(blank)


def close_figures(spare: Sequence[Any] = ()) -> None:
    for figure in open_figures():
        if figure not in spare:
            _close(figure)


def open_figures() -> list[Any]:
    """Without making any of them the current one, as `pyplot.figure` would."""
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    if not helpers:
        return []
    return [manager.canvas.figure for manager in helpers.Gcf.get_all_fig_managers()]


def _close(figure: Any) -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)


def _follow_figures() -> bool:
    """Have Matplotlib tell us of each figure that is made or cleared. False if it is not imported."""
    cls = getattr(sys.modules.get("matplotlib.figure"), "Figure", None)
    if cls is None:
        return False
    if getattr(cls.__init__, "tells", None) is _drawings:  # it does already
        return True
    make = cls.__init__
    clear = cls.clear

    @functools.wraps(make)
    def made(figure: Any, *args: Any, **kwargs: Any) -> None:
        make(figure, *args, **kwargs)
        for drawing in _drawings:
            drawing.figures.append(figure)

    @functools.wraps(clear)
    def cleared(figure: Any, *args: Any, **kwargs: Any) -> None:
        for drawing in _drawings:
            drawing.before_clearing(figure)
        clear(figure, *args, **kwargs)

    made.tells = _drawings  # type: ignore[attr-defined]
    cls.__init__ = made
    cls.clear = cleared
    tag_from_now_on(sys.modules["matplotlib.axes"].Axes)
    return True
