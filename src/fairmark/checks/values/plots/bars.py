"""How bars and boxes differ from the solution's. Each stands at a place, which may have a name."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..compare import close, difference
from ..show import show
from ..tolerance import Tolerance
from .axes import Axes, count, plot_fault

_BOX_PARTS = ("lower whisker", "lower quartile", "median", "upper quartile", "upper whisker")


def bars_fault(got: Axes, expected: Axes, tolerance: Tolerance, any_order: bool) -> str:
    if not count(expected.bars):
        return ""
    theirs, ours = _places(got.bar_labels, got.bars[:, 0]), _places(expected.bar_labels, expected.bars[:, 0])
    if got.horizontal != expected.horizontal:
        return plot_fault(f"should have {'horizontal' if expected.horizontal else 'upright'} bars")
    if _are_reordered(theirs, ours, got.bars, expected.bars, tolerance):
        return "" if any_order else plot_fault("has the right bars, but in the wrong order")
    agree = close(got.bars[:, 1:], expected.bars[:, 1:], tolerance)
    if not agree.all():
        row = agree.all(axis=1).argmin()
        given, wanted = (
            f"{show(bars[row, 1])} to {show(bars[row, 1:].sum())}" for bars in (got.bars, expected.bars)
        )
        detail = f"has bar {row + 1} going from {given}, but it should go from {wanted}"
        return plot_fault(detail, "has bars of the wrong heights, or in the wrong order")
    return _places_fault(
        theirs, ours, replace(tolerance, atol=max(tolerance.atol, expected.bar_slack)), "bars"
    )


def boxes_fault(got: Axes, expected: Axes, tolerance: Tolerance, any_order: bool) -> str:
    if not count(expected.boxes):
        return ""
    theirs, ours = _places(got.box_labels), _places(expected.box_labels)
    if got.horizontal != expected.horizontal:
        return plot_fault(f"should have {'horizontal' if expected.horizontal else 'upright'} boxes")
    if _are_reordered(theirs, ours, got.boxes, expected.boxes, tolerance):
        return "" if any_order else plot_fault("has the right boxes, but in the wrong order")
    agree = close(got.boxes[:, 1:], expected.boxes[:, 1:], tolerance)
    if not agree.all():
        row, part = divmod(int(agree.argmin()), len(_BOX_PARTS))
        given, wanted = (show(boxes[row, part + 1]) for boxes in (got.boxes, expected.boxes))
        detail = f"has the {_BOX_PARTS[part]} of box {row + 1} at {given}, but it should be at {wanted}"
        return plot_fault(detail, "has boxes of the wrong values, or in the wrong order")
    return _places_fault(theirs, ours, tolerance, "boxes") if theirs and ours else ""


def _places(labels: list[str], on_scale: Any = ()) -> list[Any]:
    """Where each stands: its category, or else its place on the scale."""
    try:
        return list(map(float, labels or on_scale))
    except ValueError:
        return [label.strip().casefold() for label in labels]


def _are_reordered(theirs: list[Any], ours: list[Any], got: Any, expected: Any, tolerance: Tolerance) -> bool:
    """Whether each category has the right values, though the categories come in another order."""
    if theirs == ours or set(theirs) != set(ours) or sorted(theirs) != sorted(ours):
        return False
    given, wanted = (sorted(range(len(places)), key=places.__getitem__) for places in (theirs, ours))
    return bool(close(got[given, 1:], expected[wanted, 1:], tolerance).all())


def _places_fault(theirs: list[Any], ours: list[Any], tolerance: Tolerance, things: str) -> str:
    # Other names for the categories are a matter of wording. The same names in other places are not.
    numbers = all(type(place) is float for place in (*theirs, *ours))
    if (numbers or set(theirs) == set(ours)) and difference(theirs, ours, tolerance):
        outline = f"has {things} in the wrong places"
        return plot_fault(
            f"{outline}: they stand at {show(theirs)}, and should stand at {show(ours)}", outline
        )
    return ""
