"""Reading a figure as data, in the student's process.

For each of Matplotlib's `axes`, `_read_axes` starts an `Axes`, called `read` throughout, and has a reader for
each kind of artist add to it. Bare markers come from both lines and collections, so they are gathered in
`points` and joined at the end. `reading_patches` reads bars and slices, and `categories` an axis's names.
"""

from __future__ import annotations

import logging
import sys
from typing import Any

from .artists import corners_of, finite_rows, floats, visible
from .axes import Axes
from .categories import category_names, cell_names, is_categorical, names_at
from .names import legends_of, named_data
from .reading_patches import read_patches
from .tags import is_style, whiskers_of

_log = logging.getLogger(__name__)
_SECONDS_IN_A_DAY = 86400
_MOST_DAYS_IN_A_YEAR = 366.0
_PERIODS_MEASURED = 12  # enough to meet the longest month


def read_figure(figure: Any) -> list[Axes]:
    """The axes that have something on them, in reading order. A colour bar is style."""

    def place(axes: Any) -> tuple[float, float]:
        cell = axes.get_subplotspec() if hasattr(axes, "get_subplotspec") else None
        box = cell.get_topmost_subplotspec().get_position(figure) if cell else axes.get_position()
        return -round(box.y1, 2), round(box.x0, 2)

    readable = []
    for axes in sorted(figure.axes, key=place):
        if axes.get_visible() and not hasattr(axes, "_colorbar") and axes.get_label() != "<colorbar>":
            try:
                readable.append(_read_axes(axes, figure))
            except Exception:  # data that Matplotlib itself could not draw
                _log.debug("Could not read a plot's axes", exc_info=True)
    return [read for read in readable if not read.is_empty()]


def _read_axes(axes: Any, figure: Any) -> Axes:
    read = Axes(
        polar=axes.name == "polar",
        xscale=axes.get_xscale(),
        yscale=axes.get_yscale(),
        xlabel=_label(axes.get_xlabel(), figure, "_supxlabel"),
        ylabel=_label(axes.get_ylabel(), figure, "_supylabel"),
        title=_label("".join(map(axes.get_title, ("left", "center", "right"))), figure, "_suptitle"),
        xnames=category_names(axes.xaxis),
        ynames=category_names(axes.yaxis),
        legend=_legend_texts(axes, figure),
    )
    points: list[Any] = []
    decorations = _decoration_ids(axes)
    for line in visible(axes.lines):
        if id(line) not in decorations:
            _read_line(line, axes, read, points)
    for collection in visible(axes.collections):
        _read_collection(collection, read, points)
    read_patches(axes, read)
    _read_boxes(axes, read)
    read.images += [_pixels(image.get_array()) for image in visible(axes.images)]
    read.named = named_data(axes, figure)
    if read.images:
        rows, columns = (*read.images[0].shape, 1)[:2]
        read.xnames = cell_names(axes.xaxis, columns)
        read.ynames = cell_names(axes.yaxis, rows)
    if points:
        read.points = _joined_points(points, axes)
    return read


def _label(own: str, figure: Any, attribute: str) -> str:
    """The axes' own label, or else the whole figure's."""
    if own:
        return own
    shared = getattr(figure, attribute, None)
    return shared.get_text() if shared else ""


def _legend_texts(axes: Any, figure: Any) -> list[str]:
    """Those of the legends that someone asked for."""
    texts = []
    for legend in legends_of(axes, figure):
        if not is_style(legend):
            texts += [text.get_text() for text in legend.get_texts()]
    return texts


def _decoration_ids(axes: Any) -> set[int]:
    """The caps on error bars, and the line under stems, are only a style."""
    decorations = []
    for container in axes.containers:
        if hasattr(container, "has_yerr"):
            caps = container.lines[1]
            decorations.extend(caps)
        if hasattr(container, "baseline"):
            decorations.append(container.baseline)
    return set(map(id, decorations))


def _joined_points(parts: list[Any], axes: Any) -> Any:
    """One table of all the finite points. Those with fewer coordinates are filled out with zeros."""
    import numpy as np

    width = max(part.shape[1] for part in parts)
    padded = [np.pad(part, [(0, 0), (0, width - part.shape[1])]) for part in parts]
    points = finite_rows(np.concatenate(padded))
    for column, axis in enumerate((axes.xaxis, axes.yaxis)):
        if is_categorical(axis):  # points may be moved aside, often at random, so that all can be seen
            points[:, column] = points[:, column].round() + 0.0  # the sum turns -0.0 into 0.0
    return points


def _pixels(image: Any) -> Any:
    """Colours may be given from 0 to 255, or from 0 to 1."""
    is_whole_colours = image.ndim == 3 and image.dtype.kind in "iu"
    return floats(image) / (255 if is_whole_colours else 1)


