"""Reading a figure as data, in the student's process."""

from __future__ import annotations

import logging
import sys
from typing import Any

from .axes import Axes
from .tags import is_style, whiskers_of

_log = logging.getLogger(__name__)
_MOST_CATEGORIES = 1000


def read_figure(figure: Any) -> list[Axes]:
    """The axes that have something on them, in reading order. A colour bar is style."""

    def place(axes: Any) -> tuple[float, float]:
        cell = axes.get_subplotspec() if hasattr(axes, "get_subplotspec") else None
        box = cell.get_topmost_subplotspec().get_position(figure) if cell else axes.get_position()
        return -round(box.y1, 2), round(box.x0, 2)

    found = []
    for axes in sorted(figure.axes, key=place):
        if axes.get_visible() and not hasattr(axes, "_colorbar") and axes.get_label() != "<colorbar>":
            try:
                found.append(_read_axes(axes, figure))
            except Exception:  # data that Matplotlib itself could not draw
                _log.debug("Could not read a plot's axes", exc_info=True)
    return [axes for axes in found if not axes.is_empty()]


def _read_axes(axes: Any, figure: Any) -> Axes:
    import numpy as np

    def whole(name: str) -> str:
        return getattr(figure, name).get_text() if getattr(figure, name, None) else ""

    legends = [legend for legend in (axes.get_legend(), *figure.legends) if legend]
    read = Axes(
        polar=axes.name == "polar",
        xscale=axes.get_xscale(),
        yscale=axes.get_yscale(),
        xlabel=axes.get_xlabel() or whole("_supxlabel"),
        ylabel=axes.get_ylabel() or whole("_supylabel"),
        title="".join(map(axes.get_title, ("left", "center", "right"))) or whole("_suptitle"),
        xnames=_names(axes.xaxis),
        ynames=_names(axes.yaxis),
        legend=[text.get_text() for legend in legends for text in legend.get_texts()],
    )
    points: list[Any] = []
    # The caps on error bars, and the line under stems, are only a style.
    caps = [cap for each in axes.containers if hasattr(each, "has_yerr") for cap in each.lines[1]]
    style = set(map(id, [*caps, *(getattr(each, "baseline", None) for each in axes.containers)]))
    for line in _visible(axes.lines):
        if id(line) not in style:
            _read_line(line, axes, read, points)
    for collection in _visible(axes.collections):
        _read_collection(collection, read, points)
    _read_patches(axes, read)
    _read_boxes(axes, read)
    read.images += [_pixels(image.get_array()) for image in _visible(axes.images)]
    read.named = _named_series(axes, read.legend)
    if points:
        width = max(part.shape[1] for part in points)
        read.points = np.concatenate([np.pad(part, [(0, 0), (0, width - part.shape[1])]) for part in points])
        read.points = read.points[np.isfinite(read.points).all(axis=1)]
        for column, axis in enumerate((axes.xaxis, axes.yaxis)):
            if _is_categorical(axis):  # points may be moved aside, often at random, so that all can be seen
                read.points[:, column] = read.points[:, column].round() + 0.0
    return read


def _visible(artists: Any) -> list[Any]:
    return [artist for artist in artists if artist.get_visible() and not is_style(artist)]


def _floats(values: Any) -> Any:
    import numpy as np

    return np.ma.filled(np.ma.array(values, dtype=float, copy=True), np.nan)


def _pixels(image: Any) -> Any:
    """Colours may be given from 0 to 255, or from 0 to 1."""
    return _floats(image) / (255 if image.ndim == 3 and image.dtype.kind in "iu" else 1)


def _named_series(axes: Any, legend: list[str]) -> dict[str, list[float]]:
    """The mean of each series that the legend names, and the angle of each slice that has a label."""
    import numpy as np

    found = {}
    for artist in (each for each in (*axes.lines, *axes.collections) if each.get_label() in legend):
        xy = _floats(artist.get_xydata() if hasattr(artist, "get_xydata") else artist.get_offsets())
        if len(xy := xy[np.isfinite(xy).all(axis=1)]):
            found[artist.get_label()] = xy.mean(axis=0).tolist()
    for wedge in (each for each in axes.patches if hasattr(each, "theta2") and each.get_label()):
        found[wedge.get_label()] = [round(float(wedge.theta2 - wedge.theta1), 2)]
    return {name.strip().casefold(): numbers for name, numbers in found.items()}


