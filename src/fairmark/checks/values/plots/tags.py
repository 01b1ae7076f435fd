"""Noting, as they are drawn, what some lines and shapes are for. Their coordinates alone would not tell."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

# The attributes that are put on artists.
_STYLE = "_selfcheck_is_style"
_WHISKERS = "_selfcheck_whiskers"


def is_style(artist: Any) -> bool:
    return hasattr(artist, _STYLE)


def whiskers_of(line: Any) -> list[Any] | None:
    """The lower and the upper one, if this is the median of a box plot."""
    return getattr(line, _WHISKERS, None)


def tag_from_now_on(axes_class: Any) -> None:
    draw_boxes = axes_class.bxp  # behind the box plots of pyplot, pandas and seaborn

    @functools.wraps(draw_boxes)
    def bxp(*args: Any, **kwargs: Any) -> Any:
        parts = draw_boxes(*args, **kwargs)
        for artists in parts.values():
            for artist in artists:
                setattr(artist, _STYLE, True)
        for number, median in enumerate(parts["medians"]):
            setattr(median, _WHISKERS, parts["whiskers"][2 * number : 2 * number + 2])
        return parts

    add_legend = axes_class.legend

    @functools.wraps(add_legend)
    def legend(*args: Any, **kwargs: Any) -> Any:
        added = add_legend(*args, **kwargs)
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if caller.startswith("seaborn"):  # which adds one unasked
            setattr(added, _STYLE, True)
        return added

    axes_class.bxp = bxp
    axes_class.legend = legend
    axes_class.add_line = _tagging(axes_class.add_line)
    axes_class.add_collection = _tagging(axes_class.add_collection)


def _tagging(add: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(add)
    def tagged(axes: Any, *args: Any, **kwargs: Any) -> Any:
        artist = add(axes, *args, **kwargs)
        if "seaborn" in sys.modules and _is_resampled_interval(artist, sys._getframe(1)):
            setattr(artist, _STYLE, True)
        return artist

    return tagged


def _is_resampled_interval(artist: Any, frame: FrameType | None) -> bool:
    """Unless told otherwise, seaborn adds confidence intervals, which it finds by resampling at random.

    The libraries' frames, from `frame` outwards, show what is being drawn and by which method.
    """
    is_band = type(artist).__name__.endswith("PolyCollection")
    is_interval = False
    method = "ci"
    while frame:
        module = frame.f_globals.get("__name__", "")
        if not module.startswith(("matplotlib", "seaborn")):
            break
        if frame.f_code.co_name == "plot_errorbars":
            is_interval = True
        if is_band and module in ("seaborn.regression", "seaborn.relational"):
            is_interval = True
        method = frame.f_locals.get("errorbar", method)
        frame = frame.f_back
    if not is_interval:
        return False
    name = method[0] if isinstance(method, tuple) else method
    return name == "ci"
