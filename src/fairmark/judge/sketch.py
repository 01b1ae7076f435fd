"""A plain picture of the data that was read from a plot. The grader itself may have no Matplotlib."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np

from fairmark.checks.values.handlers.plots import Plot
from fairmark.checks.values.plots.axes import Axes, count

_WIDTH, _HEIGHT, _MARGIN = 420, 260, 36
_MOST_AXES = 4
_MOST_THINGS = 40  # lines or shapes
_MOST_POINTS = 200  # of each


def sketch(plot: Plot) -> str:
    """SVG, or nothing if there is only what it cannot draw, such as an image."""
    panels = [panel for panel in map(_panel, plot.axes[:_MOST_AXES]) if panel]
    if not panels:
        return ""
    placed = [f'<g transform="translate(0 {row * _HEIGHT})">{each}</g>' for row, each in enumerate(panels)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {len(panels) * _HEIGHT}" '
        'font-family="sans-serif" font-size="12" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(placed)}</svg>'
    )


def _panel(axes: Axes) -> str:
    paths = [_thinned(path) for path in (*axes.lines[:_MOST_THINGS], *_outlines(axes))]
    points = _thinned(axes.points) if count(axes.points) else np.zeros((0, 2))
    everything = np.ma.masked_invalid(np.concatenate([*paths, points]))
    if not everything.count(axis=0).all():
        return ""
    low, high = np.asarray(everything.min(axis=0)), np.asarray(everything.max(axis=0))

    def placed(xy: Any) -> Any:
        with np.errstate(all="ignore"):
            share = np.where(high > low, (xy.clip(low, high) - low) / (high - low), 0.5)
        x = _MARGIN + share[:, 0] * (_WIDTH - 2 * _MARGIN)
        y = _HEIGHT - _MARGIN - share[:, 1] * (_HEIGHT - 2 * _MARGIN)
        return [(one, other) for one, other in zip(x, y, strict=True) if np.isfinite(one + other)]

    parts = []
    for path in paths:
        corners = " ".join(f"{x:.0f},{y:.0f}" for x, y in placed(path))
        parts.append(f'<polyline points="{corners}" fill="none" stroke="#2b6cb0" stroke-width="1.5"/>')
    parts += [f'<circle cx="{x:.0f}" cy="{y:.0f}" r="2.5" fill="#c05621"/>' for x, y in placed(points)]
    parts.append(_words(axes.title, f"{_WIDTH / 2} 20"))
    parts.append(_words(axes.xlabel, f"{_WIDTH / 2} {_HEIGHT - 12}"))
    parts.append(_words(axes.ylabel, f"20 {_HEIGHT / 2}) rotate(-90"))
    return "".join(parts)


def _words(text: str, place: str) -> str:
    printable = "".join(character for character in text[:60] if character.isprintable())
    return f'<text transform="translate({place})">{escape(printable)}</text>'


def _thinned(xy: Any) -> Any:
    return xy[:: -(-len(xy) // _MOST_POINTS), :2]


def _outlines(axes: Axes) -> Iterator[Any]:
    """Each bar and box as a path."""
    turn = -1 if axes.horizontal else 1
    for rows, outline in ((axes.bars, _bar), (axes.boxes, _box)):
        if not count(rows):
            continue
        gaps = np.diff(np.unique(rows[:, 0]))
        half = 0.4 * gaps.min() if len(gaps) else 0.4
        for row in rows[:_MOST_POINTS]:
            yield np.array(outline(row[0] - half, row[0] + half, *row[1:]))[:, ::turn]


def _bar(left: float, right: float, base: float, height: float) -> list[tuple[float, float]]:
    return [(left, base), (left, base + height), (right, base + height), (right, base), (left, base)]


def _box(left: float, right: float, *heights: float) -> list[tuple[float, float]]:
    lowest, lower, median, upper, highest = heights
    middle = (left + right) / 2
    below = [(middle, lowest), (middle, lower), (left, lower), (left, median), (right, median)]
    around = [(right, lower), (left, lower), (left, upper), (right, upper), (right, median), (right, upper)]
    return [*below, *around, (middle, upper), (middle, highest)]