def _read_line(line: Any, axes: Any, read: Axes, points: list[Any]) -> None:
    import numpy as np
    from matplotlib.cbook import STEP_LOOKUP_MAP
    from matplotlib.dates import date2num

    xy = _floats(np.transpose(line.get_data_3d()) if hasattr(line, "get_data_3d") else line.get_xydata())
    if np.isnan(xy).any(axis=1).all():
        return
    if getattr(axes, "freq", None) and line.get_transform() == axes.transData:
        # pandas draws regular dates as numbered periods.
        periods = [sys.modules["pandas"].Period(ordinal=int(x), freq=axes.freq) for x in xy[:, 0]]
        xy[:, 0] = date2num([period.start_time for period in periods])
        days = [(period.end_time - period.start_time).total_seconds() / 86400 for period in periods[:12]]
        read.x_slack = min(max(read.x_slack, *days), 366.0)
    # A line across the whole axes has no ends of its own.
    if line.get_transform() == axes.get_yaxis_transform():
        xy[:, 0] = -np.inf, np.inf
    elif line.get_transform() == axes.get_xaxis_transform():
        xy[:, 1] = -np.inf, np.inf
    elif hasattr(line, "get_slope"):  # axline
        (x, y), other = line.get_xy1(), line.get_xy2()
        with np.errstate(divide="ignore"):
            slope = line.get_slope() if other is None else np.divide(other[1] - y, other[0] - x)
        xy = _floats([[x, -np.inf], [x, np.inf]] if np.isinf(slope) else [[x, y], [x + 1, y + slope]])
        read.endless.append(xy)
    is_stepped = line.get_drawstyle() != "default"
    has_markers = line.get_marker() not in ("None", "none", "", " ", None)
    if line.get_linestyle() not in ("None", "", " ") and line.get_linewidth() > 0 and len(xy) > 1:
        read.lines.append(_floats(STEP_LOOKUP_MAP[line.get_drawstyle()](*xy.T)).T if is_stepped else xy)
        read.marked += [xy] * has_markers
    elif has_markers:
        points.append(xy)


def _read_collection(collection: Any, read: Axes, points: list[Any]) -> None:
    import numpy as np
    from matplotlib import collections

    if isinstance(collection, collections.PathCollection):
        solid = getattr(collection, "_offsets3d", None)
        points.append(_floats(collection.get_offsets()) if solid is None else _floats(solid).T)
    elif isinstance(collection, collections.LineCollection):
        segments = getattr(collection, "_segments3d", None)
        segments = collection.get_segments() if segments is None else segments
        read.lines += [_floats(segment) for segment in segments if len(segment) > 1]
    elif (solid := _solid_corners(collection)) is not None:
        read.shapes += [_corners(solid)] if len(solid) else []
    elif hasattr(collection, "U"):  # arrows
        points.append(
            np.column_stack([*_floats(collection.XY).T, *np.broadcast_arrays(collection.U, collection.V)])
        )
    elif isinstance(collection, collections.QuadMesh):
        rows, columns = np.shape(collection.get_coordinates())[:2]
        cells = _floats(collection.get_array())
        read.images.append(cells.reshape(rows - 1, -1) if cells.size == (rows - 1) * (columns - 1) else cells)
    elif collection.get_array() is not None and not hasattr(collection, "levels"):  # pcolor, hexbin
        read.images.append(_floats(collection.get_array()))
    else:
        read.shapes += [_corners(path.vertices) for path in collection.get_paths() if len(path.vertices)]


def _solid_corners(collection: Any) -> Any:
    """Those of a surface, bars or contours in three dimensions, whose paths hold only the last view drawn."""
    import numpy as np

    if hasattr(collection, "_3dverts_codes"):
        corners = np.concatenate([corners for corners, _ in collection._3dverts_codes])
    elif hasattr(collection, "_faces"):
        corners = np.ma.array(collection._faces).reshape(-1, 3)
        corners = corners[~np.broadcast_to(collection._invalid_vertices, collection._faces.shape[:2]).ravel()]
    elif hasattr(collection, "_vec"):  # in older releases of Matplotlib
        corners = collection._vec[:3].T
    else:
        return None
    return corners[np.isfinite(corners).all(axis=1)]


def _corners(vertices: Any) -> Any:
    import numpy as np

    return np.unique(_floats(vertices), axis=0)


