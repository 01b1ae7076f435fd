"""Taking out of two sets of axes the differences that are only in how they were drawn."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..tolerance import Tolerance
from .axes import Axes, count
from .straight_lines import direction, is_straight, lies_along

# A straight line that runs across this much of the other data is a guide, such as a mean or a fit.
_ACROSS = 0.75
_MOST_GUIDES = 50  # each is tried against every line of the answer


def in_one_style(got: Axes, expected: Axes, tolerance: Tolerance) -> tuple[Axes, Axes]:
    got = _with_categories_of(expected, got)
    got = _without_outlines(got)
    expected = _without_outlines(expected)
    got = _with_guides_of(expected, got, tolerance)
    got = _without_spare_lines_on_axes(expected, got)
    got = _with_markers_of(expected, got)
    return got, expected


def _with_categories_of(expected: Axes, got: Axes) -> Axes:
    """Matplotlib numbers categories as it meets them. Give the answer's the solution's numbers."""
    import numpy as np

    new_places = {}
    for axis, (theirs, ours) in enumerate([(got.xnames, expected.xnames), (got.ynames, expected.ynames)]):
        if theirs != ours and sorted(theirs) == sorted(ours):
            new_places[axis] = np.array([ours.index(name) for name in theirs])
    if not new_places:
        return got

    def renumbered(xy: Any) -> Any:
        xy = xy.copy()
        for axis, places in new_places.items():
            named = np.isin(xy[:, axis], range(len(places)))
            xy[named, axis] = places[xy[named, axis].astype(int)]
        return xy

    points = None if got.points is None else renumbered(got.points)
    lines = list(map(renumbered, got.lines))
    marked = list(map(renumbered, got.marked))
    return replace(got, points=points, lines=lines, marked=marked)


def _without_outlines(axes: Axes) -> Axes:
    """Some ways to fill an area draw a line along its edge too."""
    if not (axes.shapes and axes.lines):
        return axes
    corners = _as_set(axes.shapes)
    return replace(axes, lines=[xy for xy in axes.lines if not _as_set([xy]) <= corners])


def _with_markers_of(expected: Axes, got: Axes) -> Axes:
    """Markers may be drawn with a line or apart from it."""
    import numpy as np

    if count(expected.points) and not count(got.points):
        dimensions = {xy.shape[1] for xy in got.marked}
        if dimensions == {2}:
            return replace(got, points=np.concatenate(got.marked))
    if count(got.points) and not count(expected.points) and _as_set([got.points]) <= _as_set(got.lines):
        return replace(got, points=None)
    return got


def _as_set(tables: list[Any]) -> set[tuple[float, ...]]:
    points: set[tuple[float, ...]] = set()
    for xy in tables:
        points.update(map(tuple, xy.tolist()))
    return points


def _with_guides_of(expected: Axes, got: Axes, tolerance: Tolerance) -> Axes:
    """A guide may end anywhere, so a long line of the answer's that lies along one is replaced by it."""
    if len(expected.lines) > _MOST_GUIDES:
        return got
    lines = list(got.lines)
    unmatched = list(range(len(lines)))
    for wanted in expected.lines:
        if not unmatched:
            break
        if not is_straight(wanted, tolerance):
            continue
        is_endless = _is_endless(wanted, expected)
        extent = _extent_beside(wanted, expected, tolerance)
        is_guide = is_endless or _runs_across(wanted, extent)
        if not is_guide:
            continue
        for number in unmatched:
            line = lines[number]
            is_long = is_endless or _is_endless(line, got) or _runs_across(line, extent)
            if is_long and is_straight(line, tolerance) and lies_along(line, wanted, tolerance):
                lines[number] = wanted
                unmatched.remove(number)
                break
    return replace(got, lines=lines)


def _without_spare_lines_on_axes(expected: Axes, got: Axes) -> Axes:
    """A spare guide along an axis does no harm."""
    if len(got.lines) <= len(expected.lines):
        return got
    guides = set(map(id, expected.lines))  # as `_with_guides_of` put them among the answer's lines
    lines = []
    for line in got.lines:
        if id(line) in guides or not _covers_an_axis(line):
            lines.append(line)
    return replace(got, lines=lines)


def _covers_an_axis(line: Any) -> bool:
    """Whether one coordinate is 0 all along, and the line has no end."""
    import numpy as np

    return not line.any(axis=0).all() and bool(np.isinf(line).any())


def _is_endless(line: Any, axes: Axes) -> bool:
    import numpy as np

    if np.isinf(line).any():
        return True
    return any(np.array_equal(line, endless) for endless in axes.endless)


def _extent_beside(line: Any, axes: Axes, tolerance: Tolerance) -> tuple[float, float] | None:
    """How far the other data reaches, in the direction of a line."""
    import numpy as np

    # The ends matter in a drawing made of segments, and of two sloping lines, which may each be the data.
    is_level = (line == line[0]).all(axis=0).any()
    parts = []
    for other in axes.lines:
        if other is line or len(other) <= 2:
            continue
        if is_level or not is_straight(other, tolerance):
            parts.append(other)
    if count(axes.points):
        parts.append(axes.points)
    if count(axes.bars):
        middle, base, height = axes.bars.T
        bars = np.column_stack([[*middle, *middle], [*base, *(base + height)]])
        parts.append(bars[:, ::-1] if axes.horizontal else bars)
    values = np.concatenate([[], *(xy[:, direction(line)] for xy in parts)])
    values = values[np.isfinite(values)]
    if not len(values) or not np.ptp(values):
        return None
    return values.min(), values.max()


def _runs_across(line: Any, extent: tuple[float, float] | None) -> bool:
    if extent is None:
        return False
    low, high = extent
    along = line[:, direction(line)]
    overlap = min(along.max(), high) - max(along.min(), low)
    return bool(overlap >= _ACROSS * (high - low))
