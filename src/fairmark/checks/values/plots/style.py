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
    got, expected = _without_outlines(got), _without_outlines(expected)
    return _with_markers_of(expected, _with_guides_of(expected, got, tolerance)), expected


def _with_categories_of(expected: Axes, got: Axes) -> Axes:
    """Matplotlib numbers categories as it meets them. Give the answer's the solution's numbers."""
    import numpy as np

    pairs = enumerate(((got.xnames, expected.xnames), (got.ynames, expected.ynames)))
    new_places = {
        axis: np.array([ours.index(name) for name in theirs])
        for axis, (theirs, ours) in pairs
        if theirs != ours and sorted(theirs) == sorted(ours)
    }

    def renumbered(xy: Any) -> Any:
        xy = xy.copy()
        for axis, places in new_places.items():
            named = np.isin(xy[:, axis], range(len(places)))
            xy[named, axis] = places[xy[named, axis].astype(int)]
        return xy

    if not new_places:
        return got
    points = None if got.points is None else renumbered(got.points)
    lines, marked = list(map(renumbered, got.lines)), list(map(renumbered, got.marked))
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

    if count(expected.points) and not count(got.points) and {xy.shape[1] for xy in got.marked} == {2}:
        return replace(got, points=np.concatenate(got.marked))
    if count(got.points) and not count(expected.points) and _as_set([got.points]) <= _as_set(got.lines):
        return replace(got, points=None)
    return got


def _as_set(tables: list[Any]) -> set[tuple[float, ...]]:
    return {tuple(point) for xy in tables for point in xy.tolist()}


def _with_guides_of(expected: Axes, got: Axes, tolerance: Tolerance) -> Axes:
    """A guide may end anywhere, and a spare one along an axis does no harm."""
    import numpy as np

    lines = list(got.lines)
    spare = list(range(len(lines))) if len(expected.lines) <= _MOST_GUIDES else []
    for wanted in (xy for xy in expected.lines if spare and is_straight(xy, tolerance)):
        endless = _is_endless(wanted, expected)
        extent = _extent_beside(wanted, expected, tolerance)
        for number in spare if endless or _runs_across(wanted, extent) else ():
            line = lines[number]
            is_long = endless or _is_endless(line, got) or _runs_across(line, extent)
            if is_long and is_straight(line, tolerance) and lies_along(line, wanted, tolerance):
                lines[number] = wanted
                spare.remove(number)
                break
    if len(lines) > len(expected.lines):
        wanted_too = set(map(id, expected.lines))
        lines = [xy for xy in lines if id(xy) in wanted_too or xy.any(axis=0).all() or not np.isinf(xy).any()]
    return replace(got, lines=lines)


def _is_endless(line: Any, axes: Axes) -> bool:
    import numpy as np

    return bool(np.isinf(line).any()) or any(np.array_equal(line, each) for each in axes.endless)


def _extent_beside(line: Any, axes: Axes, tolerance: Tolerance) -> tuple[float, float] | None:
    """How far the other data reaches, in the direction of a line."""
    import numpy as np

    # The ends matter in a drawing made of segments, and of two sloping lines, which may each be the data.
    is_level = (line == line[0]).all(axis=0).any()
    others = (xy for xy in axes.lines if xy is not line and len(xy) > 2)
    parts = [xy for xy in others if is_level or not is_straight(xy, tolerance)]
    parts += [axes.points] if count(axes.points) else []
    if count(axes.bars):
        middle, base, height = axes.bars.T
        bars = np.column_stack([[*middle, *middle], [*base, *(base + height)]])
        parts.append(bars[:, ::-1] if axes.horizontal else bars)
    values = np.concatenate([[], *(xy[:, direction(line)] for xy in parts)])
    values = values[np.isfinite(values)]
    return (values.min(), values.max()) if len(values) and np.ptp(values) else None


def _runs_across(line: Any, extent: tuple[float, float] | None) -> bool:
    if extent is None:
        return False
    along, (low, high) = line[:, direction(line)], extent
    return bool(min(along.max(), high) - max(along.min(), low) >= _ACROSS * (high - low))