def _read_patches(axes: Any, read: Axes) -> None:
    import numpy as np
    from matplotlib import patches

    lying = {id(bar) for c in axes.containers if getattr(c, "orientation", "") == "horizontal" for bar in c}
    standing = {id(bar) for c in axes.containers if getattr(c, "orientation", "") == "vertical" for bar in c}
    bars = []
    for patch in _visible(axes.patches):
        if id(patch) in lying:
            bars.append((patch.get_y() + patch.get_height() / 2, patch.get_x(), patch.get_width()))
        elif id(patch) in standing:
            bars.append((patch.get_x() + patch.get_width() / 2, patch.get_y(), patch.get_height()))
        elif isinstance(patch, patches.Wedge):
            read.slices.append(float(patch.theta2 - patch.theta1) / 360)
        elif (steps := _steps(patch)) is not None:
            bars += steps
        elif not isinstance(patch, patches.Shadow | patches.FancyArrowPatch):
            corners = _corners(patch.get_patch_transform().transform(patch.get_path().vertices))
            read.shapes += [corners] if len(corners) > 1 else []  # seaborn adds empty ones for its legend
    # A bar of no height cannot be seen, and some ways to draw a histogram leave it out.
    if bars := [bar for bar in np.array(bars, float).tolist() if bar[2] and bar[2] == bar[2]]:
        bars.sort(key=lambda bar: [float(f"{number:.12g}") for number in bar])  # whatever the rounding errors
        read.bars, read.horizontal = np.array(bars), bool(lying)
        read.bar_labels = _categories(axes.yaxis if lying else axes.xaxis, read.bars[:, 0])
        read.bar_slack = _room_in_groups(axes)


def _room_in_groups(axes: Any) -> float:
    """Half of the distance between groups, if several series of bars stand side by side. Otherwise 0."""
    import numpy as np

    series = [
        [bar.get_center()[int(each.orientation == "horizontal")] for bar in each]
        for each in axes.containers
        if getattr(each, "orientation", None) and len(each) > 1
    ]
    if len(series) < 2 or len(set(map(len, series))) > 1:
        return 0.0
    offsets, gap = np.subtract(series, series[0]), np.diff(np.sort(series[0])).min()
    side_by_side = np.allclose(offsets, offsets[:, :1]) and 0 < np.ptp(offsets[:, 0]) < gap
    return float(gap / 2) if side_by_side else 0.0


def _read_boxes(axes: Any, read: Axes) -> None:
    import numpy as np

    rows = []
    for median in axes.lines:
        if (whiskers := whiskers_of(median)) and np.isfinite(xy := _floats(median.get_xydata())).all():
            up = int(xy[0, 1] == xy[1, 1])  # the axis of the values
            (lower, lowest), (upper, highest) = (_floats(each.get_xydata())[:, up] for each in whiskers)
            rows.append([xy[:, 1 - up].mean(), lowest, lower, xy[0, up], upper, highest])
            read.horizontal = not up
    if rows:
        read.boxes = np.array(sorted(rows))
        labels = _categories(axes.yaxis if read.horizontal else axes.xaxis, read.boxes[:, 0])
        # Unless they are given names, Matplotlib numbers the boxes from 1.
        read.box_labels = [] if labels == [str(n + 1) for n in range(len(rows))] else labels


def _steps(patch: Any) -> list[tuple[float, float, float]] | None:
    """The bars of a histogram that is drawn as an outline."""
    if type(patch).__name__ == "StepPatch":
        heights, edges, _ = patch.get_data()
        return [((a + b) / 2, 0, h) for a, b, h in zip(edges, edges[1:], heights, strict=False)]
    if type(patch).__name__ != "Polygon" or len(xy := _floats(patch.get_xy())) < 6 or xy[0, 1]:
        return None
    rises, tops = zip(xy[::2], xy[1::2], strict=False), list(zip(xy[1::2], xy[2::2], strict=False))
    if any(a[0] != b[0] for a, b in rises) or any(a[1] != b[1] for a, b in tops):
        return None
    return [((a[0] + b[0]) / 2, 0, a[1]) for a, b in tops if b[0] > a[0]]


def _is_categorical(axis: Any) -> bool:
    return type(axis.get_major_formatter()).__name__ == "StrCategoryFormatter"


def _names(axis: Any) -> list[str]:
    """Of the categories at 0, 1, 2 and so on, if each has a name of its own."""
    last = max(axis.get_data_interval())
    names = _categories(axis, range(round(last) + 1)) if 0 < last < _MOST_CATEGORIES else []
    return [name.strip().casefold() for name in names] if len(set(names)) == len(names) else []


def _categories(axis: Any, places: Any) -> list[str]:
    """The name under each bar, if the axis is marked with names rather than with a scale."""
    import numpy as np

    formatter = axis.get_major_formatter()
    if (
        type(formatter).__name__ not in ("StrCategoryFormatter", "FixedFormatter", "FuncFormatter")
        or type(axis.get_major_locator()).__name__ not in ("StrCategoryLocator", "FixedLocator")
        or not len(ticks := np.asarray(axis.get_majorticklocs()))
    ):
        return []
    names = formatter.format_ticks(ticks)
    return [str(names[abs(ticks - place).argmin()]) for place in places]
