"""Reading the patches on a set of axes: bars, the slices of a pie, and other shapes."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from .artists import corners_of, floats, visible
from .axes import Axes
from .categories import names_at

_FEWEST_OUTLINE_CORNERS = 6


class _Bar(NamedTuple):
    """A row of `Axes.bars`."""

    middle: float
    base: float
    height: float


def read_patches(axes: Any, read: Axes) -> None:
    from matplotlib import patches

    lying = _bar_ids(axes, "horizontal")
    standing = _bar_ids(axes, "vertical")
    bars = []
    for patch in visible(axes.patches):
        if id(patch) in lying:
            bars.append(_Bar(patch.get_y() + patch.get_height() / 2, patch.get_x(), patch.get_width()))
        elif id(patch) in standing:
            bars.append(_Bar(patch.get_x() + patch.get_width() / 2, patch.get_y(), patch.get_height()))
        elif isinstance(patch, patches.Wedge):
            read.slices.append(float(patch.theta2 - patch.theta1) / 360)
        elif (steps := _steps(patch)) is not None:
            bars += steps
        elif not isinstance(patch, patches.Shadow | patches.FancyArrowPatch):
            corners = corners_of(patch.get_patch_transform().transform(patch.get_path().vertices))
            if len(corners) > 1:  # seaborn adds empty ones for its legend
                read.shapes.append(corners)

    table = _as_table(bars)
    if len(table):
        read.bars = table
        read.horizontal = bool(lying)
        read.bar_labels = names_at(axes.yaxis if lying else axes.xaxis, table[:, 0])
        read.bar_slack = _room_in_groups(axes)


def _bar_ids(axes: Any, orientation: str) -> set[int]:
    ids: set[int] = set()
    for container in axes.containers:
        if getattr(container, "orientation", "") == orientation:
            ids.update(map(id, container))
    return ids


def _as_table(bars: list[_Bar]) -> Any:
    """A row for each bar that can be seen, in order along the axis."""
    import numpy as np

    rows = []
    for middle, base, height in np.array(bars, float).tolist():
        # A bar of no height cannot be seen, and some ways to draw a histogram leave it out.
        if height and not math.isnan(height):
            rows.append([middle, base, height])
    return np.array(sorted(rows, key=_without_rounding_errors))


def _without_rounding_errors(numbers: list[float]) -> list[float]:
    return [float(f"{number:.12g}") for number in numbers]


def _room_in_groups(axes: Any) -> float:
    """Half of the distance between groups, if several series of bars stand side by side. Otherwise 0."""
    import numpy as np

    series = []
    for container in axes.containers:
        if getattr(container, "orientation", None) and len(container) > 1:
            along = 1 if container.orientation == "horizontal" else 0
            series.append([bar.get_center()[along] for bar in container])
    if len(series) < 2 or len(set(map(len, series))) > 1:
        return 0.0
    offsets = np.subtract(series, series[0])
    gap = np.diff(np.sort(series[0])).min()
    side_by_side = np.allclose(offsets, offsets[:, :1]) and 0 < np.ptp(offsets[:, 0]) < gap
    return float(gap / 2) if side_by_side else 0.0


def _steps(patch: Any) -> list[_Bar] | None:
    """The bars of a histogram that is drawn as an outline. None for any other patch."""
    if type(patch).__name__ == "StepPatch":
        heights, edges, _ = patch.get_data()
        bins = zip(edges, edges[1:], heights, strict=False)
        return [_Bar((left + right) / 2, 0, height) for left, right, height in bins]
    if type(patch).__name__ == "Polygon":
        return _steps_in_outline(floats(patch.get_xy()))
    return None


def _steps_in_outline(xy: Any) -> list[_Bar] | None:
    """Such an outline starts at height 0, and its edges are upright and level by turns."""
    if len(xy) < _FEWEST_OUTLINE_CORNERS or xy[0, 1] != 0:
        return None
    rises = zip(xy[::2], xy[1::2], strict=False)
    if any(start[0] != end[0] for start, end in rises):
        return None
    bars = []
    for (left, height), (right, end_height) in zip(xy[1::2], xy[2::2], strict=False):
        if height != end_height:
            return None
        if right > left:
            bars.append(_Bar((left + right) / 2, 0, height))
    return bars
