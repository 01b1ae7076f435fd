"""What is on one set of axes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

# What can be drawn, and the word for one of each.
PARTS = {
    "lines": "line",
    "points": "point",
    "bars": "bar",
    "boxes": "box",
    "images": "image",
    "slices": "slice",
    "shapes": "shape",
}


@dataclass(eq=False)
class Axes:
    """One set of axes. Coordinates are arrays with a row for each point; dates are days since 1970."""

    lines: list[Any] = field(default_factory=list)
    points: Any = None  # all the bare markers, whether from `scatter` or from `plot`
    marked: list[Any] = field(default_factory=list)  # the lines that have markers too
    endless: list[Any] = field(default_factory=list)  # the lines from `axline`, as two points on each
    bars: Any = None  # a row of (middle, base, height) for each, in order along the axis
    bar_labels: list[str] = field(default_factory=list)
    bar_slack: float = 0.0  # bars that stand side by side may be this far from their group's place
    boxes: Any = None  # a row of (place, lowest, lower quartile, median, upper quartile, highest) for each
    box_labels: list[str] = field(default_factory=list)
    horizontal: bool = False
    images: list[Any] = field(default_factory=list)
    slices: list[float] = field(default_factory=list)  # of a pie, as shares of the whole
    shapes: list[Any] = field(default_factory=list)  # the corners of filled areas, contours and patches
    polar: bool = False
    xscale: str = "linear"
    yscale: str = "linear"
    xnames: list[str] = field(default_factory=list)  # of the categories at 0, 1, 2 and so on
    ynames: list[str] = field(default_factory=list)
    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    legend: list[str] = field(default_factory=list)
    # For each name in a legend or on a slice, enough of its data to tell it from the others.
    named: dict[str, list[float]] = field(default_factory=dict)
    x_slack: float = 0.0  # pandas moves a date to the start of its month or year, by up to this many days

    def summary(self) -> list[str]:
        """A few lines, for a marker."""
        drawn = {things: count(getattr(self, things)) for things in PARTS}
        facts = {
            "drawn": ", ".join(f"{things}: {number}" for things, number in drawn.items() if number),
            "title": self.title,
            "x label": self.xlabel,
            "y label": self.ylabel,
            "scales": "" if self.xscale == self.yscale == "linear" else f"{self.xscale}, {self.yscale}",
            "categories": ", ".join(self.bar_labels or self.box_labels or self.xnames),
            "heights": ", ".join(f"{height:.8g}" for height in self.bars[:20, 2]) if count(self.bars) else "",
            "legend": ", ".join(self.legend),
        }
        return [f"{name:<11}{fact}" for name, fact in facts.items() if fact]

    def is_empty(self) -> bool:
        return not any(count(getattr(self, name)) for name in PARTS)


def count(things: Any) -> int:
    return 0 if things is None else len(things)
