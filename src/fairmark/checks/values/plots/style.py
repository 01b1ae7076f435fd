"""Taking out of two sets of axes the differences that cannot be seen, or that are only in the markers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .axes import Axes, count


def in_one_style(got: Axes, expected: Axes) -> tuple[Axes, Axes]:
    got = _with_categories_of(expected, got)
    got = _as_seen(got)
    expected = _as_seen(expected)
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


def _as_seen(axes: Axes) -> Axes:
    """Without what lies exactly on something else: a thing drawn twice, or a line round a filled area."""
    lines = _once_each(axes.lines)
    if axes.shapes:
        corners = _as_set(axes.shapes)
        lines = [xy for xy in lines if not _as_set([xy]) <= corners]
    seen = replace(axes, lines=lines, shapes=_once_each(axes.shapes), images=_once_each(axes.images))
    if count(axes.points):
        seen.points = axes.points[_first_of_each(axes.points)]
    if count(axes.bars):
        kept = _first_of_each(axes.bars)
        seen.bars = axes.bars[kept]
        seen.bar_labels = [axes.bar_labels[row] for row in kept if axes.bar_labels]
    return seen


def _once_each(arrays: list[Any]) -> list[Any]:
    return list({(array.shape, array.tobytes()): array for array in arrays}.values())


def _first_of_each(rows: Any) -> Any:
    import numpy as np

    return np.sort(np.unique(rows, axis=0, return_index=True)[1])


def _with_markers_of(expected: Axes, got: Axes) -> Axes:
    """Markers may be drawn with a line or apart from it."""
    import numpy as np

    if count(expected.points) and not count(got.points):
        dimensions = {xy.shape[1] for xy in got.marked}
        if dimensions == {2}:
            markers = np.concatenate(got.marked)
            return replace(got, points=markers[_first_of_each(markers)])
    if count(got.points) and not count(expected.points) and _as_set([got.points]) <= _as_set(got.lines):
        return replace(got, points=None)
    return got


def _as_set(tables: list[Any]) -> set[tuple[float, ...]]:
    points: set[tuple[float, ...]] = set()
    for xy in tables:
        points.update(map(tuple, xy.tolist()))
    return points
