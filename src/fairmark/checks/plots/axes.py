"""What is on one set of axes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Axes:
    """One set of axes. Coordinates are arrays with a row for each point; dates are days since 1970."""

    lines: list[Any] = field(default_factory=list)
    points: Any = None  # all the bare markers, whether from `scatter` or from `plot`
    marked: list[Any] = field(default_factory=list)  # the lines that have markers too
    bars: Any = None  # a row of (middle, base, height) for each, in order along the axis
    bar_labels: list[str] = field(default_factory=list)
    horizontal: bool = False
    images: list[Any] = field(default_factory=list)
    slices: list[float] = field(default_factory=list)  # of a pie, as shares of the whole
    shapes: list[Any] = field(default_factory=list)  # the corners of filled areas, contours and patches
    polar: bool = False
    xscale: str = "linear"
    yscale: str = "linear"
    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    legend: list[str] = field(default_factory=list)
    x_slack: float = 0.0  # pandas moves a date to the start of its month or year, by up to this many days

    def is_empty(self) -> bool:
        drawn = (self.lines, self.points, self.bars, self.images, self.slices, self.shapes)
        return not any(map(count, drawn))


def count(things: Any) -> int:
    return 0 if things is None else len(things)