def _read_line(line: Any, axes: Any, read: Axes, points: list[Any]) -> None:
    import numpy as np

    xy = floats(np.transpose(line.get_data_3d()) if hasattr(line, "get_data_3d") else line.get_xydata())
    if np.isnan(xy).any(axis=1).all():
        return
    if getattr(axes, "freq", None) and line.get_transform() == axes.transData:
        _turn_periods_into_dates(xy, axes.freq, read)

    # A line across the whole axes has no ends of its own.
    if line.get_transform() == axes.get_yaxis_transform():
        xy[:, 0] = -np.inf, np.inf
    elif line.get_transform() == axes.get_xaxis_transform():
        xy[:, 1] = -np.inf, np.inf
    elif hasattr(line, "get_slope"):
        xy = _two_points_on_axline(line)
        read.endless.append(xy)

    has_markers = line.get_marker() not in ("None", "none", "", " ", None)
    has_stroke = line.get_linestyle() not in ("None", "", " ") and line.get_linewidth() > 0
    if has_stroke and len(xy) > 1:
        read.lines.append(_as_drawn(xy, line.get_drawstyle()))
        if has_markers:
            read.marked.append(xy)
    elif has_markers:
        points.append(xy)


def _turn_periods_into_dates(xy: Any, frequency: Any, read: Axes) -> None:
    """pandas draws regular dates as numbered periods. This changes `xy` in place."""
    from matplotlib.dates import date2num

    periods = [sys.modules["pandas"].Period(ordinal=int(x), freq=frequency) for x in xy[:, 0]]
    xy[:, 0] = date2num([period.start_time for period in periods])
    lengths = [period.end_time - period.start_time for period in periods[:_PERIODS_MEASURED]]
    days = [length.total_seconds() / _SECONDS_IN_A_DAY for length in lengths]
    read.x_slack = min(max(read.x_slack, *days), _MOST_DAYS_IN_A_YEAR)


def _two_points_on_axline(line: Any) -> Any:
    import numpy as np

    x, y = line.get_xy1()
    other = line.get_xy2()
    with np.errstate(divide="ignore"):
        slope = line.get_slope() if other is None else np.divide(other[1] - y, other[0] - x)
    if np.isinf(slope):
        return floats([[x, -np.inf], [x, np.inf]])
    return floats([[x, y], [x + 1, y + slope]])


def _as_drawn(xy: Any, drawstyle: str) -> Any:
    """A line that is drawn in steps has corners between its points."""
    from matplotlib.cbook import STEP_LOOKUP_MAP

    if drawstyle == "default":
        return xy
    return floats(STEP_LOOKUP_MAP[drawstyle](*xy.T)).T


def _read_collection(collection: Any, read: Axes, points: list[Any]) -> None:
    import numpy as np
    from matplotlib import collections

    if isinstance(collection, collections.PathCollection):
        solid = getattr(collection, "_offsets3d", None)
        points.append(floats(collection.get_offsets()) if solid is None else floats(solid).T)
    elif isinstance(collection, collections.LineCollection):
        segments = getattr(collection, "_segments3d", None)
        if segments is None:
            segments = collection.get_segments()
        read.lines += [floats(segment) for segment in segments if len(segment) > 1]
    elif (solid := _solid_corners(collection)) is not None:
        if len(solid):
            read.shapes.append(corners_of(solid))
    elif hasattr(collection, "U"):  # arrows
        places = floats(collection.XY).T
        directions = np.broadcast_arrays(collection.U, collection.V)
        points.append(np.column_stack([*places, *directions]))
    elif isinstance(collection, collections.QuadMesh):
        rows, columns = np.shape(collection.get_coordinates())[:2]
        cells = floats(collection.get_array())
        if cells.size == (rows - 1) * (columns - 1):
            cells = cells.reshape(rows - 1, -1)
        read.images.append(cells)
    elif collection.get_array() is not None and not hasattr(collection, "levels"):  # pcolor, hexbin
        read.images.append(floats(collection.get_array()))
    else:
        read.shapes += [corners_of(path.vertices) for path in collection.get_paths() if len(path.vertices)]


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
    return finite_rows(corners)


def _read_boxes(axes: Any, read: Axes) -> None:
    import numpy as np

    rows = []
    for line in axes.lines:
        whiskers = whiskers_of(line)
        if not whiskers:
            continue
        median = floats(line.get_xydata())
        if not np.isfinite(median).all():
            continue
        is_upright = median[0, 1] == median[1, 1]
        value_axis = 1 if is_upright else 0
        below, above = whiskers
        lower, lowest = floats(below.get_xydata())[:, value_axis]
        upper, highest = floats(above.get_xydata())[:, value_axis]
        place = median[:, 1 - value_axis].mean()
        rows.append([place, lowest, lower, median[0, value_axis], upper, highest])
        read.horizontal = not is_upright
    if not rows:
        return
    read.boxes = np.array(sorted(rows))
    labels = names_at(axes.yaxis if read.horizontal else axes.xaxis, read.boxes[:, 0])
    # Unless they are given names, Matplotlib numbers the boxes from 1.
    default_labels = [str(number) for number in range(1, len(rows) + 1)]
    read.box_labels = [] if labels == default_labels else labels
